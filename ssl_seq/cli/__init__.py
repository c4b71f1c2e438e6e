"""The `ssl-seq` command."""
