"""Which sequences of a pool are alike, by DTW: a neighbour graph and an embedding. It needs no labels."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ssl_seq.core.linalg import eigh, orthonormalize, sum_rows
from ssl_seq.features.dtw import dtw_between, dtw_distances, in_blocks

_NEIGHBORS = 10
_EDGES = 32  # Kept per sequence, once the graphs are joined and made symmetric.
_RANK = 256
_VECTOR_SHARE = 0.2
_ALL_PAIRS = 2048  # Past this many sequences, they are compared with landmarks only.
_LANDMARKS = 1024


class Graph(NamedTuple):
    neighbors: Array  # [N, E] rows of the pool
    weights: Array  # [N, E]

    def gather(self, values: Array) -> Array:
        """[N, C] the weighted sum of the neighbours' `values` [N, C]."""
        return sum_rows(jnp.asarray(values), self.neighbors, self.weights)

    def scatter(self, rows: Array, values: Array) -> Array:
        """[N, C] what `rows` [L] give to their neighbours of their `values` [L, C]."""
        given = self.weights[rows][..., None] * values[:, None]
        return jnp.zeros((len(self.weights), values.shape[1]), values.dtype).at[self.neighbors[rows]].add(given)

    def averaging(self) -> "Graph":
        return self._replace(weights=self.weights / (self.weights.sum(1, keepdims=True) + 1e-12))

    def symmetric(self) -> "Graph":
        """Each weight over the root of its two ends' degrees."""
        scale = lax.rsqrt(self.weights.sum(1) + 1e-12)
        return self._replace(weights=self.weights * scale[:, None] * scale[self.neighbors])


class Geometry(NamedTuple):
    graph: Graph
    embedding: Array  # [N, R] with a mean squared norm of one


def _nearest(distances: Array, are_landmarks: bool) -> tuple[Array, Array]:
    """Each row's closest landmarks other than itself, and their distances."""
    count = min(_NEIGHBORS, distances.shape[1] - 1)
    others = jnp.where(jnp.eye(len(distances), dtype=bool), jnp.inf, distances) if are_landmarks else distances
    negated, columns = lax.top_k(-others, count)
    return columns, -negated


def _local_scale(distances: Array, are_landmarks: bool) -> Array:
    return lax.rsqrt(_nearest(distances, are_landmarks)[1].mean(1) + 1e-6)


def _edges(distances: list[Array], scales: list[Array], are_landmarks: bool) -> Graph:
    """Half the mean of the streams' graphs and half the graph of their product, from distances [B, M]."""
    own_scales = scales if are_landmarks else [_local_scale(x, False) for x in distances]
    views, shares = (
        [x * own[:, None] * scale for x, own, scale in zip(distances, own_scales, scales, strict=True)],
        [1.0],
    )
    if len(views) > 1:
        shares = [0.5 / len(views)] * len(views) + [0.5]
        views.append(math.prod(view + 1e-3 for view in views))  # type: ignore[arg-type]
    columns = [_nearest(view, are_landmarks)[0] for view in views]
    votes = jnp.asarray(np.outer(shares, np.arange(1.0, columns[0].shape[1] + 1) ** -1.5).ravel(), views[0].dtype)
    dense = jnp.zeros_like(views[0]).at[jnp.arange(len(views[0]))[:, None], jnp.concatenate(columns, 1)].add(votes)
    weights, neighbors = lax.top_k((dense + dense.T) / 2 if are_landmarks else dense, min(_EDGES, dense.shape[1]))
    return Graph(neighbors, weights)


def _principal_map(kernel: Array) -> Callable[[Array], Array]:
    """Kernel PCA of the landmarks' `kernel` [M, M], by a randomised decomposition: a map from [B, M] to [B, R]."""

    def centered(rows: Array) -> Array:
        rows = rows - kernel.mean(0)
        return rows - rows.mean(1, keepdims=True)

    square = centered(kernel)
    if len(kernel) > _RANK:
        probes = np.random.default_rng(0).choice(np.array([-1, 1], np.int8), (len(kernel), _RANK))
        square = orthonormalize(square @ jnp.asarray(probes).astype(kernel.dtype)).T @ square
    squares, axes = eigh(square @ square.T)
    gains = jnp.where(squares > 1e-7 * squares[-1], jnp.maximum(squares, 1e-12) ** -0.75, 0)
    projection = (square.T @ (axes * gains))[:, ::-1]
    return lambda rows: centered(rows) @ projection


@jax.default_matmul_precision("highest")
def measure(frames: Array, widths: Sequence[int], vectors: Array | None = None) -> Geometry:
    """The geometry of N sequences, `frames` [N, T, D], whose first channels are streams of the given `widths`.

    Args:
      vectors: [N, S] a further description, whose dot products are added to the embedding's kernel.
    """
    count = len(frames)
    order = np.random.default_rng(0).permutation(count)  # The pool may be sorted by class.
    landmarks, others = np.split(order, [count if count <= _ALL_PAIRS else _LANDMARKS])

    def streams(rows: Array | np.ndarray) -> list[Array]:
        return jnp.split(frames[rows], np.cumsum(widths), axis=2)[: len(widths)]

    marked = streams(landmarks)
    among = [dtw_distances(stream) for stream in marked]
    units, scales = [x.mean() + 1e-12 for x in among], [_local_scale(x, True) for x in among]
    vectors = jnp.zeros((count, 0), frames.dtype) if vectors is None else vectors
    marked_vectors = vectors[landmarks].T

    def kernel(rows: Array | np.ndarray, distances: list[Array]) -> Array:
        warped = sum(jnp.exp(-x / unit) for x, unit in zip(distances, units, strict=True)) / len(distances)
        return warped + _VECTOR_SHARE * (vectors[rows] @ marked_vectors)

    def place(rows: Array) -> Geometry:
        distances = [dtw_between(*pair) for pair in zip(streams(rows), marked, strict=True)]
        return Geometry(_edges(distances, scales, False), embed(kernel(rows, distances)))

    embed = _principal_map(square := kernel(landmarks, among))
    found = Geometry(_edges(among, scales, True), embed(square))
    if len(others):  # A block at a time, so that no distances are kept.
        placed = lax.map(place, in_blocks(jnp.asarray(others)))
        found = jax.tree.map(lambda a, b: jnp.concatenate([a, lax.collapse(b, 0, 2)]), found, placed)
    (neighbors, weights), embedding = jax.tree.map(lambda x: x[np.argsort(order)], found)
    embedding *= lax.rsqrt(jnp.square(embedding).sum(1).mean() + 1e-12)
    return Geometry(Graph(jnp.asarray(order)[neighbors], weights), embedding)


def blend(a: Geometry, b: Geometry, graph_share: float, embedding_share: float) -> Geometry:
    """Both geometries' edges and leading directions, with the given shares going to `a`."""
    weights = jnp.concatenate([graph_share * a.graph.weights, (1 - graph_share) * b.graph.weights], 1)
    graph = Graph(jnp.concatenate([a.graph.neighbors, b.graph.neighbors], 1), weights)
    kept = _RANK // 2
    parts = [embedding_share**0.5 * a.embedding[:, :kept], (1 - embedding_share) ** 0.5 * b.embedding[:, :kept]]
    return Geometry(graph, jnp.concatenate(parts, 1))
