"""The taggers, one file each, and the free functions that they compose."""
