"""Sequences in and out: checked corpora from memory or from files, and safe writing."""

from ssl_seq.io.checks import match_channels
from ssl_seq.io.corpus import Corpus
from ssl_seq.io.in_memory import as_corpus
from ssl_seq.io.options import ReadOptions
from ssl_seq.io.reading import read_sequences
from ssl_seq.io.writing import atomic_write, save_csv, write_csv

__all__ = [
    "Corpus",
    "ReadOptions",
    "as_corpus",
    "atomic_write",
    "match_channels",
    "read_sequences",
    "save_csv",
    "write_csv",
]
