"""Which starts, moves and ends a class's chain allows, and which it prefers."""

from collections.abc import Sequence

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from ssl_seq.core.chain import Chain
from ssl_seq.core.semirings import MASK


def is_allowed(log_weights: Array) -> Array:
    return log_weights > MASK / 2


def normalize(log_weights: Array) -> Array:
    """Log-probabilities along the last axis. What was forbidden stays forbidden, even if that is everything."""
    shifted = log_weights - log_weights.max(-1, keepdims=True)
    return jnp.where(is_allowed(log_weights), shifted - jnp.log(jnp.exp(shifted).sum(-1, keepdims=True)), MASK)


def place_in_chain(chain: Chain) -> Array:
    """[C, K] each state's number within its own chain, where a class has several side by side."""
    state = jnp.arange(chain.start.shape[1])
    is_joined = is_allowed(chain.transitions[:, state - 1, state])
    return state - lax.cummax(jnp.where(is_joined, 0, state), axis=1)


def _chain(used: np.ndarray, start: ArrayLike, moves: np.ndarray, end: ArrayLike, reach: int | None) -> Chain:
    moves = np.where(used[:, :, None] & used[:, None, :], moves, MASK)
    start, end = jnp.where(used, start, MASK), jnp.where(used, end, MASK)
    return Chain(normalize(start), normalize(jnp.asarray(moves)), end, reach)


def left_right(states: Sequence[int], skips: int = 0, start_cost: float = 3.0, end_cost: float = 3.0) -> Chain:
    """One chain per class that stays, moves on, or skips up to `skips` states.

    Args:
      states: each class's state count. Chains are padded with forbidden states to the longest.
      start_cost: nats per state left out at the start. Infinity forces a start in the first state.
      end_cost: nats per state left out at the end. Zero is the textbook HMM, which may stop anywhere. Any finite
        cost gives a finite score to a sequence that is shorter than its chain.
    """
    counts, state = np.asarray(states)[:, None], np.arange(max(states))
    move = state - state[:, None]
    moves = np.where((move >= 0) & (move <= 1 + skips), -2.0 * np.maximum(move - 1, 0), MASK)
    start = jnp.maximum(-jnp.minimum(start_cost, -MASK) * state, MASK)
    end = jnp.maximum(-jnp.minimum(end_cost, -MASK) * (counts - 1 - state), MASK)
    return _chain(state < counts, start, moves, end, 1 + skips)


def ergodic(states: Sequence[int]) -> Chain:
    """One chain per class in which any state may start, end or follow any other."""
    counts, state = np.asarray(states)[:, None], np.arange(max(states))
    zeros = np.zeros(len(state))
    return _chain(state < counts, zeros, 2.0 * np.eye(len(state)), zeros, None)
