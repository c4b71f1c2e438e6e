import functools

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

from ssl_seq.estimators import SequenceTagger
from ssl_seq.io.conll import read_conll
from ssl_seq.predictor import tagger as predictor
from tests.tagging_support import TEMPLATE, corpus

TRAIN, TAGS = (part[:14] for part in corpus())
TEST, TEST_TAGS = corpus(20, seed=1)


@functools.cache
def crf():
    return SequenceTagger("crf").fit(TRAIN, TAGS)


def test_marginals_confidence_and_n_best_describe_one_distribution():
    sentences = [["fish", "zzz", "fish"], ["fish"]]
    ranked, marginals = crf().predict_n_best(sentences, 27), crf().predict_marginals(sentences)
    assert list(map(len, ranked)) == [13, 2]  # The valid B/I/O taggings.
    assert [paths[0][0] for paths in ranked] == crf().predict(sentences)
    np.testing.assert_allclose([paths[0][1] for paths in ranked], crf().predict_confidence(sentences), rtol=1e-3)
    for t, probabilities in enumerate(marginals[0]):
        summed = {tag: sum(p for path, p in ranked[0] if path[t] == tag) for tag in crf().classes_}
        assert probabilities == pytest.approx(summed, abs=1e-4)


def test_a_tag_unseen_in_training_counts_as_wrong_and_an_unknown_one_not_at_all():
    assert crf().score([["the", "nation", "walked"], ["a"]], [["B-NP", "NEW", None], None]) == 0.5


def test_blocks_give_the_same_tags(monkeypatch):
    whole = crf().predict(TEST)
    monkeypatch.setattr(predictor, "_BLOCK_TOKENS", 50)
    assert crf().predict(TEST) == whole


def test_the_strongest_weights_are_the_telling_features():
    weights = crf().strongest_weights(15)
    assert [weight.value for weight in weights] == sorted((weight.value for weight in weights), reverse=True)
    assert ("suffix2[0,0]=ed", "O") in [weight[:2] for weight in weights]


@pytest.mark.parametrize("method", ["hmm", "crf"])
def test_partly_tagged_sentences(method):
    partial = [[tag if (n + t) % 3 else None for t, tag in enumerate(tags)] for n, tags in enumerate(TAGS)]
    assert SequenceTagger(method).fit(TRAIN, partial).score(TEST, TEST_TAGS) > 0.95


def test_sample_weights_settle_a_conflict():
    flipped = [["O" if tag == "B-NP" else "B-NP" for tag in tags] for tags in TAGS]
    for weights, tags in (([9] * 14 + [1] * 14, TAGS), ([1] * 14 + [9] * 14, flipped)):
        assert SequenceTagger("crf").fit(TRAIN * 2, TAGS + flipped, weights).score(TRAIN, tags) > 0.9


def test_vectors_in_dicts_carry_over_to_unseen_words_and_survive_saving(tmp_path):
    random = np.random.default_rng(0)

    def sample():
        tags = random.integers(2, size=(14, 6))
        return [
            [{"word": str(random.random()), "v": 1e4 + random.normal(t, 0.1, 3)} for t in row] for row in tags
        ], tags

    SequenceTagger("crf").fit(*sample()).save(tmp_path / "model")
    assert SequenceTagger.load(tmp_path / "model").score(*sample()) > 0.95


def test_scikit_learn_and_pandas():
    tagger = SequenceTagger("crf", TEMPLATE, margin=1.0)
    assert clone(tagger).get_params() == SequenceTagger("crf").get_params() | {"template": TEMPLATE, "margin": 1.0}
    search = GridSearchCV(SequenceTagger("crf"), {"learning_rate": [0.0, 0.5]}, cv=2, error_score="raise")
    search.fit(pd.Series([pd.DataFrame({"word": words}) for words in TRAIN]), pd.Series(TAGS))
    assert search.best_params_ == {"learning_rate": 0.5}
    assert search.predict(TEST) == crf().predict(TEST)


def test_refusals(tmp_path):
    with pytest.raises(NotFittedError):
        SequenceTagger().predict(TEST)
    with pytest.raises(ValueError, match="fitted on 1 columns, but these tokens have 2"):
        crf().predict([[("a", "b")]])
    with pytest.raises(ValueError, match="Unknown method 'hcrf'"):
        SequenceTagger("hcrf").fit(TRAIN, TAGS)
    with pytest.raises(ValueError, match="over the limit of 1,000"):
        SequenceTagger().fit([["a"] * 1001], [list(range(1001))])
    crf().save(tmp_path / "model")
    (tmp_path / "model").write_bytes((tmp_path / "model").read_bytes()[:-100])
    with pytest.raises(ValueError, match="model: it is damaged"):
        SequenceTagger.load(tmp_path / "model")


def test_a_model_of_the_first_format_still_opens(request):
    assert SequenceTagger.load(request.path.with_name("tagger_v1.npz")).score(TEST, TEST_TAGS) > 0.97


def test_auto_gains_from_untagged_text(corpora):
    train, test = (read_conll(corpora / f"tagging/ud_english/{part}.conllu.gz") for part in ("train", "test"))
    rows = np.random.RandomState(0).permutation(2000)[:500]
    sentences, tags = [train.sentences[row] for row in rows], [train.tags[row] for row in rows[:30]]
    auto = SequenceTagger().fit(sentences, tags + [None] * 470).score(test.sentences[:300], test.tags[:300])
    assert auto > SequenceTagger("crf").fit(sentences[:30], tags).score(test.sentences[:300], test.tags[:300]) + 0.03


def test_an_error_in_a_later_block_names_the_sentence_as_the_caller_counts(monkeypatch):
    good, bad = [{"word": "a", "size": 1.0}], [{"word": "a", "size": np.inf}]
    tagger = SequenceTagger("crf", min_steps=1).fit([good, good], [["X"], ["Y"]])
    monkeypatch.setattr(predictor, "_BLOCK_TOKENS", 50)
    with pytest.raises(ValueError, match="Sentence 9, token 0"):
        tagger.predict([good] * 9 + [bad])
