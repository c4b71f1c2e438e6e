"""AdaGrad (Duchi et al. 2011) with dropout for a CRF. A step touches only the table rows of its own tokens."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ssl_seq.core.chain import Chain
from ssl_seq.core.linalg import sum_rows
from ssl_seq.models.crf import Crf, Tokens, dense_scores
from ssl_seq.training.tagging.windows import GAP, WIDTH, Stream

# From the chain, the scores [windows, WIDTH, K] and the slots [windows, WIDTH] to a sum over the windows.
WindowLoss = Callable[[Chain, Array, Array], Array]
_FLOOR = 1e-2  # The squared gradients start here, so that the first tiny gradient does not take a full step.
# Dense weights start with plain gradient steps, which keep the order of principal axes. Neighbours' move less.
_DENSE_RATES = 5 * np.array([[0.3], [1], [0.3]], np.float32)
_DENSE_FLOORS = 1000 / np.array([[0.1], [1], [0.1]], np.float32)


class Schedule(NamedTuple):
    steps: Array | int
    windows: int  # Drawn from each stream in each step.
    learning_rate: Array | float  # It falls to zero along a line, which does the work of averaging.
    dropout: Array | float
    dense_dropout: Array | float
    rarity: Array | float  # A feature seen n times is also hidden with probability rarity / (rarity + n).


def _uniform(seed: Array, shape: tuple[int, ...]) -> Array:
    """Random numbers from an integer hash, which on a CPU is many times cheaper than `jax.random`."""
    bits = jnp.arange(shape[0] * shape[1], dtype=jnp.uint32).reshape(shape) + seed * jnp.uint32(0x9E3779B1)
    for multiplier in (0x85EBCA6B, 0xC2B2AE35):
        bits = (bits ^ (bits >> 15)) * jnp.uint32(multiplier)
    return (bits >> 8).astype(jnp.int32) / 2.0**24


def _dropped(values: Array, seed: Array, dropout: Array | float) -> Array:
    return jnp.where(_uniform(seed, values.shape) >= dropout, values / (1 - dropout), 0)


def _batch(tokens: Tokens, slots: Array, counts: Array, plan: Schedule, tick: Array) -> tuple[Array, Array, Array]:
    """The sparse rows, their values and the dense features of the windows' tokens, after dropout."""
    at, is_token = jnp.maximum(slots, 0).ravel(), (slots != GAP).reshape(-1, 1)
    rows, dense = tokens.sparse[at], tokens.sentences.frames[at] * is_token
    # Rare features vanish together, as they do when a new text brings an unseen word.
    is_seen = _uniform(3 * tick, (len(at), 1)) * (counts[rows] + plan.rarity) <= counts[rows]
    values = is_seen.astype(dense.dtype) * (1 if tokens.values is None else tokens.values[at])
    return rows, _dropped(values, 3 * tick + 1, plan.dropout), _dropped(dense, 3 * tick + 2, plan.dense_dropout)


def _step_rows(table: Array, squares: Array, rows: Array, values: Array, gradient: Array, rates: Array) -> tuple:
    """Updates the `rows` [B, S] from the scores' `gradient` [B, K]. A row has one sum of squares."""
    unchecked: dict[str, Any] = {"mode": "promise_in_bounds", "wrap_negative_indices": False}
    squares = squares.at[rows].add(jnp.square(values) * jnp.square(gradient).sum(1, keepdims=True), **unchecked)
    sizes = -rates * values * lax.rsqrt(squares.at[rows].get(**unchecked))
    return table.at[rows].add(sizes[..., None] * gradient[:, None], **unchecked), squares


def descend(loss: WindowLoss, start: Crf, tokens: Tokens, streams: Sequence[Stream], plan: Schedule, key: Array) -> Crf:
    """Minimises `loss` over windows on the `streams` of `tokens`. Each stream's windows follow the previous one's."""
    seed = jax.random.bits(key, dtype=jnp.uint32)
    counts = tokens.feature_counts(jnp.stack([stream.is_used for stream in streams]).any(0))
    largest = jnp.ones(len(start.sparse))  # A feature with large values needs small steps.
    largest = largest if tokens.values is None else largest.at[tokens.sparse].max(jnp.abs(tokens.values))

    def step(index: Array, carry: tuple[Crf, Crf]) -> tuple[Crf, Crf]:
        crf, squares = carry
        tick = seed + jnp.uint32(index)
        numbers = tick * plan.windows + jnp.arange(plan.windows, dtype=jnp.uint32)
        slots = jnp.concatenate([stream.windows(numbers) for stream in streams])
        rows, values, dense = _batch(tokens, slots, counts, plan, tick)

        def objective(chain: Chain, weights: Array, scores: Array) -> Array:
            scores += dense_scores(weights, dense, jnp.arange(len(rows)) % WIDTH == 0)
            return loss(chain, scores.reshape(*slots.shape, -1), slots)

        gradient = jax.grad(objective, (0, 1, 2))(crf.chain, crf.dense, sum_rows(crf.sparse, rows, values))
        rate = plan.learning_rate * (1 - index / plan.steps)
        chain_squares = jax.tree.map(lambda total, g: total + g * g, squares.chain, gradient[0])
        chain = jax.tree.map(lambda w, g, total: w - rate * g * lax.rsqrt(total), crf.chain, gradient[0], chain_squares)
        dense_squares = squares.dense + jnp.square(gradient[1]).sum(-1, keepdims=True)
        weights = crf.dense - _DENSE_RATES * rate * gradient[1] * lax.rsqrt(_DENSE_FLOORS + dense_squares)
        rates = rate if tokens.values is None else rate / largest[rows]
        table, table_squares = _step_rows(crf.sparse, squares.sparse, rows, values, gradient[2], rates)
        return Crf(chain, table, weights), Crf(chain_squares, table_squares, dense_squares)

    shapes = Crf(start.chain, start.sparse[:, 0], start.dense[..., :1])
    return lax.fori_loop(0, plan.steps, step, (start, jax.tree.map(lambda x: jnp.full_like(x, _FLOOR), shapes)))[0]
