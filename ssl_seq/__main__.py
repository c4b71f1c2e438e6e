"""`python -m ssl_seq` is `ssl-seq`."""

from ssl_seq.cli.main import run

run()
