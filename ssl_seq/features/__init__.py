"""Frames and tokens computed from raw data."""
