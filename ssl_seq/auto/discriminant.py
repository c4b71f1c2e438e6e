"""The directions in which classes differ at the same point of their sequences (Fisher 1936)."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

from ssl_seq.auto.recipe import RECIPE
from ssl_seq.core import eigh
from ssl_seq.features.sampling import stretch_index

_TIE_BREAK = 1e-4  # Ranks every used direction above the unused ones.


@jax.default_matmul_precision("highest")
def discriminant(
    frames: Float[Array, "N T D"],
    members: Float[Array, "N C"],
    states: int,
    width: int,
    ridge: float,
    used: Float[Array, " D"] | None = None,
) -> tuple[Float[Array, "D W"], Float[Array, " W"]]:
    """The leading solutions of between v = spread within v: axes v that whiten `within`, and their spreads.

    Args:
      frames: with a mean square of about one. Each of the `states` has an equal share of them.
      members: each sequence's weight in each class.
      ridge: added to the spread within states.
      used: 1 for the channels that the axes may use.
    """
    _, length, channels = frames.shape
    used = jnp.ones(channels, frames.dtype) if used is None else used
    in_state = jnp.asarray(np.eye(states)[stretch_index(length, states)], frames.dtype)
    counts = members.sum(0)[:, None, None] * in_state.sum(0)[:, None] + 1e-6
    means = used * jnp.einsum("tk,ctd->ckd", in_state, jnp.tensordot(members, frames, (0, 0))) / counts
    weighted = (jnp.sqrt(members.sum(1))[:, None, None] * used * frames).reshape(-1, channels)
    within = (weighted.T @ weighted - jnp.einsum("ckd,cke->de", counts * means, means)) / counts.sum()
    prior_frames = RECIPE.covariance_frames * used.sum()
    # A few frames say little about a covariance.
    doubt = prior_frames / (prior_frames + counts.sum())
    spreads, axes = eigh((1 - doubt) * within + (ridge + doubt) * jnp.eye(channels, dtype=frames.dtype))
    whiten = used[:, None] * axes * lax.rsqrt(jnp.maximum(spreads, 1e-6))
    gaps = (means - means.mean(0)).reshape(-1, channels) @ whiten
    spreads, axes = eigh(gaps.T @ gaps / len(gaps) + _TIE_BREAK * whiten.T @ whiten)
    return whiten @ axes[:, ::-1][:, :width], jnp.maximum(spreads[::-1][:width], 1e-6)
