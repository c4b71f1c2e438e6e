"""Reads ragged sequences at a fixed number of times, one in each equal part, so that all have one length."""

import jax.numpy as jnp
import numpy as np
from jax import Array

from ssl_seq.core.sequences import Sequences, frame_index

_LONG_PART = 2  # In frames. The middles of longer parts would alias with a period, and miss short events.
_GOLDEN = 2654435769  # 2^32 over the golden ratio.


def choose_frames(batch: Sequences, count: int, outstanding: Array | None) -> Array:
    """[N, count] the time of the frame that stands for each part of a sequence; -1 where the part's middle does.

    In a long part it is the frame that most exceeds `outstanding` in any channel, or else one drawn at random.
    """
    chosen = jnp.full((batch.count, count), -1)
    if outstanding is None or batch.max_length <= _LONG_PART * count:
        return chosen
    owner, time, is_frame = frame_index(batch)
    lengths = batch.lengths[owner]
    part = jnp.minimum((time * (count / lengths)).astype(int), count - 1)
    size = jnp.abs(batch.frames).max(1)[batch.starts[owner] + time]
    draw = jnp.square(time.astype(jnp.uint32)) * jnp.uint32(_GOLDEN) / 2.0**32  # The same in any batch.
    claim = jnp.where(size > outstanding, 1 + size, draw)
    claim = jnp.where(is_frame & (lengths > _LONG_PART * count), claim, -1)
    best = jnp.zeros(chosen.shape, claim.dtype).at[owner, part].max(claim)
    return chosen.at[owner, part].max(jnp.where(claim == best[owner, part], time, -1))


def _frames_at(batch: Sequences, times: Array) -> Array:
    """[N, ..., D] the frames at whole `times` [N, ...]. A sequence's first and last frames go on for ever."""
    starts, lengths = (x.reshape(-1, *[1] * (times.ndim - 1)) for x in (batch.starts, batch.lengths))
    return jnp.take(batch.frames, starts + jnp.maximum(jnp.minimum(times, lengths - 1), 0), axis=0, mode="clip")


def interpolate(batch: Sequences, chosen: Array) -> Array:
    """[N, count, D] the sequences at the times `chosen` [N, count] by `choose_frames`."""
    count = chosen.shape[1]
    middles = (jnp.arange(count) + 0.5) * (batch.lengths[:, None] / count) - 0.5
    times = jnp.where(chosen < 0, middles, chosen)
    before = jnp.floor(times).astype(int)
    first, second = _frames_at(batch, before), _frames_at(batch, before + 1)
    return first + (times - before)[..., None].astype(first.dtype) * (second - first)


def neighborhoods(batch: Sequences, chosen: Array, offsets: Array | np.ndarray) -> Array:
    """[N, count, *offsets.shape, D] the frames around the `chosen` times, at the sequences' own rate."""
    count = chosen.shape[1]
    middles = (2 * jnp.arange(count) + 1) * batch.lengths[:, None].astype(jnp.uint32) // (2 * count)
    times = jnp.where(chosen < 0, middles.astype(int), chosen)
    return _frames_at(batch, times.reshape(-1, count, *[1] * offsets.ndim) + offsets)


def triangular_windows(count: int, length: int) -> np.ndarray:
    """[length, count] weights that shorten `count` samples to `length` overlapping means."""
    gaps = (np.arange(count) + 0.5) * length / count - 0.5 - np.arange(length)[:, None]
    windows = np.maximum(1 - np.abs(gaps), 0)
    return windows / windows.sum(1, keepdims=True)


def shorten(samples: Array, windows: Array | np.ndarray) -> Array:
    """[N, T, ...] means of `samples` [N, L, ...] under `windows` [T, L]."""
    if windows.shape[0] == windows.shape[1]:
        return samples
    return jnp.einsum("tl,nl...->nt...", jnp.asarray(windows, samples.dtype), samples, precision="highest")
