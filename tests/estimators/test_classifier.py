import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from ssl_seq.estimators import SequenceClassifier
from ssl_seq.metrics.classes import calibration_error
from ssl_seq.predictor import classifier
from tests.support import few_labels, strokes

X, TRUTH = strokes(0)
Y = few_labels(TRUTH)
TEST, TEST_TRUTH = strokes(1)


def hmm(**options):
    return SequenceClassifier("hmm", 3, **options)


@pytest.fixture(scope="module", params=["hmm", "auto", "cascade"])
def model(request):
    return SequenceClassifier(request.param, 3).fit(X, Y)


def changed(row, value):
    return [*X[:row], value, *X[row + 1 :]]


@pytest.mark.parametrize(
    ("sequences", "labels", "options", "message"),
    [
        (changed(4, np.zeros((0, 2))), Y, {}, "sequence 4 is empty"),
        (changed(4, np.zeros((5, 3))), Y, {}, "sequence 4 has 3 channels"),
        (changed(4, np.array([[0, np.inf]])), Y, {}, "sequence 4 has an infinite value in channel 1"),
        (X, [None] * 60, {}, "no labels"),
        (X, ["a"] + [None] * 59, {}, "Only one class, 'a'"),
        (X, np.where(TRUTH == 0, 1, -1), {}, "-1 means unlabeled; to use it as a class"),
        (X, Y[:-1], {}, "60 sequences but 59 labels"),
        (X, [0, 1, {1, 2}] + [None] * 57, {}, "class 2 needs one sequence"),
        (X, Y, {"method": "svm"}, "Unknown method 'svm'. Choose from: auto, hmm"),
        (X, Y, {"method": "hmm", "rounds": 3}, "'rounds' is not an option of hmm"),
        (X, Y, {"method": "hmm", "covariance": "diag"}, "Choose from: full, diagonal"),
        (X, Y, {"method": "iha", "unlabeled_weight": 2}, "unlabeled_weight must be from 0 to 1"),
        (X, Y, {"method": "iha", "rounds": 2.5}, "rounds must be a whole number"),
        (X, Y, {"states": 0}, "states must be whole numbers"),
        (X, Y, {"method": "hmm", "states": [3, 3]}, "2 counts, but there are 3 classes"),
        (np.zeros((1001, 1, 1)), np.arange(1001), {}, "1,001 classes is over the limit"),
        (np.zeros((3, 20, 2000)), [0, 1, 2], {"method": "hmm"}, "parameters is over the limit"),
    ],
)
def test_bad_input_is_named(sequences, labels, options, message):
    with pytest.raises(ValueError, match=message):
        SequenceClassifier(**options).fit(sequences, labels)


def test_predicting_checks_the_channels_and_the_fit():
    with pytest.raises(ValueError, match="sequence 0 has 3 channels, but 2 are expected"):
        hmm().fit(X, Y).predict([np.zeros((4, 3))])
    with pytest.raises(NotFittedError):
        hmm().predict(X)


@pytest.mark.parametrize(
    ("names", "unlabeled"),
    [
        (["A", "a", "-1"], None),
        ([10, 20, 30], -1),
        ([0.5, 1.5, 2.5], np.nan),
        (["x", "y", "z"], pd.NA),
        ([1, "1", (2,)], -1),
    ],
)
def test_any_labels(names, unlabeled):
    labels = [unlabeled if label is None else names[label] for label in Y]
    expected = [names[label] for label in hmm().fit(X, Y).predict(TEST)]
    assert hmm().fit(X, pd.Series(labels, dtype=object)).predict(TEST).tolist() == expected


def test_a_long_data_frame_brings_its_labels_and_channel_names():
    parts = [pd.DataFrame(x, columns=["x", "y"]).assign(sequence=f"s{n}", label=Y[n]) for n, x in enumerate(X)]
    table = pd.concat(parts)
    fitted = hmm().fit(table)
    np.testing.assert_allclose(fitted.predict_proba(table[["y", "sequence", "x"]]), hmm().fit(X, Y).predict_proba(X))


def test_works_in_scikit_learn():
    block, labels = np.stack([x[:8] for x in X]), np.array(["a", "b", "c"])[TRUTH]
    assert clone(hmm(covariance="diagonal")).get_params()["covariance"] == "diagonal"
    assert cross_val_score(hmm(), block, labels, cv=2).min() > 0.9
    steps = make_pipeline(FunctionTransformer(np.negative), hmm())
    search = GridSearchCV(steps, {"sequenceclassifier__variance_floor": [1e6, 0.1]}, cv=2, scoring="neg_log_loss")
    search.fit(block, labels, sequenceclassifier__sample_weight=np.ones(60))
    assert search.best_params_ == {"sequenceclassifier__variance_floor": 0.1}


