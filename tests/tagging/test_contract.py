"""What every tagger must do, through the estimator."""

import functools

import jax
import numpy as np
import pytest

from ssl_seq.estimators import SequenceTagger
from ssl_seq.tagging import TAGGERS, fit, make_tagger
from tests.support import assert_repeats, largest_difference
from tests.tagging_support import corpus, hide, task_for

pytestmark = pytest.mark.parametrize("method", TAGGERS)
TRAIN, TAGS = corpus()
TEST, TEST_TAGS = corpus(20, seed=1)


@functools.cache
def fitted(method):
    return SequenceTagger(method).fit(TRAIN, hide(TAGS))


def log_probabilities(tagger):
    return np.log(np.vstack(tagger.predict_proba(TEST)) + 1e-20)


def test_learns_from_tagged_sentences(method):
    assert fitted(method).score(TEST, TEST_TAGS) > 0.97


def test_untagged_sentences_change_the_predictions_of_just_the_methods_that_read_them(method):
    """The two pools differ only in their untagged sentences, and are of one size, so the random draws are the same."""
    other = SequenceTagger(method).fit([*TRAIN[:14], *(words[::-1] for words in TRAIN[14:])], hide(TAGS))
    change = np.abs(log_probabilities(fitted(method)) - log_probabilities(other)).max()
    assert change < 1e-4 if method in ("crf", "local_crf") else change > 0.05


def test_unseen_words_get_valid_tags_and_a_sentence_does_not_depend_on_its_batch(method):
    strange = [["zzz"], ["nation", "qqq", "nation"], ["the", "unheard", "walked"]]
    predicted = fitted(method).predict(strange + TEST)
    assert predicted[2][:2] == ["B-NP", "I-NP"]
    assert all(tags[0] != "I-NP" and "O I-NP" not in " ".join(tags) for tags in predicted)
    assert fitted(method).predict(TEST[::-1] + strange[::-1]) == predicted[::-1]


def test_the_same_seed_and_a_saved_file_give_the_same_model(method, tmp_path):
    SequenceTagger(method).fit(TRAIN, hide(TAGS)).save(tmp_path / "model")
    loaded = SequenceTagger.load(tmp_path / "model")
    assert_repeats(loaded.model_.crf, fitted(method).model_.crf)
    assert len(loaded.history_) == len(fitted(method).history_)
    assert loaded.predict(TEST) == fitted(method).predict(TEST)


def test_the_tags_of_other_sentences_are_never_read(method):
    config = make_tagger(method)
    task, _ = task_for(config, TRAIN, hide(TAGS))
    task = task._replace(states=task_for(config, TRAIN, TAGS)[0].states)  # As in a sweep, the other tags are there too.

    def with_wrong_tags(sentences):
        is_chosen = np.isin(np.repeat(np.arange(len(TRAIN)), list(map(len, TRAIN))), sentences)
        states = np.array(task.states)
        states[: len(is_chosen)][is_chosen] = states[0]
        return fit(config, task._replace(states=jax.device_put(states))).crf

    assert_repeats(with_wrong_tags(range(14, 30)), fit(config, task).crf)
    assert largest_difference(with_wrong_tags(range(7)).sparse, fit(config, task).crf.sparse) > 0.1


def test_reports_its_objective_at_every_step(method):
    history = fitted(method).history_
    assert history.step.tolist() == list(range(len(history))) and len(history) >= 3
    assert np.isfinite(history.objective).all()
    assert history.stage[0] == TAGGERS[method].__name__
    if method in ("hmm", "crf", "local_crf", "hybrid"):
        assert history.objective.iloc[-1] > history.objective[0]
