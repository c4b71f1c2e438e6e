"""Graphs and embeddings against dense algebra and scikit-learn."""

import jax
import numpy as np
from scipy.linalg import eigh
from sklearn.decomposition import KernelPCA
from sklearn.neighbors import NearestNeighbors
from sklearn.semi_supervised import LabelSpreading

import ssl_seq
from ssl_seq.auto.discriminant import discriminant
from ssl_seq.auto.geometry import measure
from ssl_seq.auto.graph import Graph, spread_labels
from ssl_seq.auto.recipe import RECIPE

RANDOM = np.random.default_rng(0)
POINTS = (RANDOM.normal(size=(30, 3)) + 2 * np.eye(3)[np.arange(30) % 3]).astype(np.float32)
DISTANCES = np.linalg.norm(POINTS[:, None] - POINTS, axis=-1)  # DTW of single frames, up to a factor.


def dense(graph):
    matrix = np.zeros((len(graph.weights),) * 2)
    np.add.at(matrix, (np.arange(len(matrix))[:, None], np.asarray(graph.neighbors)), np.asarray(graph.weights))
    return matrix


def geometry():
    return jax.jit(measure, static_argnums=1)(POINTS[:, None], (3,))


def test_products_and_normalisations_equal_those_of_the_dense_matrix():
    random = np.random.default_rng(1)
    graph = jax.device_put(Graph(random.integers(9, size=(9, 4)), random.random((9, 4))))
    matrix, values, rows = dense(graph), random.normal(size=(9, 2)).astype(np.float32), np.array([7, 2])
    degrees = matrix.sum(1)
    np.testing.assert_allclose(graph.gather(values), matrix @ values, atol=1e-5)
    np.testing.assert_allclose(graph.scatter(rows, values[:2]), matrix[rows].T @ values[:2], atol=1e-5)
    np.testing.assert_allclose(dense(graph.averaging()), matrix / degrees[:, None], atol=1e-6)
    np.testing.assert_allclose(dense(graph.symmetric()), matrix / np.sqrt(np.outer(degrees, degrees)), atol=1e-6)


def test_edges_join_the_nearest_neighbours_under_local_scaling():
    def nearest(distances):
        return NearestNeighbors(n_neighbors=RECIPE.neighbors, metric="precomputed").fit(distances).kneighbors()

    scale = nearest(DISTANCES)[0].mean(1) ** -0.5
    expected = np.zeros((30, 30))
    ranks = np.arange(1.0, RECIPE.neighbors + 1)
    np.put_along_axis(expected, nearest(DISTANCES * np.outer(scale, scale))[1], ranks**-RECIPE.neighbor_decay, 1)
    np.testing.assert_allclose(dense(geometry().graph), (expected + expected.T) / 2, atol=1e-6)


def test_the_embedding_is_kernel_pca():
    expected = KernelPCA(kernel="precomputed").fit_transform(np.exp(-DISTANCES / DISTANCES.mean()))
    expected /= np.sqrt(np.square(expected).sum(1).mean())
    embedding = np.asarray(geometry().embedding)
    np.testing.assert_allclose(embedding @ embedding.T, expected @ expected.T, atol=5e-3)


def test_label_spreading_equals_scikit_learn(monkeypatch):
    monkeypatch.setattr("ssl_seq.auto.graph.RECIPE", RECIPE._replace(spread_push=0.0, spread_steps=300))
    graph, labels = geometry().graph, np.where(np.arange(30) < 6, np.arange(30) % 3, -1)
    task = ssl_seq.make_task(ssl_seq.from_padded(POINTS[:, None]), np.arange(6), labels[:6], 3, jax.random.key(0))
    expected = LabelSpreading(lambda *_: dense(graph), alpha=1 - RECIPE.spread_restart, max_iter=1000, tol=1e-9)
    found = np.exp(spread_labels(task, graph, task.labeled.weights)) - 1e-3
    np.testing.assert_allclose(found, expected.fit(POINTS, labels).label_distributions_, atol=1e-4)


def test_the_discriminant_solves_the_generalised_eigenproblem():
    labels = np.arange(30) % 3
    axes, spreads = discriminant(POINTS[:, None], np.eye(3, dtype=np.float32)[labels], 1, 2, 0.3)
    means = np.array([POINTS[labels == c].mean(0) for c in range(3)])
    doubt = 15 / (15 + 30)
    within = (1 - doubt) * np.cov((POINTS - means[labels]).T, bias=True) + (0.3 + doubt) * np.eye(3)
    values, vectors = eigh(np.cov(means.T, bias=True), within)
    np.testing.assert_allclose(spreads, values[:0:-1], rtol=1e-3)
    np.testing.assert_allclose(np.abs(axes), np.abs(vectors[:, :0:-1]), atol=2e-3)
