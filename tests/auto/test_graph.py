"""Graphs against dense algebra and scikit-learn."""

import jax
import numpy as np
from scipy.linalg import eigh
from sklearn.neighbors import NearestNeighbors

from ssl_seq.auto.discriminant import discriminant
from ssl_seq.auto.geometry import measure
from ssl_seq.auto.graph import Graph
from ssl_seq.auto.recipe import RECIPE

RANDOM = np.random.default_rng(0)
POINTS = (RANDOM.normal(size=(30, 3)) + 2 * np.eye(3)[np.arange(30) % 3]).astype(np.float32)
DISTANCES = np.linalg.norm(POINTS[:, None] - POINTS, axis=-1)  # DTW of single frames, up to a factor.


def dense(graph):
    matrix = np.zeros((len(graph.weights),) * 2)
    np.add.at(matrix, (np.arange(len(matrix))[:, None], np.asarray(graph.neighbors)), np.asarray(graph.weights))
    return matrix


def test_products_equal_those_of_the_dense_matrix():
    random = np.random.default_rng(1)
    graph = jax.device_put(Graph(random.integers(9, size=(9, 4)), random.random((9, 4))))
    matrix, values, rows = dense(graph), random.normal(size=(9, 2)).astype(np.float32), np.array([7, 2])
    np.testing.assert_allclose(graph.gather(values), matrix @ values, atol=1e-5)
    np.testing.assert_allclose(graph.scatter(rows, values[:2]), matrix[rows].T @ values[:2], atol=1e-5)


def test_edges_join_the_nearest_neighbours_under_local_scaling():
    def nearest(distances):
        return NearestNeighbors(n_neighbors=RECIPE.neighbors, metric="precomputed").fit(distances).kneighbors()

    scale = nearest(DISTANCES)[0].mean(1) ** -0.5
    expected = np.zeros((30, 30))
    ranks = np.arange(1.0, RECIPE.neighbors + 1)
    np.put_along_axis(expected, nearest(DISTANCES * np.outer(scale, scale))[1], ranks**-RECIPE.neighbor_decay, 1)
    expected += expected.T
    weakest = np.sort(expected)[:, -RECIPE.edges, None]
    found = dense(jax.jit(measure, static_argnums=1)(POINTS[:, None], (3,)))
    np.testing.assert_allclose(found.sum(1), 1, atol=1e-6)
    found *= expected.max(1, keepdims=True) / found.max(1, keepdims=True)
    np.testing.assert_allclose(found * (expected > weakest), expected * (expected > weakest), atol=1e-5)


def test_smoothing_reaches_the_solution_of_its_linear_system():
    graph = jax.jit(measure, static_argnums=1)(POINTS[:, None], (3,))
    is_fixed = np.arange(30) < 4
    shares = 0.8 * ~is_fixed[:, None]
    expected = np.linalg.solve(np.eye(30) - shares * dense(graph), (1 - shares) * POINTS)
    np.testing.assert_allclose(graph.smooth(POINTS, 0.8, 100, is_fixed), expected, atol=1e-4)


def test_the_discriminant_solves_the_generalised_eigenproblem():
    labels = np.arange(30) % 3
    axes, spreads = discriminant(POINTS[:, None], np.eye(3, dtype=np.float32)[labels], 1, 2, 0.3)
    means = np.array([POINTS[labels == c].mean(0) for c in range(3)])
    doubt = 15 / (15 + 30)
    within = (1 - doubt) * np.cov((POINTS - means[labels]).T, bias=True) + (0.3 + doubt) * np.eye(3)
    values, vectors = eigh(np.cov(means.T, bias=True), within)
    np.testing.assert_allclose(spreads, values[:0:-1], rtol=1e-3)
    np.testing.assert_allclose(np.abs(axes), np.abs(vectors[:, :0:-1]), atol=2e-3)
