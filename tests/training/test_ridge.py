import jax
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from ssl_seq.training.ridge import factor_ridge, wide_product

factor = jax.jit(factor_ridge, static_argnums=3)


def problem(seed, count, width):
    random = np.random.default_rng(seed)
    features, targets = random.normal(size=(count, width)).astype(np.float32), random.normal(size=(count, 2))
    unit = np.sqrt(features.var(0).sum())  # The penalty is for features of a mean squared norm of one.
    return features, (targets - targets.mean(0)).astype(np.float32), unit


@given(st.integers(0, 1000), st.floats(0.05, 10), st.sampled_from([(20, 200, 512), (60, 5, 30)]))
def test_scores_equal_scikit_learns_with_all_rows_and_without_each(seed, penalty, sizes):
    *shape, rank = sizes
    features, targets, unit = problem(seed, *shape)
    ridge = factor(features, np.ones(len(features), bool), np.float32(penalty), rank)
    coefficients, peer = ridge.coefficients(targets), Ridge(penalty * unit**2)
    new = np.random.default_rng(seed + 1).normal(size=features.shape).astype(np.float32)
    np.testing.assert_allclose(ridge.linear(coefficients)(new), peer.fit(features, targets).predict(new), atol=0.01)
    left_out = np.asarray(ridge.left_out(coefficients, targets))
    for row in range(5):
        peer.fit(np.delete(features, row, 0), np.delete(targets, row, 0))
        np.testing.assert_allclose(left_out[row], peer.predict(features[row, None])[0], atol=0.01)


def test_padding_changes_nothing():
    features, targets, _ = problem(0, 20, 50)
    plain = factor(features, np.ones(20, bool), np.float32(0.2), 512)
    padded = factor(np.pad(features, [(0, 4), (0, 0)], constant_values=9), np.arange(24) < 20, np.float32(0.2), 512)
    longer = np.pad(targets, [(0, 4), (0, 0)])
    found = padded.left_out(padded.coefficients(longer), longer)[:20]
    np.testing.assert_allclose(found, plain.left_out(plain.coefficients(targets), targets), atol=2e-3)


def test_half_precision_features_are_multiplied_in_full_precision():
    random = np.random.default_rng(0)
    features, matrix = random.normal(size=(4500, 8)).astype(np.float16), random.normal(size=(8, 3)).astype(np.float32)
    np.testing.assert_allclose(jax.jit(wide_product)(features, matrix), features.astype(np.float32) @ matrix, atol=1e-5)
