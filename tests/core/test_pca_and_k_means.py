import jax
import numpy as np
import pytest
from scipy.linalg import subspace_angles
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

from ssl_seq.core.k_means import k_means
from ssl_seq.core.pca import leading_subspace, principal_axes

RANDOM = np.random.default_rng(0)
ROWS = RANDOM.normal(size=(200, 12)) * 0.6 ** np.arange(12) @ np.linalg.qr(RANDOM.normal(size=(12, 12)))[0]
ROWS -= ROWS.mean(0)
WEIGHTS = RANDOM.random(200)

pytestmark = pytest.mark.parametrize("run", [lambda function: function, jax.jit], ids=["numpy", "jax"])


def test_principal_axes_equal_scikit_learn(run):
    variances, axes = run(lambda rows: principal_axes(rows, 4))(ROWS)
    expected = PCA(4).fit(ROWS)
    np.testing.assert_allclose(variances, expected.explained_variance_ * 199 / 200, rtol=1e-4)
    np.testing.assert_allclose(axes, expected.components_.T, atol=1e-4)


def test_the_leading_subspace_holds_the_leading_axes(run):
    probes = np.random.default_rng(1).normal(size=(200, 6))
    rough, close = (run(lambda rows, n=n: leading_subspace(rows, probes, n))(ROWS) for n in (1, 3))
    angles = [subspace_angles(np.asarray(basis), PCA(3).fit(ROWS).components_.T).max() for basis in (rough, close)]
    assert angles[1] < 1e-3 < angles[0] < 0.5


def test_k_means_equals_scikit_learn(run):
    centers, clusters = run(lambda rows, weights: k_means(rows, weights, rows[:5], 40))(ROWS, WEIGHTS)
    expected = KMeans(5, init=ROWS[:5], n_init=1, tol=0).fit(ROWS, sample_weight=WEIGHTS)
    np.testing.assert_allclose(centers, expected.cluster_centers_, atol=1e-5)
    np.testing.assert_array_equal(clusters, expected.labels_)


def test_k_means_within_groups_equals_k_means_of_each_group(run):
    allowed = np.arange(200)[:, None] % 2 == np.arange(6) % 2
    centers, _ = run(lambda rows, weights: k_means(rows, weights, rows[:6], 40, allowed))(ROWS, WEIGHTS)
    for group in range(2):
        expected = KMeans(3, init=ROWS[group:6:2], n_init=1, tol=0).fit(ROWS[group::2], sample_weight=WEIGHTS[group::2])
        np.testing.assert_allclose(centers[group::2], expected.cluster_centers_, atol=1e-5)
