"""What the formats with one line per sequence (.ts, .arff and UCR) have in common."""

from collections.abc import Iterable, Sequence

import numpy as np

from ssl_seq.io.corpus import Corpus, make_corpus
from ssl_seq.io.files import at_line
from ssl_seq.io.limits import check_size

Record = tuple[int, np.ndarray, str | None]  # Line number, [T, D] frames, label.


def parse_values(cells: Sequence[str]) -> np.ndarray:
    """One channel's values; `?` and an empty cell are missing."""
    try:
        return np.array(cells, np.float64)
    except ValueError:
        return np.array([_parse_value(cell.strip()) for cell in cells])


def check_line_size(values: int, channels: int) -> None:
    """Refuses a line that is past the limits by itself, before it is split into Python strings."""
    check_size(values // max(channels, 1), channels)


def stack_channels(channels: Sequence[np.ndarray]) -> np.ndarray:
    """[T, D] frames of D channels of one length."""
    lengths = sorted(set(map(len, channels)))
    if len(lengths) > 1:
        raise ValueError(f"its channels differ in length, from {lengths[0]} to {lengths[-1]} values")
    return np.stack(channels, axis=1)


def without_padding(frames: np.ndarray) -> np.ndarray:
    """Cuts the missing values with which the UCR and UEA archives pad a sequence to the longest."""
    present = np.flatnonzero(~np.isnan(frames).all(axis=1))
    return frames[: present[-1] + 1 if len(present) else 0]


def collect(records: Iterable[Record]) -> Corpus:
    """An unchecked corpus of the records, numbered from 0."""
    sequences: list[np.ndarray] = []
    labels, total = [], 0
    for line, frames, label in records:
        with at_line(line):
            if np.isnan(frames).all():
                raise ValueError("the sequence has no values")
            if sequences and frames.shape[1] != sequences[0].shape[1]:
                raise ValueError(f"it has {frames.shape[1]} channels, but the first has {sequences[0].shape[1]}")
        total += len(frames)
        check_size(total, frames.shape[1])
        sequences.append(frames)
        labels.append(label)
    if not sequences:
        raise ValueError("there are no sequences")
    return make_corpus(np.concatenate(sequences), [len(frames) for frames in sequences], labels)


def _parse_value(cell: str) -> float:
    try:
        return np.nan if cell in ("?", "", "NA") else float(cell)
    except ValueError:
        raise ValueError(f"{cell!r:.50} is not a number") from None
