"""Turns the sequences that a caller holds in memory into a checked corpus."""

import dataclasses
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ssl_seq.io.checks import checked
from ssl_seq.io.corpus import Corpus, make_corpus, numbered_ids
from ssl_seq.io.limits import check_size

_EXPECTED = "a list of [T, D] or [T] arrays, one [N, T, D] or [N, T] array, or a DataFrame with a 'sequence' column"


def as_corpus(X: Any) -> Corpus:
    """Checks sequences in any accepted form. float32 stays float32; other numbers become float64.

    Args:
      X: a list or pandas Series of [T, D] or [T] arrays, nested lists or DataFrames; one [N, T, D] or [N, T] array;
        a DataFrame with one row a frame and a `sequence` column (sequences come in order of first appearance);
        or a Corpus. The caller's data is never changed.
    """
    if isinstance(X, Corpus):
        return checked(X)
    if _is_dataframe(X):
        from ssl_seq.io.dataframes import from_dataframe

        return checked(from_dataframe(X))
    if hasattr(X, "toarray"):
        raise ValueError(f"sparse matrices are not supported; pass {_EXPECTED}")
    if isinstance(X, str | bytes | Mapping) or not isinstance(X, Iterable):
        raise ValueError(f"expected {_EXPECTED}, not {type(X).__name__}")
    if getattr(X, "ndim", 1) != 1:
        return checked(from_block(X))
    return checked(from_list(list(X)))


def from_block(block: Any) -> Corpus:
    """An unchecked corpus of an [N, T, D] or [N, T] array, without a copy where it holds floats."""
    if block.ndim not in (2, 3):
        raise ValueError(f"expected {_EXPECTED}, not an array of shape {tuple(block.shape)}")
    count, length, channels = (*block.shape, 1)[:3]
    check_size(count * length, channels)
    block = np.asanyarray(block)
    if not _is_plain(block):
        return from_list(list(block))
    return make_corpus(_as_floats(block).reshape(count * length, channels), np.full(count, length))


def from_list(sequences: Sequence[Any], ids: np.ndarray | None = None) -> Corpus:
    """An unchecked corpus of one array, nested list or DataFrame per sequence."""
    if not sequences:
        raise ValueError("there are no sequences")
    ids = numbered_ids(len(sequences)) if ids is None else ids
    if _is_dataframe(sequences[0]):
        from ssl_seq.io.dataframes import from_dataframes

        return from_dataframes(sequences, ids)
    frames = _join_plain_arrays(sequences)
    if frames is None:
        sequences = [_as_frames(sequence, name) for sequence, name in zip(sequences, ids, strict=True)]
        _check_channel_counts(sequences, ids)
        check_size(sum(map(len, sequences)), sequences[0].shape[1])
        frames = np.concatenate(sequences)
    return dataclasses.replace(make_corpus(frames, np.fromiter(map(len, sequences), np.int64)), ids=ids)


def _join_plain_arrays(sequences: Sequence[Any]) -> np.ndarray | None:
    """The frames of well-formed numpy arrays, with no Python loop; None where a closer look is needed."""
    if set(map(type, sequences)) != {np.ndarray} or sequences[0].ndim not in (1, 2):
        return None
    channels = (*sequences[0].shape, 1)[1]
    try:
        check_size(sum(map(len, sequences)), channels)
        frames = np.concatenate(sequences)
    except (TypeError, ValueError):
        return None
    return _as_floats(frames).reshape(len(frames), channels) if _is_plain(frames) else None


def _as_frames(sequence: Any, name: str) -> np.ndarray:
    try:
        frames = np.asanyarray(sequence)
    except ValueError:
        raise ValueError(f"the frames of sequence {name} differ in their number of channels") from None
    if frames.ndim not in (1, 2):
        found = f"has shape {frames.shape}" if frames.ndim else f"is the single value {sequence!r:.40}"
        raise ValueError(f"sequence {name} {found}; expected {_EXPECTED}")
    if not len(frames):
        raise ValueError(f"sequence {name} is empty")
    frames = frames[:, None] if frames.ndim == 1 else frames
    if frames.dtype.kind not in "biuf":
        frames = _parse_channels(frames, name)
    return np.ma.filled(_as_floats(frames), np.nan)


def _parse_channels(frames: np.ndarray, name: str) -> np.ndarray:
    if frames.dtype.kind in "cmM":  # numpy would cast these, dropping the imaginary part or the unit.
        raise ValueError(f"sequence {name} holds {frames.dtype} values, not real numbers")
    numbers = np.empty_like(frames, np.float64)
    for channel in range(frames.shape[1]):
        try:
            numbers[:, channel] = frames[:, channel].astype(np.float64)
        except (TypeError, ValueError) as error:
            raise ValueError(f"sequence {name} is not numeric in channel {channel}: {error}") from None
    return numbers


def _check_channel_counts(sequences: Sequence[np.ndarray], ids: np.ndarray) -> None:
    expected = sequences[0].shape[1]
    for frames, name in zip(sequences, ids, strict=True):
        if frames.shape[1] != expected:
            raise ValueError(
                f"sequence {name} has {frames.shape[1]} channels, but sequence {ids[0]} has {expected}; "
                "each sequence is [frames, channels]"
            )


def _is_plain(array: np.ndarray) -> bool:
    return array.dtype.kind in "biuf" and not np.ma.isMaskedArray(array)


def _as_floats(array: np.ndarray) -> np.ndarray:
    return array if array.dtype == np.float32 else array.astype(np.float64, copy=False)


def _is_dataframe(value: Any) -> bool:
    # A caller who holds a DataFrame has imported pandas; nobody else should pay for that.
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame)
