import jax
import jax.numpy as jnp
import numpy as np
import pytest

import ssl_seq
from ssl_seq.core.gaussians import COVARIANCE_KINDS
from ssl_seq.methods.pool import sequence_weights
from ssl_seq.training.em import blur
from tests.support import assert_trees_close, strokes


def task_of(seed, labeled=6, **options):
    sequences, labels = strokes(seed, noise=1.0)
    return ssl_seq.make_task(
        ssl_seq.pack(sequences), np.arange(labeled), labels[:labeled], 3, jax.random.key(0), **options
    )


@pytest.mark.parametrize(
    ("kind", "topology"), [*((kind, "left_right") for kind in COVARIANCE_KINDS), ("full", "ergodic")]
)
def test_mixture_em_never_lowers_its_objective(float64, kind, topology):
    options = {"states": (3, 4, 2), "covariance": kind, "topology": topology, "skips": 1, "em_steps": 0}
    method = ssl_seq.make_method("ssl_hmm", strategy="all_classes", unlabeled_weight=0.6, **options)

    @jax.jit
    def objectives(task):
        def step(state, _):
            scores = task.constrain(ssl_seq.class_scores(blur(state.hcrf, state.prior.floor), task.pool))
            likelihood = (sequence_weights(task, 0.6) * jax.nn.logsumexp(scores, 1)).sum()
            after = method.step(task, state)
            return after, (likelihood + ssl_seq.log_prior(state.hmm, state.prior), after.objective)

        return jax.lax.scan(step, ssl_seq.fit(method, task)._replace(objective=0.0), length=25)[1]

    for seed in range(3):
        expected, reported = objectives(task_of(seed))
        np.testing.assert_allclose(reported, expected)
        gains = np.diff(expected)
        assert gains.min() > -1e-5
        assert gains.sum() > 1


def test_a_weight_of_two_is_a_repeated_sequence():
    sequences, labels = strokes(0, 2)
    method, key = ssl_seq.make_method("hmm", states=3), jax.random.key(0)
    weighted = ssl_seq.make_task(ssl_seq.pack(sequences), np.arange(6), labels, 3, key, weights=[2, 1, 1, 1, 1, 0])
    rows = [0, 0, 1, 2, 3, 4]
    repeated = ssl_seq.make_task(ssl_seq.pack([sequences[n] for n in rows]), np.arange(6), labels[rows], 3, key)
    assert_trees_close(ssl_seq.fit(method, weighted).hmm, ssl_seq.fit(method, repeated).hmm)


@pytest.mark.parametrize("prior_frames", [0.0, 1.0])
def test_unvisited_states_are_finite_and_forbidden_moves_stay_forbidden(prior_frames):
    pool = ssl_seq.pack([np.array([[n, 0.0, n]]) for n in range(3)])
    task = ssl_seq.make_task(pool, np.arange(3), np.arange(3), 3, jax.random.key(0))
    method = ssl_seq.make_method("hmm", states=(5, 3, 5), prior_frames=prior_frames)
    state = ssl_seq.fit(method, task)
    assert all(jnp.isfinite(x).all() for x in jax.tree.leaves(state))
    np.testing.assert_array_equal(
        state.hmm.chain.transitions < -1e29, ssl_seq.left_right((5, 3, 5)).transitions < -1e29
    )
    np.testing.assert_array_equal(ssl_seq.class_scores(state.hcrf, pool).argmax(1), [0, 1, 2])
