"""Log-linear weights on a sequence as a whole: on its summary, and on how close that is to some prototypes."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from ssl_seq.auto.recipe import RECIPE
from ssl_seq.core import Sequences, matmul, squared_distances


def as_block(batch: Sequences) -> Float[Array, "N T D"]:
    """The frames, with no copy, of a whole batch that frame features have made."""
    return batch.frames.reshape(batch.count, batch.max_length, -1)


def summaries_of(frames: Float[Array, "N T D"]) -> Float[Array, "N S"]:
    """Their course in a few steps, and each channel's mean, deviation and extremes."""
    steps = np.array_split(np.arange(frames.shape[1]), min(RECIPE.course_steps, frames.shape[1]))
    course = [frames[:, step[0] : step[-1] + 1].mean(1) for step in steps]
    deviation = jnp.sqrt(frames.var(1) + 1e-6)
    return jnp.concatenate([*course, frames.mean(1), deviation, frames.max(1), frames.min(1)], 1)


def closeness(summaries: Float[Array, "N S"], prototypes: Float[Array, "P S"]) -> Float[Array, "N P"]:
    """exp(-|summary - prototype|^2 / 2)."""
    return jnp.exp(-0.5 * squared_distances(summaries, prototypes))


class SummaryWeights(NamedTuple):
    center: Float[Array, " S"]
    scale: Float[Array, " S"]  # Gives the pool's centred summaries a mean squared norm of one.
    prototypes: Float[Array, "P S"]  # Means of clusters of those.
    weights: Float[Array, "S+P C"]
    bias: Float[Array, " C"]

    def __call__(self, batch: Sequences) -> Float[Array, "N C"]:
        frames = batch.frames[batch.starts[:, None] + jnp.arange(batch.max_length)]
        summaries = (summaries_of(frames) - self.center) * self.scale
        features = jnp.concatenate([summaries, closeness(summaries, self.prototypes)], 1)
        return matmul(features, self.weights) + self.bias
