"""Semi-supervised learning on sequences."""
