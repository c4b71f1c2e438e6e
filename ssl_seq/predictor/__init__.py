"""Fitted models, with their preprocessing and label names."""
