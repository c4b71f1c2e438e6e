"""Turns class scores into probabilities that can be believed."""

import jax
import jax.numpy as jnp
from jax import Array

from ssl_seq.training.pseudo_labels import lead

_SHARE_SPREAD = 0.1
_USUAL_LEAD, _LEAD_SPREAD = 4.0, 0.5


def stack(first: Array, second: Array, targets: Array, usual_share: Array | float) -> Array:
    """[2] factors that make the sum of two scores [P, C] into logits: the most probable point of a grid.

    Args:
      targets: [P, C] each sequence's weight on each class; zero for a sequence that the scorers have seen.
      usual_share: the second's share of the lead when there is no evidence.
    """
    units = 1 / (jnp.stack([lead(first).mean(), lead(second).mean()]) + 1e-6)
    steps = jnp.linspace(-4, 4, 17, dtype=units.dtype)
    shares, leads = jnp.clip(usual_share + _SHARE_SPREAD * steps, 0, 1), _USUAL_LEAD * jnp.exp(_LEAD_SPREAD * steps)
    grid = (leads[:, None, None] * jnp.stack([1 - shares, shares], -1) * units).reshape(-1, 2)
    log_probabilities = jax.nn.log_softmax(grid[:, 0, None, None] * first + grid[:, 1, None, None] * second)
    # One wrong label should not decide the matter.
    misfit = -(targets * jnp.maximum(log_probabilities, -8)).sum((1, 2))
    return grid[(misfit + 0.5 * (steps[:, None] ** 2 + steps**2).ravel()).argmin()]


def sharpness_for(scores: Array, targets: Array) -> Array:
    """The one factor that makes `scores` [P, C] into logits, given `targets` as for `stack`."""
    return stack(scores, scores, targets, 0.5).sum()
