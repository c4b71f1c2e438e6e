"""Ragged sequences, topologies, Gaussian emissions and the chain kernel."""
