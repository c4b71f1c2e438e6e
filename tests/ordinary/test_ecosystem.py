"""scikit-learn, and JAX on several hosts."""

import dataclasses

import jax
import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils import get_tags

import ssl_seq
from ssl_seq import estimators
from tests.table_support import NAMES, TEST, TEST_TRUTH, TRUTH, X, few_names, hmm, long_table
from tests.tagging_support import corpus, hide


@pytest.mark.parametrize("y", [few_names(), few_names().tolist(), np.where(np.arange(60) < 12, TRUTH, -1)], ids=type)
def test_cross_validation_tests_on_labels_and_trains_on_the_pool(y):
    folds = estimators.LabeledKFold(2)
    splits = list(folds.split(X, y))
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(12))
    for train, test in splits:
        assert sorted([*train, *test]) == list(range(60))
        assert np.bincount(TRUTH[test]).tolist() == [2, 2, 2]
    assert cross_val_score(hmm(), X, y, cv=folds, scoring="f1_macro", error_score="raise").mean() > 0.8
    search = GridSearchCV(hmm(), {"variance_floor": [1e6, 0.1]}, cv=folds, scoring="neg_log_loss", error_score="raise")
    assert search.fit(X, y).best_params_ == {"variance_floor": 0.1}


def test_folds_keep_lone_and_partial_labels_in_training_and_groups_together():
    y = ["a", "a", "b", "b", "lone", {"a", "b"}, None]
    assert sorted(row for _, test in estimators.LabeledKFold(2).split(y, y) for row in test) == [0, 1, 2, 3]
    grouped = estimators.LabeledKFold(2).split(y, y, groups=[1, 2, 2, 1, 1, 1, 1])
    assert sorted(sorted(test) for _, test in grouped) == [[0, 3], [1, 2]]
    with pytest.raises(ValueError, match="from 2 to 4"):
        list(estimators.LabeledKFold(5).split(y, y))


def test_cross_validation_of_a_tagger():
    sentences, tags = corpus()
    scores = cross_val_score(estimators.SequenceTagger("hmm"), sentences, hide(tags), cv=estimators.LabeledKFold(2))
    assert scores.min() > 0.8


def test_calibration_of_a_fitted_model_on_labels_held_out():
    calibrated = CalibratedClassifierCV(FrozenEstimator(hmm().fit(X, few_names()))).fit(X[12:], NAMES[TRUTH[12:]])
    assert calibrated.score(TEST, NAMES[TEST_TRUTH]) > 0.9


def test_the_estimators_tags_and_attributes_are_true():
    tags = get_tags(hmm()).input_tags
    assert (tags.three_d_array, tags.allow_nan, get_tags(estimators.SequenceTagger()).input_tags.string) == (True,) * 3
    model = hmm().fit(long_table(X, TRUTH))
    assert (model.n_features_in_, model.feature_names_in_.tolist()) == (2, ["x", "y"])
    assert not hasattr(model.fit(X, TRUTH), "feature_names_in_")


@dataclasses.dataclass(frozen=True)
class Gpu:
    id: int
    slice_index: int
    process_index: int
    platform: str = "gpu"
    device_kind: str = "mock"


def test_the_mesh_takes_the_devices_of_several_nodes(monkeypatch):
    devices = [Gpu(number, number // 4, number) for number in range(8)]
    for module in jax, jax._src.xla_bridge:
        monkeypatch.setattr(module, "devices", lambda *_: devices)
    monkeypatch.setattr(jax, "device_count", lambda: 8)
    assert ssl_seq.device_mesh().devices.tolist() == devices
