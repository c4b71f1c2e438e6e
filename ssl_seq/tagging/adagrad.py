"""AdaGrad (Duchi et al. 2011) with dropout for a CRF.

A step touches only the table rows of its own tokens.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from ssl_seq.core import Chain, sum_rows
from ssl_seq.tagging.crf import Crf, Tokens, dense_scores
from ssl_seq.tagging.windows import GAP, INNER, WIDTH, Tape

WindowLoss = Callable[[Chain, Float[Array, "windows WIDTH K"], Int[Array, "windows WIDTH"]], Float[Array, ""]]
_STRETCHES = 50  # Of steps, over which the loss is averaged. One step's is too noisy to read.
# The squared gradients start here, so that the first tiny gradient does not take a full step.
_FLOOR = 1e-2
# Dense weights start with plain gradient steps, which keep the order of principal axes. Neighbours'
# move less.
_DENSE_RATES = 5 * np.array([[0.3], [1], [0.3]], np.float32)
_DENSE_FLOORS = 1000 / np.array([[0.1], [1], [0.1]], np.float32)


class Schedule(NamedTuple):
    steps: Array | int
    learning_rate: Array | float  # It falls to zero along a line, which does the work of averaging.
    dropout: Array | float
    dense_dropout: Array | float
    # A feature seen n times is also hidden with probability rarity / (rarity + n).
    rarity: Array | float


def adagrad(
    loss: WindowLoss, start: Crf, tokens: Tokens, tapes: Sequence[Tape], windows: int, plan: Schedule, key: Array
) -> tuple[Crf, Float[Array, " stretches"]]:
    """Minimises `loss` by w <- w - rate g / sqrt(sum of g^2 so far).

    Each step draws so many `windows` from each of the `tapes` in turn. `loss` takes the chain, the
    windows' scores and their slots.

    Returns:
      The CRF, and the loss per token in each stretch of steps.
    """
    seed = jax.random.bits(key, dtype=jnp.uint32)
    counts = tokens.feature_counts(jnp.stack([tape.is_used for tape in tapes]).any(0))
    largest = jnp.ones(len(start.sparse))  # A feature with large values needs small steps.
    largest = largest if tokens.values is None else largest.at[tokens.sparse].max(jnp.abs(tokens.values))

    def step(index: Array, carry: tuple[Crf, Crf, Array]) -> tuple[Crf, Crf, Array]:
        crf, squares, total = carry
        tick = seed + jnp.uint32(index)
        numbers = tick * windows + jnp.arange(windows, dtype=jnp.uint32)
        slots = jnp.concatenate([tape.windows(numbers) for tape in tapes])
        rows, values, dense = _batch(tokens, slots, counts, plan, tick)

        def batch_loss(chain: Chain, weights: Array, scores: Array) -> Array:
            scores += dense_scores(weights, dense, jnp.arange(len(rows)) % WIDTH == 0)
            return loss(chain, scores.reshape(*slots.shape, -1), slots)

        point = crf.chain, crf.dense, sum_rows(crf.sparse, rows, values)
        value, (for_chain, for_dense, for_scores) = jax.value_and_grad(batch_loss, (0, 1, 2))(*point)
        rate = plan.learning_rate * (1 - index / plan.steps)
        chain_squares = jax.tree.map(lambda sums, g: sums + g * g, squares.chain, for_chain)
        chain = jax.tree.map(lambda w, g, sums: w - rate * g * lax.rsqrt(sums), crf.chain, for_chain, chain_squares)
        dense_squares = squares.dense + jnp.square(for_dense).sum(-1, keepdims=True)
        weights = crf.dense - _DENSE_RATES * rate * for_dense * lax.rsqrt(_DENSE_FLOORS + dense_squares)
        rates = rate if tokens.values is None else rate / largest[rows]
        table, table_squares = _step_rows(crf.sparse, squares.sparse, rows, values, for_scores, rates)
        return Crf(chain, table, weights), Crf(chain_squares, table_squares, dense_squares), total + value

    def stretch(carry: tuple[Crf, Crf], bounds: tuple[Array, Array]) -> tuple[tuple[Crf, Crf], Array]:
        first, end = bounds
        crf, squares, total = lax.fori_loop(first, end, step, (*carry, jnp.zeros((), start.sparse.dtype)))
        return (crf, squares), total / ((end - first) * windows * INNER)

    shapes = Crf(start.chain, start.sparse[:, 0], start.dense[..., :1])
    floors = jax.tree.map(lambda x: jnp.full_like(x, _FLOOR), shapes)
    edges = jnp.arange(_STRETCHES + 1) * plan.steps // _STRETCHES
    (crf, _), losses = lax.scan(stretch, (start, floors), (edges[:-1], edges[1:]))
    return crf, losses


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
    """Updates the `rows` [B, S] from the scores' `gradient` [B, K].

    A row has one sum of squares.
    """
    unchecked: dict[str, Any] = {"mode": "promise_in_bounds", "wrap_negative_indices": False}
    added = jnp.square(values) * jnp.square(gradient).sum(1, keepdims=True)
    squares = squares.at[rows].add(added, **unchecked)
    sizes = -rates * values * lax.rsqrt(squares.at[rows].get(**unchecked))
    return table.at[rows].add(sizes[..., None] * gradient[:, None], **unchecked), squares
