"""How voices are weighed, and what they let `auto` do."""

import jax
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

from ssl_seq.auto.recipe import RECIPE
from ssl_seq.auto.voices import weigh_voices
from ssl_seq.estimators import SequenceClassifier
from tests.support import few_labels, strokes


def test_the_says_solve_their_quadratic_program():
    random = np.random.default_rng(0)
    errors = random.normal(size=200) + np.array([[0.5], [1], [1], [4]]) * random.normal(size=(4, 200))
    products = errors @ errors.T / 200
    products += RECIPE.voice_doubt * np.diag(np.diag(products))
    sums_to_one = {"type": "eq", "fun": lambda says: says.sum() - 1}
    best = minimize(lambda says: says @ products @ says, np.full(4, 0.25), bounds=[(0, 1)] * 4, constraints=sums_to_one)
    np.testing.assert_allclose(jax.jit(weigh_voices)(errors), best.x, atol=0.01)


def test_a_short_event_anywhere_in_a_long_recording_counts():
    def recordings(seed):
        random = np.random.default_rng(seed)
        frames, labels = random.normal(size=(30, 2000)), np.arange(30) % 2
        for row in np.flatnonzero(labels):
            frames[row, random.integers(1997) + np.arange(3)] += 10
        return frames, labels

    frames, labels = recordings(0)
    assert SequenceClassifier(states=3).fit(frames, few_labels(labels)).score(*recordings(1)) > 0.95


@pytest.mark.parametrize("rare_labels", [3, 6])
def test_a_rare_class_stays_rare_however_many_labels_it_has(rare_labels):
    def waves(seed):
        random, labels = np.random.default_rng(seed), (np.arange(400) % 50 == 0).astype(int)
        turns = (2 + labels[:, None, None]) * np.linspace(0, 1, 24)[:, None] + random.random((400, 1, 2))
        return np.sin(2 * np.pi * turns) + 0.3 * random.normal(size=turns.shape), labels

    (frames, labels), (test, truth) = waves(0), waves(1)
    is_shown = np.isin(np.arange(400), [1, 2, 3, *range(0, 50 * rare_labels, 50)])
    predicted = SequenceClassifier(states=3).fit(frames, np.where(is_shown, labels, -1)).predict(test)
    assert predicted[truth == 1].mean() > 0.8
    assert predicted[truth == 0].mean() < 0.02


def embeddings(labels, seed, strength):
    """In odd units, far from zero."""
    values = np.random.default_rng(seed).normal(size=(len(labels), 24)) + strength * np.eye(3)[labels].repeat(8, 1)
    return 1e9 + values * np.logspace(-2, 3, 24)


def test_own_vectors_help_where_they_know_the_class(tmp_path):
    (sequences, labels), (test, truth) = strokes(0, noise=20), strokes(1, noise=20)
    model = SequenceClassifier(states=3).fit(sequences, few_labels(labels, 15), vectors=embeddings(labels, 0, 2))
    vectors = embeddings(truth, 1, 2)
    assert model.score(test, truth, vectors=vectors) > 0.9
    assert SequenceClassifier(states=3).fit(sequences, few_labels(labels, 15)).score(test, truth) < 0.6
    model.save(tmp_path / "model")
    loaded = SequenceClassifier.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_proba(test, vectors), model.predict_proba(test, vectors))
    assert len(model.novelty(test)) == len(model.align(test, vectors)) == 60
    for given, message in (None, "needs them too"), (vectors[:, :5], "of 24 numbers, not 5"):
        with pytest.raises(ValueError, match=message):
            model.predict(test, given)

    names = [f"s{row}" for row in range(60)]
    shuffled = pd.DataFrame(vectors, names).sample(frac=1, random_state=0)
    np.testing.assert_array_equal(model.predict(pd.Series(test, names), shuffled), model.predict(test, vectors))


def test_own_vectors_of_noise_cost_nothing():
    (sequences, labels), (test, truth) = strokes(0), strokes(1)
    plain = SequenceClassifier(states=3).fit(sequences, few_labels(labels))
    noisy = SequenceClassifier(states=3).fit(sequences, few_labels(labels), vectors=embeddings(labels, 0, 0))
    assert noisy.score(test, truth, vectors=embeddings(truth, 1, 0)) >= plain.score(test, truth) > 0.9
    with pytest.raises(ValueError, match="fitted without vectors"):
        plain.predict(test, embeddings(truth, 1, 0))


@pytest.mark.parametrize(
    ("method", "vectors", "message"),
    [
        ("hmm", np.zeros((60, 2)), "cannot use vectors"),
        ("auto", np.zeros((59, 2)), r"shape \[60, width\], a row for each sequence, not \[59, 2\]"),
        ("auto", [["a"]] * 60, "must be numbers"),
        ("auto", np.where(np.arange(60) == 7, np.nan, 1), "sequence 7 has NaN"),
    ],
)
def test_wrong_vectors_are_named(method, vectors, message):
    with pytest.raises(ValueError, match=message):
        SequenceClassifier(method).fit(*strokes(0), vectors=vectors)


def test_a_class_that_no_unlabeled_sequence_may_have_is_not_forced_on_any():
    sequences, labels = strokes(0)
    given = [*labels[:6], *[{0, 1}] * 54]
    model = SequenceClassifier(states=3).fit(sequences, given)
    assert np.isfinite(model.history_.objective).all() and np.isfinite(model.predict_proba(sequences)).all()
    assert set(model.transduction_[6:]) == {0, 1}
