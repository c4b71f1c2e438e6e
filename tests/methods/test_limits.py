"""Each method of the paper at the ends of its own options."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import ssl_seq
from ssl_seq.training.losses import cross_entropy, entropy
from tests.support import assert_trees_close, largest_difference, strokes

X, TRUTH = strokes(0, noise=1.2)
TEST, TEST_TRUTH = strokes(1, noise=1.2)
logits = jax.jit(ssl_seq.frame_logits)


def fit(name, sequences=X, **options):
    task = ssl_seq.make_task(ssl_seq.pack(sequences), np.arange(6), TRUTH[:6], 3, jax.random.key(0))
    return ssl_seq.fit(ssl_seq.make_method(name, states=3, **options), task)


def training_loss(weights):
    return float(cross_entropy(logits(weights, ssl_seq.pack(X)), TRUTH)[:6].mean())


@pytest.mark.parametrize("solver", ["adam", "sgd", "lbfgs"])
def test_the_hcrf_moves_and_its_held_out_loss_falls(solver):
    state, test = fit("hcrf", solver=solver), ssl_seq.pack(TEST)
    before, after = (
        cross_entropy(logits(x, test), TEST_TRUTH).mean() for x in (ssl_seq.to_hcrf(state.hmm), state.hcrf)
    )
    assert after < 0.95 * before


def test_a_strong_anchor_holds_the_hcrf_at_the_hmm():
    state = fit("hcrf", solver="lbfgs", anchor_strength=1e6)
    assert_trees_close(state.hcrf, ssl_seq.to_hcrf(state.hmm), 1e-3)


@pytest.mark.parametrize("strategy", ["all_classes", "max_prob", "weight_one", "select_prob"])
def test_every_strategy_learns_from_the_pool(strategy):
    def accuracy(name, **options):
        (sequences, _), (test, _) = strokes(0, noise=0.8), strokes(1, noise=0.8)
        weights = ssl_seq.to_hcrf(fit(name, sequences, **options).hmm)
        return np.mean(logits(weights, ssl_seq.pack(test)).argmax(1) == TEST_TRUTH)

    for name in "ssl_hmm", "iha":
        assert accuracy(name, strategy=strategy) > accuracy("hmm")


def test_iha_stops_once_its_pseudo_labels_settle():
    # Every label counts as changed in the first round, so any share short of one lets exactly two run.
    assert_trees_close(fit("iha", settle=0.99).hmm, fit("iha", rounds=2).hmm)
    assert np.isnan(fit("iha", settle=0.99).objective).tolist() == [False] * 2 + [True] * 3
    assert largest_difference(fit("iha", rounds=2).hmm, fit("iha").hmm) > 1e-3


def test_entropy_and_information_weights_move_what_they_name():
    def measures(state):
        pool = logits(state.hcrf, ssl_seq.pack(X))[6:]
        return entropy(pool).mean(), entropy(jnp.log(jax.nn.softmax(pool).mean(0))) - entropy(pool).mean()

    plain = fit("ssl_hcrf")
    assert_trees_close(fit("entropy_hcrf", entropy_weight=0.0).hcrf, plain.hcrf, 1e-3)
    assert measures(fit("entropy_hcrf", entropy_weight=1.0))[0] < measures(plain)[0]
    less, more = (measures(fit("mutual_information_hcrf", information_weight=x))[1] for x in (-1.0, 1.0))
    assert less < measures(plain)[1] < more


@pytest.mark.parametrize(
    ("name", "generative", "discriminative"),
    [
        ("hybrid", {"coupling": np.inf}, {"coupling": 0.0}),
        ("tradeoff", {"discriminative_weight": 0.0}, {"discriminative_weight": 1.0}),
    ],
)
def test_blends_end_in_mixture_em_and_in_discriminative_training(name, generative, discriminative):
    converged = fit("ssl_hmm", strategy="all_classes", em_steps=200)
    options = {"strategy": "all_classes", "em_steps": 6, "solver": "lbfgs", "epochs": 300}
    assert largest_difference(fit("ssl_hmm", strategy="all_classes", em_steps=6).hmm.means, converged.hmm.means) > 0.1
    tight, loose = fit(name, **options, **generative), fit(name, **options, **discriminative)
    np.testing.assert_allclose(tight.hmm.means, converged.hmm.means, atol=0.05)
    assert_trees_close(tight.hcrf, ssl_seq.to_hcrf(tight.hmm), 1e-3)
    assert training_loss(loose.hcrf) < 1e-3 < 0.1 < training_loss(tight.hcrf)


def test_cotraining_hands_over_its_surest_sequences():
    for lessons in fit("cotraining", rounds=2, additions=2).lessons:
        included = np.asarray(lessons.included)
        np.testing.assert_array_equal(np.bincount(lessons.labels[included]), [6, 6, 6])
        assert np.mean(lessons.labels[included] == TRUTH[included]) > 0.85


def test_views_must_split_the_channels():
    with pytest.raises(ValueError, match="some, but not all"):
        fit("two_view_cotraining", first_view=(0, 1))


def test_fitting_works_under_the_callers_jit_vmap_and_grad(float64):
    pool, test = ssl_seq.pack(X), ssl_seq.pack(TEST)

    def held_out_loss(floor, rows):
        task = ssl_seq.make_task(pool, rows, jnp.asarray(TRUTH)[rows], 3, jax.random.key(0))
        state = ssl_seq.fit(ssl_seq.make_method("ssl_hmm", states=2, em_steps=1, variance_floor=floor), task)
        return cross_entropy(ssl_seq.frame_logits(state.hcrf, test), TEST_TRUTH).mean()

    losses = jax.jit(jax.vmap(jax.value_and_grad(held_out_loss), (None, 0)))
    subsets = ssl_seq.draw_subsets(TRUTH, 2, 2)
    (low, _), (_, slope), (high, _) = (losses(0.1 + x, subsets) for x in (-1e-6, 0, 1e-6))
    assert slope.dtype == np.float64
    np.testing.assert_allclose(slope, (high - low) / 2e-6, rtol=1e-4)


def test_with_all_labels_on_letters_the_hcrf_beats_the_hmm(corpora):
    from ssl_seq.datasets import load_dataset
    from ssl_seq.datasets.problems import cut
    from ssl_seq.estimators import SequenceClassifier

    data = cut(load_dataset(corpora / "sequences" / "ocr_letters.npz"), 150, 100)
    models = (SequenceClassifier(name).fit(data.train, data.train.labels) for name in ("hmm", "hcrf"))
    hmm, hcrf = (model.score(data.test, data.test.labels) for model in models)
    assert hcrf > hmm + 0.03
