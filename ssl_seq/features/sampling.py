"""Reads ragged sequences at a fixed number of evenly spread times, so that all have one length."""

import jax.numpy as jnp
import numpy as np
from jax import Array

from ssl_seq.core.sequences import Sequences


def _sample_times(lengths: Array, count: int) -> Array:
    """[N, count] the fractional times at the middles of `count` equal parts of each sequence."""
    return (jnp.arange(count) + 0.5) * (lengths[:, None] / count) - 0.5


def _frames_at(batch: Sequences, times: Array) -> Array:
    """[N, ..., D] the frames at whole `times` [N, ...]. A sequence's first and last frames go on for ever."""
    starts, lengths = (x.reshape(-1, *[1] * (times.ndim - 1)) for x in (batch.starts, batch.lengths))
    return jnp.take(batch.frames, starts + jnp.maximum(jnp.minimum(times, lengths - 1), 0), axis=0, mode="clip")


def interpolate(batch: Sequences, count: int) -> Array:
    """[N, count, D] the sequences at `count` even times."""
    times = _sample_times(batch.lengths, count)
    before = jnp.floor(times).astype(int)
    first, second = _frames_at(batch, before), _frames_at(batch, before + 1)
    return first + (times - before)[..., None].astype(first.dtype) * (second - first)


def neighborhoods(batch: Sequences, count: int, offsets: Array | np.ndarray) -> Array:
    """[N, count, *offsets.shape, D] the frames around `count` even times, at the sequences' own rate."""
    nearest = (2 * jnp.arange(count) + 1) * batch.lengths[:, None].astype(jnp.uint32) // (2 * count)
    return _frames_at(batch, nearest.astype(int).reshape(-1, count, *[1] * offsets.ndim) + offsets)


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
