"""Log-linear weights on a sequence as a whole: on its summary, and on how close that is to some prototypes."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from ssl_seq.core.linalg import squared_distances
from ssl_seq.core.sequences import Sequences

_STEPS = 6


def as_block(batch: Sequences) -> Array:
    """[N, T, D] the frames, with no copy, of a whole batch that frame features have made."""
    return batch.frames.reshape(batch.count, batch.max_length, -1)


def summarize(frames: Array) -> Array:
    """[N, S] of `frames` [N, T, D]: their course in a few steps, and each channel's mean, deviation and extremes."""
    steps = np.array_split(np.arange(frames.shape[1]), min(_STEPS, frames.shape[1]))
    course = [frames[:, step[0] : step[-1] + 1].mean(1) for step in steps]
    return jnp.concatenate([*course, frames.mean(1), jnp.sqrt(frames.var(1) + 1e-6), frames.max(1), frames.min(1)], 1)


def closeness(summaries: Array, prototypes: Array) -> Array:
    return jnp.exp(-0.5 * squared_distances(summaries, prototypes))


class SummaryWeights(NamedTuple):
    center: Array  # [S]
    scale: Array  # [S] gives the pool's centred summaries a mean squared norm of one
    prototypes: Array  # [P, S] means of clusters of those
    weights: Array  # [S + P, C]
    bias: Array  # [C]

    def __call__(self, batch: Sequences) -> Array:
        """[N, C] class scores."""
        frames = batch.frames[batch.starts[:, None] + jnp.arange(batch.max_length)]
        summaries = (summarize(frames) - self.center) * self.scale
        features = jnp.concatenate([summaries, closeness(summaries, self.prototypes)], 1)
        return jnp.matmul(features, self.weights, precision="highest") + self.bias
