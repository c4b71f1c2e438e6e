"""Binaries that make the tables, figures and benchmarks. Run one as `python -m experiments.NAME`."""
