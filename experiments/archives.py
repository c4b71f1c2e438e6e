"""Writes data sets."""

import numpy as np

from ssl_seq.io import Corpus, atomic_write
from ssl_seq.io.files import PathLike


def save_corpus(path: PathLike, corpus: Corpus, **extra: np.ndarray) -> None:
    """Writes an archive that `read_sequences` and `load_dataset` open, with any `extra` arrays such as `is_test`."""
    classes = sorted({label for label in corpus.labels if label is not None})
    codes = {label: code for code, label in enumerate(classes)}
    arrays: dict = {
        "frames": corpus.frames,
        "lengths": corpus.lengths,
        "y": np.array([codes.get(label, -1) for label in corpus.labels], np.int32),
        "classes": np.array(classes, str),
        "ids": corpus.ids.astype(str),
    }
    if corpus.channels:
        arrays["channels"] = np.array(corpus.channels, str)
    with atomic_write(path) as file:
        np.savez_compressed(file, **arrays, **extra)  # type: ignore[arg-type]
