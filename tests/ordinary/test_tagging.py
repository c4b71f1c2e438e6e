"""Tag sets of every kind, and what a tagger is given and gives back."""

import json
import pickle
from pathlib import Path

import joblib
import numpy as np
import pytest

from ssl_seq.datasets.cantonese import load_cantonese
from ssl_seq.estimators import SequenceTagger
from ssl_seq.io.conll import read_conll
from tests.table_support import assert_refused
from tests.tagging_support import as_conll, corpus, spell

TRAIN, TAGS = corpus(14)
FIT = "fit --model m --method crf --train "


@pytest.mark.parametrize("method", ["hmm", "crf"])
@pytest.mark.parametrize("letters", ["BE", "EIB", "BI"])
def test_letters_that_are_no_spans_follow_each_other_freely(command, method, letters):
    tags = np.random.default_rng(0).choice(list(letters), (28, 7))
    words = np.char.lower(tags)
    Path("a.conll").write_text(as_conll(words[:14], tags[:14]))
    Path("b.conll").write_text(as_conll(words[14:], tags[14:]))
    command(f"fit --model m --method {method} --train a.conll")
    report = json.loads(command("evaluate --model m --input b.conll --json")[1])
    assert (report["accuracy"], "span_f1" in report) == (1, False)


def names(seed, scheme):
    """Sentences of lone names, names of two and three words, and other words."""
    random, phrases = np.random.default_rng(seed), [["ann"], ["new", "york"], ["rio", "de", "janeiro"], ["and"]]
    chosen = [[phrases[at] for at in random.integers(4, size=4)] for _ in range(14)]
    spans = [[(None if phrase == ["and"] else "X", len(phrase)) for phrase in row] for row in chosen]
    return [sum(row, []) for row in chosen], [spell(row, scheme) for row in spans]


@pytest.mark.parametrize(("method", "scheme"), [(x, y) for x in ("auto", "hmm") for y in ("BIOS", "IOE2")])
def test_other_schemes_are_learnt_as_well_as_iob2(method, scheme):
    assert SequenceTagger(method).fit(*names(0, scheme)).score(*names(1, scheme)) == 1


def test_a_tagger_with_a_large_vocabulary_can_be_pickled(tmp_path):
    train, test = load_cantonese()
    tagger = SequenceTagger("crf", epochs=0.1, min_steps=10).fit(train.sentences[:1000], train.tags[:1000])
    joblib.dump(tagger, tmp_path / "model")
    for copy in pickle.loads(pickle.dumps(tagger)), joblib.load(tmp_path / "model"):
        assert copy.predict(test.sentences[:20]) == tagger.predict(test.sentences[:20])


def test_tuple_tags_are_saved_and_loaded(tmp_path):
    pairs = [[(tag[0], len(tag)) for tag in tags] for tags in TAGS]
    SequenceTagger("crf").fit(TRAIN, pairs).save(tmp_path / "model")
    loaded = SequenceTagger.load(tmp_path / "model")
    assert (loaded.predict(TRAIN), loaded.score(TRAIN, pairs)) == (pairs, 1)
    assert loaded.classes_.tolist() == [("B", 4), ("I", 4), ("O", 1)]


@pytest.mark.parametrize("shape", [(4, 5), (4, 5, 2)])
@pytest.mark.parametrize("dtype", [np.float32, float])
def test_measurements_are_no_words(shape, dtype):
    frames, tags = np.random.default_rng(0).normal(size=shape).astype(dtype), np.arange(20).reshape(4, 5) % 2
    for sentences in frames, frames.tolist():
        with pytest.raises(ValueError, match="each would be a word.*dicts"):
            SequenceTagger("crf").fit(sentences, tags)


def test_a_method_that_needs_words_refuses_dicts_without_any():
    with pytest.raises(ValueError, match='no "word"'):
        SequenceTagger("hmm").fit([[{"size": 1.0}, {"size": 2.0}]], [["a", "b"]])


@pytest.fixture
def fitted(command):
    Path("a.conll").write_text(as_conll(TRAIN, TAGS))
    assert command(FIT + "a.conll")[0] == 0
    return command


def test_every_line_gets_its_cell(fitted):
    Path("b.conll").write_text("-DOCSTART- O\n\n" + as_conll(TRAIN[:2], TAGS[:2]))
    lines = fitted("predict --model m --input b.conll")[1].splitlines()
    assert lines[0] == "-DOCSTART- O O"
    assert {len(line.split()) for line in lines} == {0, 3}


@pytest.mark.parametrize("name", ["a.conllu", "a.conll"])
@pytest.mark.parametrize("column", [3, 4])
def test_conllu_stays_conllu(command, name, column):
    def text(is_tagged):
        def line(number, word, tag):
            cells = [str(number), word, *"_" * 8]
            cells[column] = tag if is_tagged else "_"
            return "\t".join(cells) + "\n"

        head = "# sent_id = 1\n1-2\tthenation" + "\t_" * 8 + "\n"
        return "".join(head + "".join(map(line, range(1, 99), *pair)) + "\n" for pair in zip(TRAIN, TAGS, strict=True))

    Path(name).write_text(text(True))
    Path(f"new_{name}").write_text(text(False))
    command(FIT + name + " --tag_column 4" * (column == 4))
    assert command(f"predict --model m --input new_{name} --output out.conllu")[0] == 0
    assert Path("out.conllu").read_text() == text(True)
    assert read_conll("out.conllu").sentences == read_conll(name).sentences


@pytest.mark.parametrize("text", ["the famous nation walked home\n", "the nation\n", "a b c\nd e f\n", "a b\nc d e\n"])
@pytest.mark.parametrize("flags", ["", " --columns 0"])
def test_raw_text_is_never_a_token_with_columns(fitted, text, flags):
    Path("raw.txt").write_text(text)
    assert_refused(fitted("predict --model m --input raw.txt" + flags), "one token a line")
    assert_refused(fitted(FIT + "a.conll --unlabeled raw.txt"), "one token a line")
    Path("raw.txt").write_text("the\nnation\nwalked\n")
    assert fitted("predict --model m --input raw.txt" + flags)[1] == "the B-NP\nnation I-NP\nwalked O\n"


@pytest.mark.parametrize("sentences", [[["the nation walked home"]], [[("the", "nation", "walked")]]])
def test_raw_text_in_python(sentences):
    with pytest.raises(ValueError, match="whole sentence|these tokens have 3"):
        SequenceTagger("hmm").fit(TRAIN, TAGS).predict(sentences)
