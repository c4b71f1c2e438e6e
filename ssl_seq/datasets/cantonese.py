"""The embedded corpus for tagging."""

import importlib.resources

from ssl_seq.io.conll import TaggedFile, read_conll

NAME = "cantonese"


def load_cantonese() -> tuple[TaggedFile, TaggedFile]:
    """The training and the test part of the Hong Kong Cantonese Corpus, tagged with parts of speech."""
    return _read("train"), _read("test")


def _read(part: str) -> TaggedFile:
    resource = importlib.resources.files("ssl_seq.third_party_data") / f"{NAME}_{part}.conll.gz"
    with importlib.resources.as_file(resource) as path:
        return read_conll(path)
