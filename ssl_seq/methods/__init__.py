"""The paper's classifiers, one file each, and the free functions that they compose."""
