"""The checks that all sequences pass once, where they enter, from Python or from a file."""

import contextlib
import dataclasses
from collections.abc import Sequence

import numpy as np

from ssl_seq.io.corpus import PER_SEQUENCE, Corpus
from ssl_seq.io.files import naming
from ssl_seq.io.limits import check_size


def checked(corpus: Corpus, time_step: float | None = None) -> Corpus:
    """The corpus with its missing values filled; a ValueError names the sequence that is unusable."""
    _check_shapes(corpus)
    if time_step is not None:
        corpus = dataclasses.replace(corpus, steps=np.full(len(corpus), time_step))
    if np.isfinite(corpus.frames).all():
        return corpus
    _refuse_infinity(corpus)
    lengths = unpadded_lengths(corpus.frames, corpus.starts)
    padding = corpus.padding + np.where(lengths, corpus.lengths - lengths, 0)
    return dataclasses.replace(corpus, frames=_fill_missing(corpus), padding=padding)


def match_channels(corpus: Corpus, names: Sequence[str] | None, count: int) -> Corpus:
    """The corpus with the `count` channels that a model was fitted on, in the order of their `names`.

    Where both sides have names they are matched, ignoring case if need be, and other channels are dropped.
    """
    if names is not None and tuple(names) == corpus.channels:
        return corpus
    if corpus.whole is not None:  # A channel may happen to be flat in this input.
        with contextlib.suppress(ValueError):
            whole = match_channels(checked(corpus.whole), names, count)
            return dataclasses.replace(whole, labels=corpus.labels, steps=corpus.steps, vectors=corpus.vectors)
    if names is None or corpus.channels is None:
        if (found := corpus.frames.shape[1]) != count:
            remedy = "put a single sequence in a list" if found == 1 else "pass time_axis=2 for [channels, time]"
            hint = f"; {remedy}" if (corpus.lengths == count).all() else ""
            raise ValueError(f"sequence {corpus.ids[0]} has {found} channels, but {count} are expected{hint}")
        return corpus
    columns = [_channel_position(corpus.channels, name) for name in names]
    return dataclasses.replace(corpus, frames=corpus.frames[:, columns], channels=tuple(names), whole=None)


def check_joinable(frames: Sequence[np.ndarray], ids: Sequence[str], advice: str = "") -> None:
    """Refuses arrays [T, D] that differ in D, or that together are past the limits."""
    expected = frames[0].shape[1]
    for own, name in zip(frames, ids, strict=True):
        if own.shape[1] != expected:
            first = f"sequence {ids[0]} has {expected}"
            raise ValueError(f"sequence {name} has {own.shape[1]} channels, but {first}{advice}")
    check_size(sum(map(len, frames)), expected)


def join_corpora(parts: Sequence[Corpus]) -> Corpus:
    """The sequences of all the parts, with channels in the order of the first."""
    check_joinable([part.frames for part in parts], [part.ids[0] for part in parts])
    first = parts[0]
    matched = []
    for part in parts:
        with naming(f"sequence {part.ids[0]}"):
            matched.append(match_channels(part, first.channels, first.frames.shape[1]))
    names = "frames", *PER_SEQUENCE
    fields = {name: np.concatenate([getattr(part, name) for part in matched]) for name in names}
    return Corpus(channels=first.channels, whole=None, **fields)


def _channel_position(channels: tuple[str, ...], name: str) -> int:
    if name in channels:
        return channels.index(name)
    alike = [position for position, channel in enumerate(channels) if channel.casefold() == name.casefold()]
    if len(alike) != 1:
        raise ValueError(f"channel {name!r} is missing; the channels given are {', '.join(channels)}")
    return alike[0]


def _check_shapes(corpus: Corpus) -> None:
    if not len(corpus):
        raise ValueError("there are no sequences")
    if corpus.lengths.min() <= 0:
        raise ValueError(f"sequence {corpus.ids[corpus.lengths.argmin()]} is empty")
    if corpus.frames.ndim != 2 or corpus.lengths.sum() != len(corpus.frames):
        raise ValueError(f"the lengths add up to {corpus.lengths.sum()}, but the frames are {corpus.frames.shape}")
    if not len(corpus) == len(corpus.labels) == len(corpus.ids):
        raise ValueError(f"there are {len(corpus)} sequences, {len(corpus.labels)} labels and {len(corpus.ids)} ids")
    if not corpus.frames.shape[1]:
        raise ValueError("the sequences have no channels")
    check_size(*corpus.frames.shape)


def _refuse_infinity(corpus: Corpus) -> None:
    infinite = np.isinf(corpus.frames)
    if infinite.any():
        row, column = divmod(int(infinite.argmax()), infinite.shape[1])
        owner = np.searchsorted(corpus.starts, row, side="right") - 1
        channel = repr(corpus.channels[column]) if corpus.channels else column
        raise ValueError(
            f"sequence {corpus.ids[owner]} has an infinite value in channel {channel}, at frame "
            f"{row - corpus.starts[owner]}; mark a missing value with NaN"
        )


def unpadded_lengths(frames: np.ndarray, starts: np.ndarray | list[int]) -> np.ndarray:
    """[N] the frames up to each sequence's last value. Those after it are padding."""
    ends = np.arange(1, len(frames) + 1, dtype=np.int32)
    ends[np.isnan(frames).all(1)] = 0
    return np.maximum(np.maximum.reduceat(ends, starts) - starts, 0)


def _fill_missing(corpus: Corpus) -> np.ndarray:
    """Interpolates gaps linearly within each sequence, and holds the nearest value at its ends."""
    frames = corpus.frames.copy()
    owners = np.repeat(np.arange(len(corpus)), corpus.lengths)
    for column in frames.T:
        missing = np.isnan(column)
        if missing.any() and not missing.all():
            _fill_column(column, np.flatnonzero(missing), np.flatnonzero(~missing), owners)
    return frames


def _fill_column(column: np.ndarray, gaps: np.ndarray, known: np.ndarray, owners: np.ndarray) -> None:
    following = np.searchsorted(known, gaps)
    before, after = known[np.maximum(following - 1, 0)], known[np.minimum(following, len(known) - 1)]
    # A neighbour from another sequence gives way to the one on the other side.
    before = np.where(owners[before] == owners[gaps], before, after)
    after = np.where(owners[after] == owners[gaps], after, before)
    share = (gaps - before) / np.maximum(after - before, 1)
    filled = column[before] + share * (column[after] - column[before])
    column[gaps] = np.where(owners[before] == owners[gaps], filled, np.nan)
