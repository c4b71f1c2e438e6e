"""Turns class scores into probabilities that can be believed."""

import chex
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

_USUAL_LEAD, _LOG_LEAD_SPREAD = 4.0, 0.5
_GRID_REACH, _GRID_POINTS = 4, 17  # In spreads, to either side.
_WORST_LOG_PROBABILITY = -8  # One wrong label should not decide the matter.


def lead(logits: Float[Array, "*batch C"]) -> Float[Array, "*batch"]:
    """How far the best class is ahead of the second."""
    is_best = jax.nn.one_hot(logits.argmax(-1), logits.shape[-1], dtype=bool)
    return logits.max(-1) - jnp.where(is_best, -jnp.inf, logits).max(-1)


def sharpness_for(scores: Float[Array, "P C"], targets: Float[Array, "P C"]) -> Float[Array, ""]:
    """The factor that makes `scores` into logits.

    It is the most probable point of a grid, under a Gaussian prior on the log of the mean lead.

    Args:
      targets: each sequence's weight on each class; zero for a sequence that the scorer has seen.
    """
    chex.assert_equal_shape([scores, targets])
    steps = jnp.linspace(-_GRID_REACH, _GRID_REACH, _GRID_POINTS, dtype=scores.dtype)
    grid = _USUAL_LEAD * jnp.exp(_LOG_LEAD_SPREAD * steps) / (lead(scores).mean() + 1e-6)
    log_probabilities = jnp.maximum(jax.nn.log_softmax(grid[:, None, None] * scores), _WORST_LOG_PROBABILITY)
    return grid[((targets * log_probabilities).sum((1, 2)) - 0.5 * steps**2).argmax()]
