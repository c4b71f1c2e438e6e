"""Methods and views that are defined outside the package."""

import pickle
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from sklearn.base import clone

import ssl_seq
from ssl_seq import tagging
from ssl_seq.estimators import SequenceClassifier, SequenceTagger
from ssl_seq.features.sampling import sampled
from ssl_seq.methods.ssl_hmm import SslHmm
from ssl_seq.tagging.methods.crf import CrfOptions, fit_crf
from tests.support import few_labels, strokes
from tests.tagging_support import corpus

X, TRUTH = strokes(0)
Y = few_labels(TRUTH)
TEST, TEST_TRUTH = strokes(1)


@ssl_seq.config
class FixedFrequencies(SslHmm):
    """The example in the docs of release 0.1.0."""

    def step(self, task, state):
        hmm = super().step(task, state).hmm._replace(log_class_prior=state.hmm.log_class_prior)
        return state._replace(hmm=hmm, hcrf=ssl_seq.to_hcrf(hmm))


class FirstFrames(NamedTuple):
    means: jax.Array

    def __call__(self, batch):
        return -jnp.square(batch.frames[batch.starts + 1][:, None] - self.means).sum(-1)


@ssl_seq.config
class NearestMean(ssl_seq.Method):
    """It has no HMM, no objective and no start."""

    def init(self, task, start):
        sequences, labels, weights = task.labeled
        members = jax.nn.one_hot(labels, task.class_count).T * weights
        return FirstFrames(members @ sequences.frames[sequences.starts + 1] / members.sum(1, keepdims=True))

    def models(self, state):
        return {"hcrf": state}


def test_a_subclass_works_in_sweeps_and_estimators_and_its_model_loads_without_it(tmp_path):
    problem = ssl_seq.make_classification(ssl_seq.pack(X), TRUTH, ssl_seq.pack(TEST), TEST_TRUTH)
    methods, subsets = {"fixed": FixedFrequencies(states=3)}, ssl_seq.draw_subsets(TRUTH, 2, 2)
    assert ssl_seq.sweep(methods, problem, subsets, jax.random.key(0))["fixed", "hmm"].min() > 0.8
    skewed = [*Y[:7], *[None] * 53]
    skewed[6] = 0
    model = clone(SequenceClassifier(FixedFrequencies(states=5), states=3)).fit(X, skewed)
    np.testing.assert_allclose(np.exp(model.model_.hmm.log_class_prior), [0.4, 0.3, 0.3], atol=1e-5)
    assert model.model_.hmm.means.shape == (3, 3, 2)
    assert set(model.history_.stage) == {"SupervisedHmm"}  # Its own steps drop their objective.
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(SequenceClassifier.load(tmp_path / "model").predict(TEST), model.predict(TEST))


def test_a_method_with_a_scorer_of_its_own_predicts_and_says_what_it_cannot_do(tmp_path):
    (sequences, labels), (test, truth) = strokes(0, noise=0.1), strokes(1, noise=0.1)
    model = SequenceClassifier(NearestMean()).fit(sequences, few_labels(labels))
    assert model.score(test, truth) > 0.95
    assert model.predict_proba(test).max(1).mean() > 0.8
    assert model.history_.empty
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(test), model.predict(test))
    for call, message in (model.novelty, "needs an HMM"), (model.align, "no states"):
        with pytest.raises(ValueError, match=message):
            call(test)
    with pytest.raises(ValueError, match="Use pickle"):
        model.save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_a_tagger_of_ones_own_fits_saves_and_loads(tmp_path):
    @ssl_seq.config
    class Mine(CrfOptions, tagging.TaggingMethod):
        def init(self, task, start):
            return fit_crf(self, task)

    SequenceTagger(Mine()).fit(*corpus()).save(tmp_path / "model")
    assert SequenceTagger.load(tmp_path / "model").score(*corpus(seed=1)) > 0.97


class Undecorated(SslHmm):
    pass


def constant_view(name, apply):
    return ssl_seq.View(name, lambda pool, key: None, lambda _, batch: apply(batch))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": Undecorated()}, "decorated with @ssl_seq.config"),
        ({"method": FixedFrequencies}, "pass a Method's instance"),
        ({"method": tagging.make_tagger("crf")}, "another kind of data"),
        ({"method": FixedFrequencies(), "rounds": 2}, "'rounds' is not an option of FixedFrequencies"),
        ({"features": "none"}, "needs a view"),
        ({"features": ["shape", "colour"]}, "Unknown features 'colour'"),
        ({"features": ["streams", "shape"]}, "listed twice"),
        ({"features": constant_view("shape", lambda batch: batch.samples)}, "another's name"),
        ({"features": constant_view("flat", lambda batch: batch.lengths)}, "'flat' must give"),
        ({"features": constant_view("logs", lambda batch: jnp.log(batch.samples))}, "'logs' gives values that are not"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        SequenceClassifier(**options).fit(X, Y)


def fit_scale(pool, key):
    return np.asarray(pool.samples).std()


def apply_first(scale, batch):
    return batch.samples[..., :1] / scale


def apply_second(scale, batch):
    return batch.samples[..., 1].mean(1, keepdims=True) / scale


def test_auto_learns_from_a_view_what_its_others_cannot_see(tmp_path):
    def noise(seed):
        """Only the second channel knows the class."""
        labels, values = np.arange(60) % 2, np.random.default_rng(seed).normal(size=(60, 10, 2))
        return values + labels[:, None, None] * np.array([0, 3]), labels

    (sequences, labels), test = noise(0), noise(1)
    first = ssl_seq.View("first", fit_scale, apply_first)
    second = ssl_seq.View("second", fit_scale, apply_second)
    model = SequenceClassifier(states=2, features=[first, second]).fit(sequences, few_labels(labels))
    without = SequenceClassifier("hmm", 2, features=first).fit(sequences, labels)
    assert model.score(*test) > 0.95 > 0.75 > without.score(*test)
    model.save(tmp_path / "model")
    with pytest.raises(ValueError, match="needs the code of the view 'first'"):
        SequenceClassifier.load(tmp_path / "model")
    for copy in SequenceClassifier.load(tmp_path / "model", [first, second]), pickle.loads(pickle.dumps(model)):
        np.testing.assert_array_equal(copy.predict_proba(test[0]), model.predict_proba(test[0]))
        assert tuple(copy.features) == (first, second)


@pytest.mark.parametrize("length", [1, 5, 12, 36])
def test_a_view_of_any_length_is_brought_to_the_others(length):
    ramp = constant_view(
        "ramp", lambda batch: jnp.tile((jnp.arange(length)[:, None] + 0.5) / length, (batch.count, 1, 1))
    )
    batch = sampled(ssl_seq.pack(X), np.eye(12), None)
    np.testing.assert_allclose(
        ramp.frames(None, batch)[0, :, 0], (np.arange(12) + 0.5) / 12, atol=0.51 / min(length, 12)
    )


def test_a_subclass_streams_only_if_its_step_reads_the_blocks():
    @ssl_seq.config
    class Idle(SslHmm):
        def step(self, task, state):
            return state

    streamed = SequenceClassifier(FixedFrequencies(states=3)).fit(X, Y, unlabeled=TEST)
    in_memory = SequenceClassifier(FixedFrequencies(states=3)).fit(X, Y)
    assert np.abs(streamed.model_.hmm.means - in_memory.model_.hmm.means).max() > 0.01
    with pytest.raises(ValueError, match="Idle cannot stream"):
        SequenceClassifier(Idle(states=3)).fit(X, Y, unlabeled=TEST)
