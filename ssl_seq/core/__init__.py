"""Ragged sequences, topologies, Gaussian emissions, the chain kernel, PCA and k-means."""
