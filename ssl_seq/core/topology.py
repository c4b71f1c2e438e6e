"""Which starts, moves and ends a class's chain allows, and which it prefers."""

import numbers
from collections.abc import Sequence

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, ArrayLike, Bool, Float, Int

from ssl_seq.core.chain import Chain
from ssl_seq.core.semirings import MASK

MAX_STATES = 256
_SKIP_COST = 2.0  # Nats for each state that a move skips.
_STAY_BONUS = 2.0  # Nats by which an ergodic chain prefers to stay.


def is_allowed(log_weights: Float[Array, "*shape"]) -> Bool[Array, "*shape"]:
    return log_weights > MASK / 2


def normalize(log_weights: Float[Array, "*batch K"]) -> Float[Array, "*batch K"]:
    """log softmax. What was forbidden stays forbidden, even if that is everything."""
    shifted = log_weights - log_weights.max(-1, keepdims=True)
    log_total = jnp.log(jnp.exp(shifted).sum(-1, keepdims=True))
    return jnp.where(is_allowed(log_weights), shifted - log_total, MASK)


def place_in_chain(chain: Chain) -> Int[Array, "C K"]:
    """Each state's number within its own chain, where a class has several in parallel."""
    state = jnp.arange(chain.start.shape[1])
    is_joined = is_allowed(chain.transitions[:, state - 1, state])
    return state - lax.cummax(jnp.where(is_joined, 0, state), axis=1)


def check_states(states: object) -> None:
    counts = states if isinstance(states, tuple) else (states,)
    if not counts or not all(isinstance(n, numbers.Integral) and 1 <= int(n) <= MAX_STATES for n in counts):
        raise ValueError(f"states must be whole numbers from 1 to {MAX_STATES}, not {states!r}.")


def states_by_class(states: int | tuple[int, ...], class_count: int) -> tuple[int, ...]:
    if isinstance(states, tuple) and len(states) != class_count:
        raise ValueError(f"states has {len(states)} counts, but there are {class_count} classes.")
    return states if isinstance(states, tuple) else (states,) * class_count


def left_right(states: Sequence[int], skips: int = 0, start_cost: float = 3.0, end_cost: float = 3.0) -> Chain:
    """One chain per class that stays, moves on, or skips up to `skips` states (Bakis 1976).

    Args:
      states: each class's state count. Chains are padded with forbidden states to the longest.
      start_cost: nats per state left out at the start. Infinity forces a start in the first state.
      end_cost: nats per state left out at the end. Zero is the textbook HMM, which may stop
        anywhere. Any finite cost gives a finite score to a sequence that is shorter than its chain.
    """
    counts, state = np.asarray(states)[:, None], np.arange(max(states))
    move = state - state[:, None]
    is_in_reach = (move >= 0) & (move <= 1 + skips)
    moves = np.where(is_in_reach, -_SKIP_COST * np.maximum(move - 1, 0), MASK)
    start = jnp.maximum(-jnp.minimum(start_cost, -MASK) * state, MASK)
    end = jnp.maximum(-jnp.minimum(end_cost, -MASK) * (counts - 1 - state), MASK)
    return _chain(state < counts, start, moves, end, 1 + skips)


def ergodic(states: Sequence[int]) -> Chain:
    """One chain per class in which any state may start, end or follow any other."""
    counts, state = np.asarray(states)[:, None], np.arange(max(states))
    zeros = np.zeros(len(state))
    return _chain(state < counts, zeros, _STAY_BONUS * np.eye(len(state)), zeros, None)


def _chain(used: np.ndarray, start: ArrayLike, moves: np.ndarray, end: ArrayLike, reach: int | None) -> Chain:
    moves = np.where(used[:, :, None] & used[:, None, :], moves, MASK)
    start, end = jnp.where(used, start, MASK), jnp.where(used, end, MASK)
    return Chain(normalize(start), normalize(jnp.asarray(moves)), end, reach)
