import errno
import io
import json
import os
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ssl_seq.estimators import SequenceClassifier, SequenceTagger
from tests.support import few_labels, strokes

NAMES = ["=cmd()", "NA", "-1"]
FIT = "fit --train train.csv --model m --method hmm --states 3 --class_labels NA"
SENTENCES = ["B-NP the D\nI-NP cat N\nO sat V", "B-NP a D\nI-NP dog N\nO ran V\nB-NP home N"]


def write(path, sequences, labels, columns=("x", "y")):
    parts = [
        pd.DataFrame(x, columns=["x", "y"]).assign(sequence=f"{n:03}", label=None if label is None else NAMES[label])
        for n, (x, label) in enumerate(zip(sequences, labels, strict=True))
    ]
    pd.concat(parts)[["sequence", "label", *columns]].to_csv(path, index=False)


def table(text):
    return pd.read_csv(io.StringIO(text), dtype={"sequence": str, "label": str}, keep_default_na=False)


@pytest.fixture
def fitted(command):
    sequences, labels = strokes(0)
    write("train.csv", sequences, few_labels(labels))
    write("test.csv", *strokes(1), columns=("y", "x"))
    assert command(FIT)[:2] == (0, "")
    return command


def test_predict_agrees_with_the_estimator_and_keeps_text_as_text(fitted):
    code, out, _ = fitted("predict --model m --input test.csv")
    found, model = table(out), SequenceClassifier.load("m")
    assert (code, list(found)) == (0, ["sequence", "label", "confidence"])
    assert found.sequence[7] == "007"
    assert set(found.label) == {"'=cmd()", "NA", "-1"}
    np.testing.assert_allclose(found.confidence, model.predict_proba(strokes(1)[0]).max(1), atol=1e-4)


def test_predict_adds_probabilities_novelty_and_alignments(fitted):
    found = table(fitted("predict --model m --input test.csv --probabilities --novelty")[1])
    np.testing.assert_allclose(found.filter(like="p(").max(axis=1), found.confidence)
    assert found.novelty.abs().median() < 2
    assert fitted("predict --model m --input test.csv --alignment --plot s.png --output a.csv")[:2] == (0, "")
    assert len(pd.read_csv("a.csv")) == len(pd.read_csv("test.csv"))
    assert Path("s.png").stat().st_size > 1000


def test_evaluate_counts_what_predict_gets_right(fitted):
    predicted = table(fitted("predict --model m --input test.csv")[1]).label.str.lstrip("'")
    report = json.loads(fitted("evaluate --model m --input test.csv --json --plot c.png")[1])
    assert report["accuracy"] == np.mean(predicted == np.array(NAMES)[strokes(1)[1]]) > 0.8
    assert report["classes"]["NA"]["count"] == 20
    assert "precision" in fitted("evaluate --model m --input test.csv")[1]


def test_suggest_lists_unlabeled_sequences(fitted):
    found = table(fitted("suggest --model m --input train.csv --count 5")[1])
    assert len(set(found.sequence)) == 5
    assert found.sequence.astype(int).min() >= 6


def test_a_second_file_is_read_as_unlabeled(fitted):
    assert "120 sequences, 6 of them labeled" in fitted(FIT + " --unlabeled test.csv")[2]


@pytest.mark.parametrize("target", ["train.csv", "test.csv", "missing/m", "."])
def test_fit_never_writes_over_data(fitted, target):
    before = Path("train.csv").read_text(), Path("test.csv").read_text()
    assert fitted(f"fit --train train.csv --model {target}")[0] == 1
    assert (Path("train.csv").read_text(), Path("test.csv").read_text()) == before


def test_a_full_disk_or_a_failed_command_leaves_old_files_whole(fitted, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    model = Path("m").read_bytes()
    Path("old.csv").write_text("old")
    assert fitted("predict --model m --input missing.csv --output old.csv")[0] == 1
    monkeypatch.setattr(os, "fsync", full)
    code, _, error = fitted(FIT + " --variance_floor 0.5")
    assert (code, "No space left on device: 'm'" in error) == (1, True)
    assert (Path("m").read_bytes(), Path("old.csv").read_text()) == (model, "old")


def rewritten(change):
    arrays = dict(np.load("m"))
    header = json.loads(arrays.pop("header").tobytes())
    change(header, arrays)
    np.savez(file := io.BytesIO(), header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: Path("m").read_bytes()[:-200], "damaged"),
        (lambda: Path("train.csv").read_bytes(), "not an"),
        (lambda: zipfile.ZipFile(file := io.BytesIO(), "w").close() or file.getvalue(), "not an ssl_seq model"),
        (lambda: rewritten(lambda header, _: header.update(version=99)), "later release"),
        (lambda: rewritten(lambda _, arrays: arrays.pop("hmm.means")), "damaged"),
        (lambda: rewritten(lambda _, arrays: arrays.update(x=np.array([{}], object))), "pickled"),
    ],
)
def test_a_bad_model_gets_one_line(fitted, content, message):
    Path("bad").write_bytes(content())
    code, out, error = fitted("predict --model bad --input test.csv")
    assert (code, out, error.count("\n")) == (1, "", 0)
    assert error.startswith("error: bad: ")
    assert message in error


def test_a_tagger_remembers_its_columns(command):
    Path("train.conll").write_text("\n\n".join(SENTENCES * 3))
    Path("new.conll").write_text("a D\ncat N\nran V\n")
    Path("test.conll").write_text("\n\n".join(SENTENCES * 3).replace("cat", "cow").replace("dog", "hen"))
    assert command("fit --train train.conll --unlabeled new.conll --tag_column 0 --method crf --model t")[0] == 0
    assert command("predict --model t --input new.conll")[:2] == (0, "a D B-NP\ncat N I-NP\nran V O\n")
    report = json.loads(command("evaluate --model t --input test.conll --json")[1])
    assert (report["accuracy"], report["span_f1"], report["spans"]["NP"]["count"]) == (1, 1, 9)
    assert command("suggest --model t --input new.conll")[1] == "sequence,line,text\n0,1,a cat ran\n"
    assert "no labels" in command("evaluate --model t --input new.conll")[2]
    assert SequenceTagger.load("t").predict([[("a", "D"), ("dog", "N")]]) == [["B-NP", "I-NP"]]
