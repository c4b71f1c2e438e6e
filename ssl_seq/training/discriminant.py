"""The directions in which classes differ at the same point of their sequences: linear discriminant analysis."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ssl_seq.core.linalg import eigh


def even_states(length: int, states: int) -> np.ndarray:
    """[T, K] one-hot: the state of each frame when all states get equal shares."""
    return np.eye(states, dtype=np.float32)[(2 * np.arange(length) + 1) * states // (2 * length)]


def discriminant(
    frames: Array, members: Array, states: int, width: int, ridge: Array | float, used: Array | None = None
) -> tuple[Array, Array]:
    """Axes [D, width] that whiten the spread within a class's state, and the spread between classes along each.

    Args:
      frames: [N, T, D], with a mean square of about one.
      members: [N, C] each sequence's weight in each class.
      ridge: added to the spread within states.
      used: [D] which channels the axes may use.
    """
    _, length, channels = frames.shape
    used = jnp.ones(channels, frames.dtype) if used is None else used
    in_state = jnp.asarray(even_states(length, states), frames.dtype)
    with jax.default_matmul_precision("highest"):
        counts = members.sum(0)[:, None, None] * in_state.sum(0)[:, None] + 1e-6
        means = used * jnp.einsum("tk,ctd->ckd", in_state, jnp.tensordot(members, frames, (0, 0))) / counts
        weighted = (jnp.sqrt(members.sum(1))[:, None, None] * used * frames).reshape(-1, channels)
        within = (weighted.T @ weighted - jnp.einsum("ckd,cke->de", counts * means, means)) / counts.sum()
        doubt = 5 * used.sum() / (5 * used.sum() + counts.sum())  # A few frames say little about a covariance.
        spreads, axes = eigh((1 - doubt) * within + (ridge + doubt) * jnp.eye(channels, dtype=frames.dtype))
        whiten = used[:, None] * axes * lax.rsqrt(jnp.maximum(spreads, 1e-6))
        gaps = (means - means.mean(0)).reshape(-1, channels) @ whiten
        # The second term ranks every used direction above the unused ones.
        spreads, axes = eigh(gaps.T @ gaps / len(gaps) + 1e-4 * whiten.T @ whiten)
        return whiten @ axes[:, ::-1][:, :width], jnp.maximum(spreads[::-1][:width], 1e-6)
