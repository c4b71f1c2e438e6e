"""A sequence as one long vector: its course in a few steps, and each channel's mean, deviation and extremes."""

import jax.numpy as jnp
import numpy as np
from jax import Array

from ssl_seq.core.sequences import Sequences

_STEPS = 6


def as_block(batch: Sequences) -> Array:
    """[N, T, D] the frames of sequences that all have the length `max_length`."""
    return batch.frames[batch.starts[:, None] + jnp.arange(batch.max_length)]


def summarize(frames: Array) -> Array:
    """[N, S] of `frames` [N, T, D]."""
    steps = np.array_split(np.arange(frames.shape[1]), min(_STEPS, frames.shape[1]))
    course = [frames[:, step[0] : step[-1] + 1].mean(1) for step in steps]
    return jnp.concatenate([*course, frames.mean(1), jnp.sqrt(frames.var(1) + 1e-6), frames.max(1), frames.min(1)], 1)
