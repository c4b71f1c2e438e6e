"""What one run of a classifier learns from."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import chex
import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Bool, Float, Int

from ssl_seq.core import MASK, Sequences


class Labeled(NamedTuple):
    """L sequences with their classes and weights."""

    sequences: Sequences
    labels: Int[Array, " L"]
    weights: Float[Array, " L"]

    def minibatch(self, key: Array, size: int) -> "Labeled":
        """At most `size` of them, reweighted so that weighted sums stay unbiased."""
        if size >= self.sequences.count:
            return self
        rows, scale = draw_rows(key, self.sequences.count, size)
        sequences = self.sequences.take(rows, distinct=True)
        return Labeled(sequences, self.labels[rows], scale * self.weights[rows])


class Task(NamedTuple):
    """A pool of N sequences, of which L are labeled.

    Runs that share a pool differ in a row of indices and a key.
    """

    pool: Sequences
    rows: Int[Array, " L"]  # Distinct rows of the pool.
    labels: Int[Array, " L"]  # Their classes, from 0 to C - 1.
    allowed: Bool[Array, "N C"]  # The classes that each sequence may have.
    weights: Float[Array, " N"]  # How much each sequence counts.
    key: Array
    shared: Any = None  # What the method's `preparation` computed from the pool alone.
    # More unlabeled sequences; see `fit_streamed`.
    blocks: Callable[[], Iterable[Sequences]] | None = None

    @property
    def class_count(self) -> int:
        return self.allowed.shape[-1]

    @property
    def labeled(self) -> Labeled:
        return Labeled(self.pool.take(self.rows, distinct=True), self.labels, self.weights[self.rows])

    @property
    def is_labeled(self) -> Bool[Array, " N"]:
        return jnp.zeros(self.pool.count, bool).at[self.rows].set(True)

    @property
    def unlabeled_weights(self) -> Float[Array, " N"]:
        return jnp.where(self.is_labeled, 0, self.weights)

    @property
    def has_unlabeled(self) -> bool:
        return self.rows.shape[-1] < self.pool.count or self.blocks is not None

    def minibatch(self, key: Array, size: int) -> tuple[Array, Sequences, float]:
        """At most `size` rows of the pool, their sequences, and how many of the pool each stands for."""
        if size >= self.pool.count:
            return jnp.arange(self.pool.count), self.pool, 1.0
        rows, scale = draw_rows(key, self.pool.count, size)
        return rows, self.pool.take(rows, distinct=True), scale

    def constrain(self, logits: Float[Array, "B C"], rows: Int[Array, " B"] | None = None) -> Float[Array, "B C"]:
        """Masks the classes that a label or a partial label rules out, in `logits` of the pool or of its `rows`."""
        return jnp.where(self.allowed if rows is None else self.allowed[rows], logits, MASK)


def make_task(
    pool: Sequences,
    rows: ArrayLike,
    labels: ArrayLike,
    class_count: int,
    key: Array,
    allowed: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    shared: Any = None,
) -> Task:
    """A task in which the distinct `rows` [L] of the pool have `labels` [L].

    Args:
      allowed: [N, C] partial labels: the classes that each unlabeled sequence may have. By default,
        all.
      weights: [N] sample weights. By default, one. A label of weight 0 says nothing.
      shared: what the method's `preparation` computed from the pool.
    """
    rows, labels = jnp.asarray(rows), jnp.asarray(labels)
    if rows.shape != labels.shape or rows.size == 0:
        raise ValueError(f"Expected one label for each of at least one row, got {labels.size} for {rows.size}.")
    allowed = jnp.ones((pool.count, class_count), bool) if allowed is None else jnp.asarray(allowed)
    chex.assert_shape(allowed, (pool.count, class_count))
    weights = jnp.where(pool.lengths > 0, 1.0 if weights is None else jnp.asarray(weights), 0)
    is_weighted = weights[rows] > 0
    labels = jnp.where(is_weighted, labels, 0)
    is_own = jax.nn.one_hot(labels, class_count, dtype=bool)
    allowed = allowed.at[rows].set(is_own | ~is_weighted[:, None])
    return Task(pool, rows, labels, allowed, weights.astype(pool.frames.dtype), key, shared)


def draw_rows(key: Array, count: int, size: int) -> tuple[Int[Array, " size"], float]:
    """`size` distinct rows below `count`, one from each of `size` even strides, and the rows that each stands for."""
    edges = jnp.arange(size + 1) * (count // size) + jnp.minimum(jnp.arange(size + 1), count % size)
    within, turn = jax.random.split(key)
    rows = jax.random.randint(within, (size,), edges[:-1], edges[1:])
    rows += jax.random.randint(turn, (), 0, count)
    return rows % count, count / size
