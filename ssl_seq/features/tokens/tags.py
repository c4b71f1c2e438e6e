"""Checks a text's tags and numbers them."""

import itertools
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ssl_seq.features.tokens.scheme import UNKNOWN
from ssl_seq.features.tokens.text import Text, factorize

SentenceTags = Sequence[Hashable | None] | None


class Tags(NamedTuple):
    """The sorted `names`, and the number [F] of each token's tag among them, or `UNKNOWN`."""

    names: list[Any]
    ids: np.ndarray

    def known_counts(self, text: Text) -> np.ndarray:
        """[N] how many of each sentence's tags are known."""
        return np.add.reduceat(self.ids != UNKNOWN, np.cumsum(text.lengths) - text.lengths, dtype=int)


def _is_missing(value: Any) -> bool:
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA
        return True


def as_tags(tags: Iterable[SentenceTags], text: Text) -> Tags:
    """From one list of tags per sentence. None or NaN stands for an unknown tag, or for an untagged sentence."""
    rows: list[Any] = list(tags)
    if len(rows) != len(text.lengths):
        raise ValueError(f"There are {len(text.lengths)} sentences, but {len(rows)} lists of tags.")
    for number, (row, length) in enumerate(zip(rows, text.lengths.tolist(), strict=True)):
        if not hasattr(row, "__len__") and _is_missing(row):
            rows[number] = itertools.repeat(None, length)
        elif isinstance(row, str) or not hasattr(row, "__len__"):
            raise ValueError(f"The tags of sentence {number} are {row!r}; expected a list of tags, or None.")
        elif len(row) != length:
            raise ValueError(f"Sentence {number} has {length} tokens, but {len(row)} tags.")
    values, ids = factorize(list(itertools.chain.from_iterable(rows)))
    known = [None if _is_missing(tag) else tag.item() if isinstance(tag, np.generic) else tag for tag in values]
    try:
        names = sorted({tag for tag in known if tag is not None})
    except TypeError:
        raise ValueError("The tags mix strings with numbers.") from None
    if not names:
        raise ValueError("No token has a tag.")
    numbers = {name: number for number, name in enumerate(names)}
    return Tags(names, np.array([numbers.get(tag, UNKNOWN) for tag in known], np.int32)[ids])
