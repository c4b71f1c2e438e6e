"""Step 2: a graph of the sequences that are alike, by DTW."""

import math
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from ssl_seq.auto.dtw import dtw_between, dtw_distances, in_blocks
from ssl_seq.auto.graph import Graph
from ssl_seq.auto.recipe import RECIPE

Distances = Float[Array, "B M"]  # From some sequences to the landmarks.


@jax.default_matmul_precision("highest")
def measure(frames: Float[Array, "N T D"], widths: Sequence[int]) -> Graph:
    """The graph of N sequences whose first channels are views of the given `widths`."""
    count = len(frames)
    order = np.random.default_rng(0).permutation(count)  # The pool may be sorted by class.
    landmarks, others = np.split(order, [count if count <= RECIPE.all_pairs else RECIPE.landmarks])

    def views(rows: Array | np.ndarray) -> list[Array]:
        return jnp.split(frames[rows], np.cumsum(widths), axis=2)[: len(widths)]

    marked = views(landmarks)
    among = [dtw_distances(view) for view in marked]
    scales = [_local_scale(distances, are_landmarks=True) for distances in among]

    def place(rows: Array) -> Graph:
        distances = [dtw_between(*pair) for pair in zip(views(rows), marked, strict=True)]
        return _edges(distances, scales, are_landmarks=False)

    found = _edges(among, scales, are_landmarks=True)
    if len(others):  # A block at a time, so that no distances are kept.
        placed = lax.map(place, in_blocks(jnp.asarray(others)))
        found = jax.tree.map(lambda a, b: jnp.concatenate([a, lax.collapse(b, 0, 2)]), found, placed)
    neighbors, weights = jax.tree.map(lambda x: x[np.argsort(order)], found)
    return Graph(jnp.asarray(order)[neighbors], weights / (weights.sum(1, keepdims=True) + 1e-12))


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
