"""What every method of the classifier promises. Data keeps one shape where it can, to share compiled programs."""

import jax
import numpy as np
import pytest

import ssl_seq
from ssl_seq.estimators import SequenceClassifier
from ssl_seq.training.options import option_names
from tests.support import assert_repeats, few_labels, largest_difference, strokes

X, TRUTH = strokes(0)
Y = few_labels(TRUTH)
TEST, TEST_TRUTH = strokes(1)
SUPERVISED = ("hmm", "hcrf")
LABELS_ALONE = np.where(np.arange(60) < 6, 1, 1e-20)  # With weights of 0, the standardiser would change too.

pytestmark = pytest.mark.parametrize(
    "name", [pytest.param(x, marks=pytest.mark.xdist_group(x)) for x in ssl_seq.METHODS]
)


def fitted(name, sequences=X, labels=Y, weights=None, **options):
    # A number instead of None, so that other values of it share the program.
    usual = {"unlabeled_weight": 0.9} if "unlabeled_weight" in option_names(ssl_seq.METHODS[name]) else {}
    return SequenceClassifier(name, 3, **usual | options).fit(sequences, labels, weights)


def test_learns_and_repeats(name):
    model = fitted(name)
    assert model.score(TEST, TEST_TRUTH) > 0.8
    assert np.mean(model.transduction_ == TRUTH) > 0.8
    again = fitted(name)
    assert np.mean(again.predict(TEST) == model.predict(TEST)) > 0.95
    if name != "auto" or jax.default_backend() == "cpu":  # Elsewhere, rounding can move a sequence to another chain.
        assert_repeats(model.model_.scorer, again.model_.scorer)


def test_reports_its_objective_at_every_step(name):
    history = fitted(name).history_
    steps = {"auto": 20 + 1, "hmm": 4, "ssl_hmm": 4}.get(name, getattr(ssl_seq.METHODS[name], "rounds", 10))
    assert history.step.tolist() == list(range(steps))
    assert np.isfinite(history.objective).all() and history.objective.nunique() > 1
    assert history.stage[0] == ssl_seq.METHODS[name].__name__
    if name.endswith(("hmm", "hcrf")):
        assert history.objective.iloc[-1] > history.objective[0]


def test_unlabeled_sequences_change_it_unless_it_is_supervised(name):
    change = largest_difference(fitted(name).model_.scorer, fitted(name, weights=LABELS_ALONE).model_.scorer)
    assert change < 1e-3 if name in SUPERVISED else change > 0.01


def test_no_unlabeled_weight_is_supervised_training(name):
    if name in ("auto", *SUPERVISED):
        pytest.skip("it has no such option")
    model = fitted(name, unlabeled_weight=0.0)
    if name in ("hybrid", "tradeoff"):  # Their supervised forms are methods of their own, which no pool changes.
        twin = fitted(name, [*X[:6], *(x[::-1] for x in X[6:])], unlabeled_weight=0.0)
    else:
        twin = fitted("hmm" if name == "ssl_hmm" else "hcrf")
    np.testing.assert_allclose(model.predict_proba(TEST), twin.predict_proba(TEST), atol=1e-3)


def test_units_offsets_outliers_and_gaps_do_not_matter(name):
    expected = fitted(name).predict(TEST)
    for change in (lambda x: x + 1e9, lambda x: x * 1e-4, lambda x: x * 1e6):
        assert (fitted(name, list(map(change, X))).predict(list(map(change, TEST))) == expected).all()
    wild = [x.copy() for x in X]
    wild[10][-1], wild[3][2, 0], wild[20][:, 1] = 1e6, np.nan, np.nan
    model = fitted(name, wild)
    assert np.isfinite(model.predict_proba(wild)).all()
    assert np.mean(model.predict(TEST) == expected) > 0.93


def test_one_frame_one_label_a_constant_channel_and_no_pool(name):
    model = fitted(name, [np.array([[level, 7.0]]) for level in (0, 5, 10)], ["a", "b", "c"])
    assert all(np.isfinite(x).all() for x in jax.tree.leaves((model.model_.scorer, model.model_.hmm)))
    assert len(model.history_) and np.isfinite(model.history_.objective).all()
    assert model.predict([np.array([[level, 7.0]]) for level in (9.8, 0.2, 5.1)]).tolist() == ["c", "a", "b"]


def test_a_vmapped_sweep_equals_a_loop_of_single_fits(name, request):
    method = ssl_seq.make_method(name, **fitted(name).model_.options)
    if name == "auto":  # In single precision, rounding can move a sequence to another chain.
        request.getfixturevalue("float64")
    noisy, truth = strokes(2, 40, noise=1.5)
    pool, test, key = ssl_seq.pack(X), ssl_seq.pack(noisy), jax.random.key(3)
    subsets = ssl_seq.draw_subsets(TRUTH, 2, runs=3)
    results = ssl_seq.sweep({name: method}, ssl_seq.make_classification(pool, TRUTH, test, truth), subsets, key)
    features, pool, shared = method.preparation(pool, key)
    for run, rows in enumerate(subsets):
        task = ssl_seq.make_task(pool, rows, TRUTH[rows], 3, jax.random.fold_in(key, run), shared=shared)
        for model, scorer in method.models(ssl_seq.fit(method, task)).items():
            accuracy = np.mean(score(scorer, features(test)).argmax(1) == truth)
            assert results[name, model][run, -1] == pytest.approx(float(accuracy), abs=1e-6)


score = jax.jit(lambda scorer, batch: scorer(batch))
