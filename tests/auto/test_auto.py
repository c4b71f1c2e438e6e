import jax
import numpy as np
import pytest

import ssl_seq
from ssl_seq.auto import geometry
from ssl_seq.auto.dtw import dtw_between, dtw_distances
from ssl_seq.datasets import load_dataset
from ssl_seq.estimators import SequenceClassifier
from ssl_seq.training.calibration import sharpness_for
from tests.support import few_labels, strokes


def plain_dtw(x, y, band):
    total = np.full((len(x) + 1, len(y) + 1), np.inf)
    total[0, 0] = 0
    for i, j in np.ndindex(len(x), len(y)):
        if abs(i - j) <= band:
            cost = np.linalg.norm(x[i] - y[j])
            total[i + 1, j + 1] = min(total[i, j] + 1.5 * cost, total[i, j + 1] + cost, total[i + 1, j] + cost)
    return total[-1, -1] / len(x)


@pytest.mark.parametrize(("count", "length", "landmarks", "band"), [(400, 12, 190, 4), (3, 1, 3, 2)])
def test_dtw_equals_the_textbook_recursion(count, length, landmarks, band):
    random = np.random.default_rng(0)
    frames = random.normal(size=(count, length, 3)).astype(np.float32)
    distances = np.asarray(jax.jit(dtw_distances)(frames))
    np.testing.assert_allclose(jax.jit(dtw_between)(frames[:landmarks], frames), distances[:landmarks], atol=3e-3)
    for a, b in zip(random.integers(count, size=60), random.integers(landmarks, size=60), strict=True):
        assert distances[a, b] == pytest.approx(plain_dtw(frames[a], frames[b], band), abs=3e-3)


def test_the_sharpness_is_that_of_the_model_that_drew_the_labels():
    random = np.random.default_rng(0)
    scores = random.normal(size=(2000, 3))
    targets = np.eye(3)[(3 * scores + random.gumbel(size=scores.shape)).argmax(1)]
    assert sharpness_for(scores, targets) == pytest.approx(3, rel=0.2)


@pytest.mark.parametrize("kind", ["shape", "streams"])
def test_features_of_a_sequence_ignore_its_company(kind):
    sequences, _ = strokes(0, lengths=(20, 90))
    features = ssl_seq.fit_features(kind, ssl_seq.pack(sequences), jax.random.key(0))
    together, alone = (ssl_seq.unpack(features(ssl_seq.pack(part))) for part in (sequences, sequences[7:8]))
    assert together[7].shape == (24, sum(features.widths) + (kind == "streams"))
    np.testing.assert_allclose(alone[0], together[7], atol=2e-3)


def test_any_method_can_use_the_features():
    sequences, labels = strokes(0)
    assert SequenceClassifier("hmm", features="shape").fit(sequences, few_labels(labels)).score(*strokes(1)) > 0.9


def test_constant_and_repeated_channels_change_nothing():
    def widened(sequences):
        return [np.c_[x, np.full(len(x), 3.0), -2 * x[:, 0]] for x in sequences]

    (sequences, labels), (test, _) = strokes(0), strokes(1)
    plain = SequenceClassifier(states=3).fit(sequences, few_labels(labels)).predict_proba(test)
    wide = SequenceClassifier(states=3).fit(widened(sequences), few_labels(labels)).predict_proba(widened(test))
    np.testing.assert_allclose(wide, plain, atol=0.02)


def test_a_skewed_pool_is_not_forced_into_equal_classes():
    sequences, labels = strokes(0, 51)
    rows = np.r_[np.arange(9), np.flatnonzero(labels == 0)[3:], 10, 11, 13]
    model = SequenceClassifier(states=3).fit([sequences[n] for n in rows], few_labels(labels[rows], 9))
    assert np.mean(model.transduction_ == labels[rows]) > 0.95


def test_landmarks_find_neighbours_of_the_same_class(monkeypatch):
    monkeypatch.setattr(geometry, "RECIPE", geometry.RECIPE._replace(all_pairs=50, landmarks=30))
    labels = np.repeat(np.arange(3), 100)
    frames = labels[:, None, None] + 0.3 * np.random.default_rng(0).normal(size=(300, 6, 2))
    graph = jax.jit(geometry.measure, static_argnums=1)(frames, (2,))
    assert len(np.unique(graph.neighbors)) == 30
    assert (graph.gather(np.eye(3)[labels]).argmax(1) == labels).all()


def test_one_label_per_speaker_is_enough_and_the_model_holds_no_frames(tmp_path):
    data = load_dataset("japanese_vowels")
    labels = [label if n % 30 == 0 else None for n, label in enumerate(data.train.labels)]
    model = SequenceClassifier().fit(data.train, labels)
    assert model.score(data.test, data.test.labels) > 0.95
    model.save(tmp_path / "model")
    stored = [array for array in np.load(tmp_path / "model").values() if array.dtype.kind == "f"]
    standard = model.model_.standardizer(data.train.frames)
    described = model.model_.features(ssl_seq.from_flat(standard, data.train.lengths)).frames
    for frames in data.train.frames, standard, np.asarray(described):
        assert holds_a_frame([*stored, np.r_[0.0, frames[100], 0.0]], frames)
        assert not holds_a_frame(stored, frames)


def holds_a_frame(arrays, frames):
    """Whether any frame's first three values lie side by side, along any axis of any array."""
    lines = [np.moveaxis(array, axis, -1).ravel() for array in arrays for axis in range(array.ndim)]
    runs = np.lib.stride_tricks.sliding_window_view(np.concatenate(lines).astype(np.float32), 3)
    wanted = frames[:, :3].astype(np.float32)
    return bool(set(map(tuple, runs[np.isin(runs[:, 0], wanted[:, 0])])) & set(map(tuple, wanted)))


def test_a_pool_whose_clusters_are_not_the_classes_is_not_used():
    sequences, clusters = strokes(0)
    across, along = (np.where(np.arange(60) < 18, labels, -1) for labels in (np.arange(60) // 3 % 3, clusters))

    def gap_to_the_labels_alone(labels):
        weightings = np.ones(60), np.where(labels >= 0, 1, 1e-9)  # A weight of 0 would change the features too.
        fits = (SequenceClassifier(states=3).fit(sequences, labels, weights) for weights in weightings)
        return np.abs(np.subtract(*(model.model_.hmm.means for model in fits))).max()

    assert gap_to_the_labels_alone(across) < 1e-3 < 0.1 < gap_to_the_labels_alone(along)
