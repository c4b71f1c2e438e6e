"""What the formats with one line per sequence (.ts, .arff and UCR) have in common."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ssl_seq.io.corpus import Corpus, make_corpus
from ssl_seq.io.files import at_line
from ssl_seq.io.limits import check_size


class Record(NamedTuple):
    """One line's sequence. The last three are as in `Corpus`."""

    line: int
    frames: np.ndarray  # [T, D]
    label: str | None
    name: str | None = None
    weight: float = 1.0
    step: float = 0.0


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
    """An unchecked corpus of the records. Those without a name are numbered from 0."""
    kept: list[Record] = []
    total = 0
    for record in records:
        length, channels = record.frames.shape
        with at_line(record.line):
            if np.isnan(record.frames).all():
                raise ValueError("the sequence has no values")
            if kept and channels != kept[0].frames.shape[1]:
                raise ValueError(f"it has {channels} channels, but the first has {kept[0].frames.shape[1]}")
        total += length
        check_size(total, channels)
        kept.append(record)
    if not kept:
        raise ValueError("there are no sequences")
    _, sequences, labels, names, weights, steps = zip(*kept, strict=True)
    ids = [name or number for number, name in enumerate(names)]
    corpus = make_corpus(np.concatenate(sequences), list(map(len, sequences)), labels, ids)
    return dataclasses.replace(corpus, weights=np.array(weights), steps=np.array(steps))


def _parse_value(cell: str) -> float:
    try:
        return np.nan if cell in ("?", "", "NA") else float(cell)
    except ValueError:
        raise ValueError(f"{cell!r:.50} is not a number") from None
