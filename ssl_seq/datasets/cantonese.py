"""The embedded corpus for tagging."""

from ssl_seq.datasets.archives import embedded_path
from ssl_seq.io.conll import TaggedFile, read_conll

NAME = "cantonese"


def load_cantonese() -> tuple[TaggedFile, TaggedFile]:
    """The training and the test part of the Hong Kong Cantonese Corpus, tagged with parts of speech."""
    return _read("train"), _read("test")


def _read(part: str) -> TaggedFile:
    return read_conll(embedded_path(f"{NAME}_{part}.conll.gz"))
