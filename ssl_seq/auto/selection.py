"""Which sequences of a pool to label next: those that stand for the most that is not yet covered."""

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from ssl_seq.auto.survey import Survey
from ssl_seq.core import matmul
from ssl_seq.core.pca import principal_axes

_NOISE = 0.1
_SMOOTHING_STEPS = 8
_RANK = 128


def choose_rows(
    survey: Survey, is_labeled: Bool[Array, " N"], doubt: Float[Array, " N"], count: int
) -> Int[Array, " count"]:
    """Rows, best first, by greedy variance reduction in a Gaussian process over the pool.

    The next row r has the largest sum_n doubt_n cov(n, r)^2 / (var(r) + noise). The process's
    kernel is that of the frames' summaries, smoothed along the graph, so a label informs its own cluster.
    """
    graph, embedding = survey.graph, survey.ridges[0].embedding
    assert graph is not None
    points = matmul(embedding, principal_axes(embedding, _RANK)[1])
    points = lax.fori_loop(0, _SMOOTHING_STEPS, lambda _, x: (x + graph.gather(x)) / 2, points)
    points = points * lax.rsqrt(jnp.square(points).sum(1, keepdims=True) + 1e-12)

    def observe(points: Array, row: Array) -> Array:
        """Points whose dot products are the covariances once `row` is known."""
        seen = points[row]
        variance = seen @ seen
        shrinkage = 1 - jnp.sqrt(_NOISE / (variance + _NOISE))
        return points - jnp.outer(points @ seen, seen) * shrinkage / (variance + 1e-9)

    def pick(carry: tuple[Array, Array], _: None) -> tuple[tuple[Array, Array], Array]:
        points, taken = carry
        explained = (points @ ((points.T * doubt) @ points) * points).sum(1)
        gain = explained / (jnp.square(points).sum(1) + _NOISE)
        row = jnp.where(taken, -jnp.inf, gain).argmax()
        return (observe(points, row), taken.at[row].set(True)), row

    labeled_first = jnp.argsort(~is_labeled)
    points = lax.fori_loop(0, is_labeled.sum(), lambda n, points: observe(points, labeled_first[n]), points)
    return lax.scan(pick, (points, is_labeled), length=count)[1]
