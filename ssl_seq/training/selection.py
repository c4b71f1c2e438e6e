"""Which sequences of a pool to label next: those that stand for the most that is not yet covered."""

import jax.numpy as jnp
from jax import Array, lax

from ssl_seq.training.geometry import Geometry

_NOISE = 0.1
_SMOOTHING_STEPS = 8
_RANK = 128


def choose_rows(geometry: Geometry, is_labeled: Array, doubt: Array, count: int) -> Array:
    """[count] rows, best first, by greedy variance reduction in a Gaussian process over the pool.

    The process's kernel is the embedding's, smoothed along the graph, so a label informs its own cluster.

    Args:
      doubt: [N] how much each sequence's variance matters.
    """
    graph = geometry.graph.averaging()
    points = lax.fori_loop(0, _SMOOTHING_STEPS, lambda _, x: (x + graph.gather(x)) / 2, geometry.embedding[:, :_RANK])
    points = points * lax.rsqrt(jnp.square(points).sum(1, keepdims=True) + 1e-12)

    def observe(points: Array, row: Array) -> Array:
        """Points whose dot products are the covariances once `row` is known."""
        seen = points[row]
        variance = seen @ seen
        return points - jnp.outer(points @ seen, seen) * (1 - jnp.sqrt(_NOISE / (variance + _NOISE))) / (
            variance + 1e-9
        )

    def pick(carry: tuple[Array, Array], _: None) -> tuple[tuple[Array, Array], Array]:
        points, taken = carry
        gain = (points @ ((points.T * doubt) @ points) * points).sum(1) / (jnp.square(points).sum(1) + _NOISE)
        row = jnp.where(taken, -jnp.inf, gain).argmax()
        return (observe(points, row), taken.at[row].set(True)), row

    labeled_first = jnp.argsort(~is_labeled)
    points = lax.fori_loop(0, is_labeled.sum(), lambda n, points: observe(points, labeled_first[n]), points)
    return lax.scan(pick, (points, is_labeled), length=count)[1]
