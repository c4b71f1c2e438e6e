"""Sequences in numpy arrays and nested lists."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from ssl_seq.io.checks import check_joinable
from ssl_seq.io.corpus import Corpus, make_corpus, numbered_ids
from ssl_seq.io.limits import check_size

EXPECTED = "a list of [T, D] or [T] arrays, one [N, T, D] or [N, T] array, or a DataFrame with a 'sequence' column"
_FEW_FRAMES, _MANY_CHANNELS, _CHANNELS_PER_FRAME = 16, 20, 8


def refuse_transposed(corpus: Corpus, time_axis: int | None) -> None:
    """Refuses arrays whose shape suggests [channels, time], as aeon and sktime hold them, unless the axis is given."""
    length, channels = int(corpus.lengths.max(initial=0)), corpus.frames.shape[1]
    is_wide = length <= _FEW_FRAMES and channels >= max(_MANY_CHANNELS, _CHANNELS_PER_FRAME * length)
    if time_axis is None and length and is_wide and (corpus.lengths == length).all():
        raise ValueError(
            f"each sequence would be {length} frames of {channels} channels; pass time_axis=2 (--time_axis 2) "
            "if the arrays are [channels, time], as in aeon and sktime, or time_axis=1 if they are [time, channels]"
        )


def from_block(block: Any, time_axis: int | None) -> Corpus:
    """An unchecked corpus of an [N, T, D] or [N, T] array, without a copy where it holds floats."""
    if block.ndim not in (2, 3):
        raise ValueError(f"expected {EXPECTED}, not an array of shape {tuple(block.shape)}")
    is_transposed = time_axis == 2 and block.ndim == 3
    count, length, channels = (*block.shape, 1)[:3]
    length, channels = (channels, length) if is_transposed else (length, channels)
    check_size(count * length, channels)
    block = np.asanyarray(block).swapaxes(1, 2) if is_transposed else np.asanyarray(block)
    if _is_plain(block):
        corpus = make_corpus(_as_floats(block).reshape(count * length, channels), np.full(count, length))
    else:
        corpus = from_list(list(block), 1)
    refuse_transposed(corpus, time_axis)
    return corpus


def from_list(sequences: Sequence[Any], time_axis: int | None, ids: np.ndarray | None = None) -> Corpus:
    """An unchecked corpus of one array or nested list per sequence."""
    if not sequences:
        raise ValueError("there are no sequences")
    ids = numbered_ids(len(sequences)) if ids is None else ids
    if time_axis == 2:
        sequences = [_as_array(sequence, name).T for sequence, name in zip(sequences, ids, strict=True)]
    frames = _join_plain_arrays(sequences)
    if frames is None:
        sequences = [_as_frames(sequence, name) for sequence, name in zip(sequences, ids, strict=True)]
        advice = "; each sequence is [frames, channels], unless time_axis is 2"
        check_joinable(sequences, ids.tolist(), advice)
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


def _as_array(sequence: Any, name: str) -> np.ndarray:
    try:
        return np.asanyarray(sequence)
    except ValueError:
        raise ValueError(f"the frames of sequence {name} differ in their number of channels") from None


def _as_frames(sequence: Any, name: str) -> np.ndarray:
    frames = _as_array(sequence, name)
    if frames.ndim not in (1, 2):
        found = f"has shape {frames.shape}" if frames.ndim else f"is the single value {sequence!r:.40}"
        raise ValueError(f"sequence {name} {found}; expected {EXPECTED}")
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


def _is_plain(array: np.ndarray) -> bool:
    return array.dtype.kind in "biuf" and not np.ma.isMaskedArray(array)


def _as_floats(array: np.ndarray) -> np.ndarray:
    return array if array.dtype == np.float32 else array.astype(np.float64, copy=False)
