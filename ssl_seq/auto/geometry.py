"""Steps 2 and 5: which sequences of a pool are alike, by DTW.

It gives a neighbour graph and an embedding.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from ssl_seq.auto.discriminant import discriminant
from ssl_seq.auto.dtw import dtw_between, dtw_distances, in_blocks
from ssl_seq.auto.graph import Graph
from ssl_seq.auto.recipe import RECIPE
from ssl_seq.auto.summary import as_block
from ssl_seq.core import matmul
from ssl_seq.core.pca import leading_subspace, principal_axes
from ssl_seq.features.sampling import shorten, triangular_windows
from ssl_seq.training import Task

Distances = Float[Array, "B M"]  # From some sequences to the landmarks.


class Geometry(NamedTuple):
    graph: Graph
    embedding: Float[Array, "N R"]  # With a mean squared norm of one.


@jax.default_matmul_precision("highest")
def measure(
    frames: Float[Array, "N T D"], widths: Sequence[int], vectors: Float[Array, "N S"] | None = None
) -> Geometry:
    """The geometry of N sequences whose first channels are views of the given `widths`.

    The embedding is the kernel PCA of mean_views exp(-distance / mean distance), plus a share of
    the dot products of the `vectors`.
    """
    count = len(frames)
    order = np.random.default_rng(0).permutation(count)  # The pool may be sorted by class.
    landmarks, others = np.split(order, [count if count <= RECIPE.all_pairs else RECIPE.landmarks])

    def views(rows: Array | np.ndarray) -> list[Array]:
        return jnp.split(frames[rows], np.cumsum(widths), axis=2)[: len(widths)]

    marked = views(landmarks)
    among = [dtw_distances(view) for view in marked]
    units = [distances.mean() + 1e-12 for distances in among]
    scales = [_local_scale(distances, are_landmarks=True) for distances in among]
    vectors = jnp.zeros((count, 0), frames.dtype) if vectors is None else vectors
    marked_vectors = vectors[landmarks].T

    def kernel(rows: Array | np.ndarray, distances: list[Array]) -> Array:
        warped = sum(jnp.exp(-x / unit) for x, unit in zip(distances, units, strict=True)) / len(distances)
        return warped + RECIPE.summary_share * (vectors[rows] @ marked_vectors)

    def place(rows: Array) -> Geometry:
        distances = [dtw_between(*pair) for pair in zip(views(rows), marked, strict=True)]
        return Geometry(_edges(distances, scales, are_landmarks=False), embed(kernel(rows, distances)))

    square = kernel(landmarks, among)
    embed = _kernel_pca(square)
    found = Geometry(_edges(among, scales, are_landmarks=True), embed(square))
    if len(others):  # A block at a time, so that no distances are kept.
        placed = lax.map(place, in_blocks(jnp.asarray(others)))
        found = jax.tree.map(lambda a, b: jnp.concatenate([a, lax.collapse(b, 0, 2)]), found, placed)
    (neighbors, weights), embedding = jax.tree.map(lambda x: x[np.argsort(order)], found)
    embedding *= lax.rsqrt(jnp.square(embedding).sum(1).mean() + 1e-12)
    return Geometry(Graph(jnp.asarray(order)[neighbors], weights), embedding)


def measure_again(task: Task, labels: Int[Array, " N"], weights: Float[Array, " N"]) -> Geometry:
    """The geometry along the directions that tell the pseudo-labelled classes apart."""
    frames, length = as_block(task.pool), min(task.pool.max_length, RECIPE.second_frames)
    members = weights[:, None] * jax.nn.one_hot(labels, task.class_count, dtype=weights.dtype)
    axes, spreads = discriminant(frames, members, length, RECIPE.second_width, RECIPE.second_ridge)
    projected = matmul(frames, axes * spreads**RECIPE.second_stretch)
    return measure(shorten(projected, triangular_windows(frames.shape[1], length)), projected.shape[2:])


def blend_geometries(first: Geometry, second: Geometry) -> Geometry:
    """Both passes' edges, and the leading half of the directions of each."""
    edges, directions, kept = RECIPE.first_graph_share, RECIPE.first_embedding_share, RECIPE.rank // 2
    neighbors = jnp.concatenate([first.graph.neighbors, second.graph.neighbors], 1)
    weights = jnp.concatenate([edges * first.graph.weights, (1 - edges) * second.graph.weights], 1)
    parts = directions**0.5 * first.embedding[:, :kept], (1 - directions) ** 0.5 * second.embedding[:, :kept]
    return Geometry(Graph(neighbors, weights), jnp.concatenate(parts, 1))


def _nearest(distances: Distances, are_landmarks: bool) -> tuple[Int[Array, "B E"], Float[Array, "B E"]]:
    """Each row's closest landmarks other than itself, and their distances."""
    if are_landmarks:
        distances = jnp.where(jnp.eye(len(distances), dtype=bool), jnp.inf, distances)
    negated, columns = lax.top_k(-distances, min(RECIPE.neighbors, distances.shape[1] - 1))
    return columns, -negated


def _local_scale(distances: Distances, are_landmarks: bool) -> Float[Array, " B"]:
    """One over the root of the mean distance to the neighbours, so that dense regions make no hubs."""
    return lax.rsqrt(_nearest(distances, are_landmarks)[1].mean(1) + 1e-6)


def _edges(distances: list[Distances], scales: list[Array], are_landmarks: bool) -> Graph:
    """The mean of the views' graphs, with the graph of their product."""
    own_scales = scales if are_landmarks else [_local_scale(x, are_landmarks) for x in distances]
    scaled = [x * own[:, None] * scale for x, own, scale in zip(distances, own_scales, scales, strict=True)]
    shares = [1.0]
    if len(scaled) > 1:
        shares = [(1 - RECIPE.product_share) / len(scaled)] * len(scaled) + [RECIPE.product_share]
        scaled.append(math.prod(x + 1e-3 for x in scaled))  # type: ignore[arg-type]
    columns = [_nearest(x, are_landmarks)[0] for x in scaled]
    votes = np.outer(shares, np.arange(1.0, columns[0].shape[1] + 1) ** -RECIPE.neighbor_decay).ravel()
    places = jnp.arange(len(scaled[0]))[:, None], jnp.concatenate(columns, 1)
    dense = jnp.zeros_like(scaled[0]).at[places].add(jnp.asarray(votes, scaled[0].dtype))
    dense = (dense + dense.T) / 2 if are_landmarks else dense
    weights, neighbors = lax.top_k(dense, min(RECIPE.edges, dense.shape[1]))
    return Graph(neighbors, weights)


def _kernel_pca(kernel: Float[Array, "M M"]) -> Callable[[Float[Array, "B M"]], Float[Array, "B R"]]:
    """The map from rows of the landmarks' `kernel` K to K V / sqrt(eigenvalues) (Schölkopf et al. 1998)."""

    def centered(rows: Array) -> Array:
        rows = rows - kernel.mean(0)
        return rows - rows.mean(1, keepdims=True)

    square = centered(kernel)
    if len(kernel) > RECIPE.rank:
        probes = np.random.default_rng(0).choice(np.array([-1, 1], np.int8), (len(kernel), RECIPE.rank))
        square = square @ leading_subspace(square, jnp.asarray(probes).astype(kernel.dtype))
    variances, axes = principal_axes(square, RECIPE.rank)
    squares = len(kernel) * variances  # Of the kernel's eigenvalues.
    gains = jnp.where(squares > 1e-7 * squares[0], jnp.maximum(squares, 1e-12) ** -0.75, 0)
    projection = square @ (axes * gains)
    return lambda rows: centered(rows) @ projection
