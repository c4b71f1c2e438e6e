"""What the formats with one line per sequence (.ts, .arff and UCR) have in common."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ssl_seq.io.checks import unpadded_lengths
from ssl_seq.io.corpus import Corpus, make_corpus
from ssl_seq.io.files import Lines, naming
from ssl_seq.io.limits import check_size


class Record(NamedTuple):
    """One line's sequence. The last three are as in `Corpus`."""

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


def collect(lines: Lines, parse: Callable[[str], Record], is_padded: bool) -> Corpus:
    """An unchecked corpus. Sequences without a name are numbered from 0.

    Args:
      is_padded: whether missing values at a sequence's end are cut, as the archives intend.
    """
    records: list[Record] = []
    sequences: list[np.ndarray] = []
    total = 0
    for number, line in lines:
        with naming(f"line {number}"):
            records.append(parse(line))
            frames, expected = records[-1].frames, records[0].frames.shape[1]
            if np.isnan(frames).all():
                raise ValueError("the sequence has no values")
            if frames.shape[1] != expected:
                raise ValueError(f"it has {frames.shape[1]} channels, but the first has {expected}")
        sequences.append(frames[: unpadded_lengths(frames, [0])[0]] if is_padded else frames)
        total += len(sequences[-1])
        check_size(total, expected)
    if not records:
        raise ValueError("there are no sequences")
    _, labels, names, weights, steps = zip(*records, strict=True)
    ids = [name or number for number, name in enumerate(names)]
    corpus = make_corpus(np.concatenate(sequences), list(map(len, sequences)), labels, ids)
    return dataclasses.replace(corpus, weights=np.array(weights), steps=np.array(steps))


def _parse_value(cell: str) -> float:
    try:
        return np.nan if cell in ("?", "", "NA") else float(cell)
    except ValueError:
        raise ValueError(f"{cell!r:.50} is not a number") from None
