"""Checks a text's tags and numbers them."""

import itertools
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ssl_seq.core.labels import Marks
from ssl_seq.tagging.scheme import UNKNOWN
from ssl_seq.tagging.text import Text, as_column

SentenceTags = Sequence[Hashable | None] | None
# Some tag sets tag it as itself, which in a tagged sentence is no mark for an unknown tag.
_PUNCTUATION = "?"


class Tags(NamedTuple):
    """The sorted `names`, and the number [F] of each token's tag among them, or `UNKNOWN`."""

    names: list[Any]
    ids: np.ndarray

    def known_counts(self, text: Text) -> np.ndarray:
        """[N] how many of each sentence's tags are known."""
        return np.add.reduceat(self.ids != UNKNOWN, np.cumsum(text.lengths) - text.lengths, dtype=int)

    def take(self, is_kept: np.ndarray) -> "Tags":
        """Those of the tokens for which `is_kept` [F] is true, without the names that are then unused."""
        return _numbered(self.names, self.ids[is_kept])

    def refuse_doubtful(self, marks: Marks) -> None:
        """As for labels, except that "." is the usual tag of a full stop, and no mark."""
        marks.following(Marks(class_labels=["."])).refuse_doubtful(self.listed())

    def listed(self) -> list[Any]:
        """[F] each token's tag, or None."""
        return np.fromiter([*self.names, None], object)[self.ids].tolist()


def as_tags(tags: Iterable[SentenceTags], text: Text, marks: Marks | None = None) -> Tags:
    """From one list of tags per sentence.

    What `marks` calls unlabeled is an unknown tag, or an untagged sentence.
    """
    marks = marks or Marks()
    rows: list[Any] = list(tags)
    if len(rows) != len(text.lengths):
        raise ValueError(f"There are {len(text.lengths)} sentences, but {len(rows)} lists of tags.")
    for number, (row, length) in enumerate(zip(rows, text.lengths.tolist(), strict=True)):
        is_single = isinstance(row, str) or not hasattr(row, "__len__")
        if is_single and marks.is_unlabeled(row):
            rows[number] = itertools.repeat(None, length)
        elif is_single:
            raise ValueError(f"The tags of sentence {number} are {row!r}; expected a list of tags, or None.")
        elif len(row) != length:
            raise ValueError(f"Sentence {number} has {length} tokens, but {len(row)} tags.")
    try:
        values, ids = as_column(list(itertools.chain.from_iterable(rows)))
    except TypeError:
        raise ValueError("A tag is a string, a number or a tuple of those.") from None
    values = [tag.item() if isinstance(tag, np.generic) else tag for tag in values]
    is_known = np.array([not marks.is_unlabeled(tag) for tag in values])[ids]
    if _PUNCTUATION in values and _PUNCTUATION in (words := text.columns[0]).values:
        is_own_tag = (ids == values.index(_PUNCTUATION)) & (words.ids == words.values.index(_PUNCTUATION))
        is_known |= is_own_tag & np.repeat(np.add.reduceat(is_known, np.flatnonzero(text.times == 0)) > 0, text.lengths)
    return _numbered(values, np.where(is_known, ids, UNKNOWN))


def _numbered(values: list[Any], ids: np.ndarray) -> Tags:
    """The `values` that `ids` [F] use, sorted and numbered anew."""
    try:
        used = sorted(np.unique(ids[ids != UNKNOWN]).tolist(), key=values.__getitem__)
    except TypeError:
        raise ValueError("The tags mix strings with numbers.") from None
    if not used:
        raise ValueError("No token has a tag.")
    numbers = np.full(len(values) + 1, UNKNOWN, np.int32)
    numbers[used] = range(len(used))
    return Tags([values[at] for at in used], numbers[ids])
