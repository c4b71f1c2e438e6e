import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ssl_seq
from ssl_seq.methods.pool import assign, sequence_weights
from ssl_seq.training.folds import rank_within
from ssl_seq.training.task import draw_rows


@pytest.mark.parametrize(
    ("strategy", "expected"),
    [
        ("all_classes", [[1.9, 0.1], [0.4, 0.6]]),
        ("max_prob", [[1.9, 0], [0, 0.6]]),
        ("weight_one", [[2, 0], [0, 1]]),
        ("select_prob", [[2, 0], [0, 0]]),
    ],
)
def test_strategies(strategy, expected):
    weights, classes = assign(jnp.log(jnp.array([[0.95, 0.05], [0.4, 0.6]])), jnp.array([2.0, 1.0]), strategy, 0.9)
    np.testing.assert_allclose(weights if classes is None else weights[:, None] * np.eye(2)[classes], expected, 1e-5)


@pytest.mark.parametrize(
    ("share", "labeled", "unlabeled"), [(0, 1, 0), (0.5, 1, 0.25), (0.8, 1, 1), (1, 0, 1), (None, 1, 1)]
)
def test_the_unlabeled_weight_is_that_of_equation_1(share, labeled, unlabeled):
    task = ssl_seq.make_task(ssl_seq.from_padded(np.zeros((10, 1, 1))), [0, 1], [0, 1], 2, jax.random.key(0))
    np.testing.assert_allclose(sequence_weights(task, share), [labeled] * 2 + [unlabeled] * 8, 1e-6)


@given(st.lists(st.integers(-1, 2), min_size=8, max_size=8), st.permutations(range(8)))
def test_rank_within_counts_the_better_members_of_a_group(groups, scores):
    groups, scores = np.array(groups), np.array(scores)
    expected = ((groups == groups[:, None]) & (scores > scores[:, None])).sum(1)
    np.testing.assert_array_equal(jax.jit(rank_within)(groups, scores), expected)


def test_minibatches_are_distinct_and_even():
    rows = np.asarray(jax.vmap(lambda key: draw_rows(key, 11, 4)[0])(jax.random.split(jax.random.key(0), 5000)))
    assert (np.diff(np.sort(rows)) > 0).all()
    np.testing.assert_allclose(np.bincount(rows.ravel()) / 5000, 4 / 11, atol=0.03)
