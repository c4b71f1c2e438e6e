"""What every tagger must do, through the estimator."""

import functools

import jax
import numpy as np
import pytest

from ssl_seq.estimators import SequenceTagger
from ssl_seq.tagging import TAGGERS, fit, make_tagger
from tests.support import assert_repeats
from tests.tagging_support import corpus, hide, task_for

pytestmark = pytest.mark.parametrize("method", TAGGERS)
TRAIN, TAGS = corpus()
TEST, TEST_TAGS = corpus(20, seed=1)


@functools.cache
def fitted(method):
    return SequenceTagger(method).fit(TRAIN, hide(TAGS))


def test_learns_from_tagged_and_untagged_sentences(method):
    assert fitted(method).score(TEST, TEST_TAGS) > 0.97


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
    assert loaded.predict(TEST) == fitted(method).predict(TEST)


def test_the_tags_of_other_sentences_are_never_read(method):
    config = make_tagger(method)
    sentences, tags = (TRAIN, hide(TAGS)) if config.reads_untagged else (TRAIN[:14], TAGS[:14])
    task, _ = task_for(config, sentences, tags)
    past = np.arange(len(task.states)) >= sum(map(len, TAGS[:14]))
    other = task._replace(states=jax.device_put(np.where(past, 1, task.states)))
    assert_repeats(fit(config, task).crf, fit(config, other).crf)