def test_a_partial_label_confines_its_sequence():
    wrong = {(TRUTH[10] + 1) % 3, (TRUTH[10] + 2) % 3}
    fitted = SequenceClassifier("ssl_hmm", 3).fit(X, [*Y[:10], wrong, {TRUTH[11], (TRUTH[11] + 1) % 3}, *Y[12:]])
    assert fitted.transduction_[10] in wrong
    assert fitted.transduction_[11] == TRUTH[11]


def test_a_sequence_scores_the_same_alone_in_any_order_and_in_any_block(model, monkeypatch):
    expected = model.predict_proba(TEST)
    np.testing.assert_allclose(model.predict_proba(TEST[::-1])[::-1], expected, atol=1e-3)
    np.testing.assert_allclose(model.predict_proba(TEST[7:8]), expected[7:8], atol=1e-3)
    monkeypatch.setattr(classifier, "_BLOCK_FRAMES", 100)
    np.testing.assert_allclose(model.predict_proba(TEST), expected, atol=1e-3)


def test_saving_keeps_everything(model, tmp_path):
    model.save(tmp_path / "model")
    for copy in SequenceClassifier.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        np.testing.assert_array_equal(copy.predict_proba(TEST), model.predict_proba(TEST))
        np.testing.assert_array_equal(copy.novelty(TEST), model.novelty(TEST))
        np.testing.assert_array_equal(copy.classes_, model.classes_)


def test_novelty_tells_strangers_apart(model):
    strangers = [np.c_[2 * np.sin(2 * np.arange(len(x))), x[:, 1] - 1.5] for x in TEST]
    assert roc_auc_score([0] * 60 + [1] * 60, np.r_[model.novelty(TEST), model.novelty(strangers)]) > 0.9


def test_alignments_run_left_to_right_over_the_given_frames(model):
    paths = model.align(TEST)
    assert list(map(len, paths)) == list(map(len, TEST))
    assert all((np.diff(path) >= 0).all() for path in paths)
    assert set(np.concatenate(paths)) == {0, 1, 2}


def test_a_stream_ends_at_the_batch_result(model):
    if model.method == "auto":
        with pytest.raises(ValueError, match="frames as given"):
            model.stream()
        return
    stream = model.stream()
    running = [stream.update(frame) for frame in TEST[4]]
    assert running[len(running) // 2].argmax() == TEST_TRUTH[4]
    np.testing.assert_allclose(stream.finish(), model.predict_proba(TEST)[4], atol=1e-4)
    with pytest.raises(ValueError, match="infinite"):
        stream.update([np.inf, 0])


def test_probabilities_are_calibrated_where_raw_posteriors_are_not():
    (sequences, labels), (test, truth) = strokes(0, noise=2.0), strokes(1, 200, noise=2.0)
    fitted = hmm().fit(sequences, few_labels(labels, 30))
    probabilities = fitted.predict_proba(test)
    is_right = probabilities.argmax(1) == truth
    raw = classifier.softmax(np.log(probabilities) * np.array([[len(x)] for x in test]) / fitted.model_.sharpness)
    assert calibration_error(probabilities.max(1), is_right) < 0.8 * calibration_error(raw.max(1), is_right)


def test_suggestions_go_to_the_class_that_has_no_label_yet():
    labels = [label if label != 2 else None for label in Y]
    rows = hmm().fit(X, labels).suggest(X, labels, 5)
    assert len(set(rows)) == 5
    assert all(labels[row] is None for row in rows)
    assert TRUTH[rows[0]] == 2


def test_sequences_shorter_than_the_chain_or_far_longer_than_the_rest():
    X, TEST = strokes(0, noise=0.1)[0], strokes(1, noise=0.1)[0]
    fitted = SequenceClassifier("iha", 8).fit(
        [x[1:3] for x in X] + [np.tile(X[0][1:3], (1000, 1))], [*few_labels(TRUTH, 15), None]
    )
    assert fitted.score([x[1:3] for x in TEST], TEST_TRUTH) > 0.9
    assert np.isfinite(fitted.predict_proba([np.tile(X[0], (300, 1))])).all()


def test_more_channels_than_frames_with_binary_constant_and_equal_ones():
    def widened(sequences):
        return [
            np.c_[x, x[:, 0], np.ones(len(x)), x @ np.random.default_rng(0).normal(size=(2, 70)) > 0] for x in sequences
        ]

    for name in "hmm", "auto":
        assert SequenceClassifier(name, 3).fit(widened(X), Y).score(widened(TEST), TEST_TRUTH) > 0.75
