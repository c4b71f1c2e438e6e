import jax
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.utils.class_weight import compute_sample_weight

from ssl_seq.training.ridge import balanced, fit_ridge

fit = jax.jit(fit_ridge)


@given(st.integers(0, 1000), st.floats(1e-3, 10))
def test_ridge_equals_scikit_learn_in_each_column(seed, penalty):
    random = np.random.default_rng(seed)
    features, targets = random.normal(1, size=(50, 6)) * np.logspace(-1, 1, 6), random.normal(size=(50, 2))
    weights = random.random((50, 2)) * (random.random((50, 2)) < 0.7)
    found = fit(features, targets, weights, penalty, 20)(features)
    for n in range(2):
        expected = Ridge(penalty * weights[:, n].sum()).fit(features, targets[:, n], weights[:, n])
        np.testing.assert_allclose(found[:, n], expected.predict(features), atol=2e-4)


def test_balanced_weights_are_scikit_learns():
    labels = np.array([0, 0, 0, 1, 2, 2])
    _, weights = balanced(labels, np.ones(6, np.float32), 3)
    np.testing.assert_allclose(weights, compute_sample_weight("balanced", labels) / 2, rtol=1e-6)
