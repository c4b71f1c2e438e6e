"""A set of sequences of unequal lengths, stored end to end."""

import dataclasses
import functools
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

PER_SEQUENCE = ("lengths", "labels", "ids", "steps", "weights", "padding")
_DEFAULT: Any = None


@dataclasses.dataclass(frozen=True, eq=False)
class Corpus:
    """Sequences with their labels and names. `as_corpus` and the readers build checked ones.

    Attributes:
      frames: [total frames, D] floats. NaN is left only where a whole channel of a sequence is missing.
      lengths: [N] frames in each sequence.
      labels: [N] object array, with None for an unlabeled sequence. A file's are text; a DataFrame's keep their type.
      ids: [N] object array of str.
      channels: the D channel names, where the source has them.
      steps: [N] the time between frames, in seconds if the unit is known; 0 without times, NaN if they are uneven.
      weights: [N] how much each sequence counts, where the source says.
      padding: [N] how many of the last frames had no value at all.
      whole: the same with every column of numbers as a channel, where some were left out. A model may need them.
      vectors: [N, S] a caller's own description of each sequence, if there is one.
    """

    frames: np.ndarray
    lengths: np.ndarray
    labels: np.ndarray
    ids: np.ndarray
    channels: tuple[str, ...] | None = None
    steps: np.ndarray = _DEFAULT
    weights: np.ndarray = _DEFAULT
    padding: np.ndarray = _DEFAULT
    whole: "Corpus | None" = None
    vectors: np.ndarray | None = None

    def __post_init__(self) -> None:
        for name, value in ("steps", 0.0), ("weights", 1.0), ("padding", 0):
            if getattr(self, name) is None:
                object.__setattr__(self, name, np.full(len(self), value))

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def starts(self) -> np.ndarray:
        """[N] row of each sequence's first frame."""
        return np.cumsum(self.lengths) - self.lengths

    def sequences(self) -> list[np.ndarray]:
        """Each sequence as a [T, D] view."""
        bounds = zip(self.starts.tolist(), self.lengths.tolist(), strict=True)
        return [self.frames[start : start + length] for start, length in bounds]

    def take(self, rows: ArrayLike) -> "Corpus":
        """The sequences chosen by indices or by a boolean mask."""
        rows = np.asarray(rows) if np.size(rows) else np.zeros(0, int)
        lengths = self.lengths[rows]
        shifts = self.starts[rows] - (np.cumsum(lengths) - lengths)
        frames = self.frames.take(np.arange(lengths.sum()) + np.repeat(shifts, lengths), axis=0)
        fields = {name: getattr(self, name)[rows] for name in PER_SEQUENCE}
        fields["vectors"] = None if self.vectors is None else self.vectors[rows]
        return Corpus(frames, channels=self.channels, whole=self.whole and self.whole.take(rows), **fields)


def make_corpus(
    frames: np.ndarray,
    lengths: ArrayLike,
    labels: Iterable[object] | None = None,
    ids: Iterable[object] | None = None,
    channels: Iterable[str] | None = None,
) -> Corpus:
    """An unchecked corpus; by default unlabeled, with sequences numbered from 0."""
    lengths = np.asarray(lengths, np.int64)
    return Corpus(
        frames,
        lengths,
        np.full(len(lengths), None, object) if labels is None else _texts(labels),
        numbered_ids(len(lengths)) if ids is None else _texts(ids),
        None if channels is None else tuple(channels),
    )


@functools.lru_cache(maxsize=4)  # Making the strings would otherwise cost `predict` as much as checking the frames.
def numbered_ids(count: int) -> np.ndarray:
    """The read-only ids "0", "1", ..."""
    ids = _texts(range(count))
    ids.flags.writeable = False
    return ids


def _texts(values: Iterable[object]) -> np.ndarray:
    return np.array([None if value is None else str(value) for value in values], object)
