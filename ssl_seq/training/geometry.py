"""Which sequences of a pool are alike, by DTW: a neighbour graph and an embedding. It needs no labels."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ssl_seq.core.linalg import eigh, orthonormalize
from ssl_seq.features.dtw import dtw_distances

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
        return jnp.einsum("ne,nec->nc", self.weights, values[self.neighbors], precision="highest")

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


def _nearest(distances: Array, count: int) -> tuple[Array, Array]:
    """Each row's closest landmarks other than itself, and their distances."""
    itself = jnp.arange(len(distances))[:, None] == jnp.arange(distances.shape[1])
    negated, columns = lax.top_k(jnp.where(itself, -jnp.inf, -distances), count)
    return columns, -negated


def _graph(distances: list[Array]) -> Graph:
    """Half the mean of the streams' graphs and half the graph of their product, from distances [N, M]."""
    count, landmarks = distances[0].shape
    nearest = min(_NEIGHBORS, landmarks - 1)

    def locally_scaled(distances: Array) -> Array:
        scale = lax.rsqrt(_nearest(distances, nearest)[1].mean(1) + 1e-6)
        return distances * scale[:, None] * scale[:landmarks]

    views, shares = [locally_scaled(x) for x in distances], [1.0]
    if len(views) > 1:
        shares = [0.5 / len(views)] * len(views) + [0.5]
        views.append(jnp.prod(jnp.stack(views) + 1e-3, 0))
    columns = jnp.concatenate([_nearest(view, nearest)[0] for view in views], 1)
    votes = np.outer(shares, np.arange(1.0, nearest + 1) ** -1.5).ravel()
    dense = jnp.zeros_like(views[0]).at[jnp.arange(count)[:, None], columns].add(jnp.asarray(votes, views[0].dtype))
    dense = dense.at[:landmarks].set((dense[:landmarks] + dense[:landmarks].T) / 2)
    weights, neighbors = lax.top_k(dense, min(_EDGES, landmarks))
    return Graph(neighbors, weights)


def _embed(kernel: Array) -> Array:
    """Kernel PCA of `kernel` [N, M], through a randomised singular value decomposition."""
    landmarks = kernel.shape[1]
    kernel = kernel - kernel.mean(0)
    kernel = kernel - kernel.mean(1, keepdims=True)
    square = kernel[:landmarks]
    if landmarks > _RANK:
        probes = np.random.default_rng(0).choice(np.array([-1, 1], np.int8), (landmarks, _RANK))
        square = orthonormalize(square @ jnp.asarray(probes).astype(kernel.dtype)).T @ square
    squares, axes = eigh(square @ square.T)
    gains = jnp.where(squares > 1e-7 * squares[-1], jnp.maximum(squares, 1e-12) ** -0.75, 0)
    embedding = kernel @ (square.T @ (axes * gains))[:, ::-1]
    return embedding * lax.rsqrt(jnp.square(embedding).sum(1).mean() + 1e-12)


def measure(streams: Sequence[Array], vectors: Array | None = None) -> Geometry:
    """The geometry of N sequences, each seen as several `streams` [N, T, D].

    Args:
      vectors: [N, S] a further description, whose dot products are added to the embedding's kernel.
    """
    count = len(streams[0])
    landmarks = count if count <= _ALL_PAIRS else _LANDMARKS
    order = np.random.default_rng(0).permutation(count)  # The pool may be sorted by class.
    with jax.default_matmul_precision("highest"):
        distances = [dtw_distances(frames[order], landmarks) for frames in streams]
        kernel = sum(jnp.exp(-x / (x.mean() + 1e-12)) for x in distances) / len(distances)
        if vectors is not None:
            kernel += _VECTOR_SHARE * (vectors[order] @ vectors[order[:landmarks]].T)
        graph, embedding = _graph(distances), _embed(jnp.asarray(kernel))
    place = np.argsort(order)
    return Geometry(Graph(jnp.asarray(order)[graph.neighbors[place]], graph.weights[place]), embedding[place])


def blend(a: Geometry, b: Geometry, graph_share: float, embedding_share: float) -> Geometry:
    """Both geometries' edges and leading directions, with the given shares going to `a`."""
    weights = jnp.concatenate([graph_share * a.graph.weights, (1 - graph_share) * b.graph.weights], 1)
    graph = Graph(jnp.concatenate([a.graph.neighbors, b.graph.neighbors], 1), weights)
    kept = _RANK // 2
    parts = [embedding_share**0.5 * a.embedding[:, :kept], (1 - embedding_share) ** 0.5 * b.embedding[:, :kept]]
    return Geometry(graph, jnp.concatenate(parts, 1))
