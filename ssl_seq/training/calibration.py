"""Turns class scores into probabilities that can be believed."""

import chex
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

_SHARE_SPREAD = 0.1
_USUAL_LEAD, _LOG_LEAD_SPREAD = 4.0, 0.5
_GRID_REACH, _GRID_POINTS = 4, 17  # In spreads, to either side.
_WORST_LOG_PROBABILITY = -8  # One wrong label should not decide the matter.


def lead(logits: Float[Array, "*batch C"]) -> Float[Array, "*batch"]:
    """How far the best class is ahead of the second."""
    is_best = jax.nn.one_hot(logits.argmax(-1), logits.shape[-1], dtype=bool)
    return logits.max(-1) - jnp.where(is_best, -jnp.inf, logits).max(-1)


def stack(
    first: Float[Array, "P C"], second: Float[Array, "P C"], targets: Float[Array, "P C"], usual_share: Array | float
) -> Float[Array, "2"]:
    """The factors a and b that make a * first + b * second into logits (Wolpert 1992).

    They are the most probable point of a grid, under Gaussian priors on the second's share of the
    mean lead and on the log of that lead.

    Args:
      targets: each sequence's weight on each class; zero for a sequence that the scorers have seen.
      usual_share: the second's share when there is no evidence.
    """
    chex.assert_equal_shape([first, second, targets])
    units = 1 / (jnp.stack([lead(first).mean(), lead(second).mean()]) + 1e-6)
    steps = jnp.linspace(-_GRID_REACH, _GRID_REACH, _GRID_POINTS, dtype=units.dtype)
    shares = jnp.clip(usual_share + _SHARE_SPREAD * steps, 0, 1)
    leads = _USUAL_LEAD * jnp.exp(_LOG_LEAD_SPREAD * steps)
    grid = (leads[:, None, None] * jnp.stack([1 - shares, shares], -1) * units).reshape(-1, 2)
    logits = grid[:, 0, None, None] * first + grid[:, 1, None, None] * second
    log_probabilities = jnp.maximum(jax.nn.log_softmax(logits), _WORST_LOG_PROBABILITY)
    log_prior = -0.5 * (steps[:, None] ** 2 + steps**2).ravel()
    return grid[((targets * log_probabilities).sum((1, 2)) + log_prior).argmax()]


def sharpness_for(scores: Float[Array, "P C"], targets: Float[Array, "P C"]) -> Float[Array, ""]:
    """The one factor that makes `scores` into logits, given `targets` as for `stack`."""
    return stack(scores, scores, targets, 0.5).sum()
