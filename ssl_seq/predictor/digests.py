"""Digests by which a model knows the sequences whose labels it was given, and so must not be tested on."""

import hashlib
from collections.abc import Iterable

import numpy as np

from ssl_seq.io import Corpus
from ssl_seq.tagging.text import Text

_FEWEST_DISTINCTIVE_VALUES = 16  # Shorter sequences may be equal by chance.


def _digests(items: Iterable[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(hashlib.sha256(item).digest()[:8] for item in items), "<u8")


def sequence_digests(corpus: Corpus, rows: np.ndarray) -> np.ndarray:
    """Of the frames in float32, so that it does not matter which format held them."""
    bounds = zip(corpus.starts[rows].tolist(), corpus.lengths[rows].tolist(), strict=True)
    with np.errstate(over="ignore"):
        return _digests(corpus.frames[start : start + length].astype("<f4").tobytes() for start, length in bounds)


def sentence_digests(text: Text) -> np.ndarray:
    """Of the words."""
    words = text.columns[0]
    codes = _digests(word.encode(errors="replace") for word in words.values)[words.ids]
    return _digests(sentence.tobytes() for sentence in text.split(codes))


def seen_sequences(fitted: np.ndarray, corpus: Corpus) -> np.ndarray:
    """[N] whether each sequence is among the `fitted` digests."""
    is_distinctive = corpus.lengths * corpus.frames.shape[1] >= _FEWEST_DISTINCTIVE_VALUES
    return _seen(fitted, sequence_digests(corpus, np.arange(len(corpus))), corpus.lengths, is_distinctive)


def seen_sentences(fitted: np.ndarray, text: Text) -> np.ndarray:
    """[N] likewise. Any two texts share a few sentences, which a fair test keeps."""
    return _seen(fitted, sentence_digests(text), text.lengths, False)


def _seen(fitted: np.ndarray, found: np.ndarray, sizes: np.ndarray, is_distinctive: np.ndarray | bool) -> np.ndarray:
    """A match that could be chance counts only if most of one side is in the other."""
    matches = np.isin(found, fitted)
    is_copy = 2 * sizes[matches].sum() > sizes.sum() or 2 * np.isin(fitted, found).sum() > len(fitted)
    return matches & (is_distinctive | is_copy)
