"""What is unlabeled stays so, and every label reaches its own sequence."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ssl_seq.estimators import SequenceClassifier, SequenceTagger
from ssl_seq.io import read_sequences
from tests.support import assert_repeats
from tests.table_support import (
    FIT,
    IS_LABELED,
    NAMES,
    TEST,
    TEST_TRUTH,
    TRUTH,
    X,
    assert_is_the_clean_model,
    assert_refused,
    few_names,
    hmm,
    long_table,
)
from tests.tagging_support import corpus


@pytest.mark.parametrize("mark", ["NA", "NaN", "nan", "#N/A", "null", "<NA>", "N/A", "", "?"])
def test_one_rule_for_files_data_frames_and_y(command, mark):
    table = long_table(X, few_names(mark))
    table.to_csv("a.csv", index=False)
    table.to_parquet("a.parquet")
    np.savez("a.npz", frames=np.concatenate(X), lengths=list(map(len, X)), y=few_names(mark).astype(str))
    for name in "a.csv", "a.parquet", "a.npz":
        assert command(FIT + name)[0] == 0
        assert_is_the_clean_model("m")
    assert_is_the_clean_model(hmm().fit(table))
    assert_is_the_clean_model(hmm().fit(X, few_names(mark).astype(str)))
    assert hmm().fit(X, NAMES[TRUTH]).score(X[11:13], [NAMES[TRUTH[11]], mark]) == 1


def test_na_in_the_other_formats(tmp_path):
    (tmp_path / "a.tsv").write_text("NA\t1\t5\t3\nb\t4\t5\t6\n")
    (tmp_path / "a.ts").write_text("@classLabel true b\n@data\n1,2:NA\n3,4:b\n")
    (tmp_path / "declared.ts").write_text("@classLabel true NA b\n@data\n1,2:NA\n3,4:b\n")
    found = [read_sequences(tmp_path / name).labels.tolist() for name in ("a.tsv", "a.ts", "declared.ts")]
    assert found == [[None, "b"], [None, "b"], ["NA", "b"]]
    declared = read_sequences(tmp_path / "declared.ts")
    assert hmm().fit(declared, declared.labels).classes_.tolist() == ["NA", "b"]


def test_an_option_makes_na_a_class_and_the_model_remembers(command):
    regions = np.array(["EU", "NA", "SA"], object)
    long_table(X, np.where(IS_LABELED, regions[TRUTH], None)).to_csv("a.csv", index=False)
    long_table(TEST, regions[TEST_TRUTH]).to_csv("test.csv", index=False)
    assert "NA (4)" in command(FIT + "a.csv --class_labels NA")[2]
    assert json.loads(command("evaluate --model m --input test.csv --json")[1])["count"] == 60
    assert SequenceClassifier.load("m").score(TEST[1:2], ["NA"]) == 1
    assert hmm(class_labels=[-1]).fit(X, TRUTH - 1).classes_.tolist() == [-1, 0, 1]


@pytest.mark.parametrize("word", ["None", "-1", "unlabeled", "unknown", "Unknown", "-"])
def test_a_file_whose_commonest_label_may_be_a_mark_is_refused_and_both_remedies_work(command, word):
    long_table(X, few_names(word)).to_csv("a.csv", index=False)
    assert_refused(command(FIT + "a.csv"), repr(word), f"--missing_labels={word}", f"--class_labels={word}")
    long_table(TEST, NAMES[TEST_TRUTH]).to_csv("test.csv", index=False)
    assert_refused(command("sweep --train a.csv --test test.csv"), repr(word))
    assert_is_the_clean_model(hmm(missing_labels=[word]).fit(read_sequences("a.csv")))
    assert command(f"{FIT}a.csv --missing_labels={word}")[0] == 0
    assert_is_the_clean_model("m")
    assert f"{word} (48)" in command(f"{FIT}a.csv --class_labels={word}")[2]


@pytest.mark.parametrize(("mark", "width"), [(-1, 6), (None, 6), (None, 1), (-1, 1), (np.nan, 2)])
def test_marks_that_numpy_turned_to_text_are_refused(mark, width):
    y = NAMES[TRUTH].astype(f"U{width}")
    y[~IS_LABELED] = mark
    with pytest.raises(ValueError, match=f"missing_labels=\\[{str(y[-1])!r}"):
        hmm().fit(X, y)
    assert len(hmm(missing_labels=[y[-1]]).fit(X, y).classes_) == 3


@pytest.mark.parametrize("y", [np.where(IS_LABELED, TRUTH, -1).astype(np.uint8), np.where(IS_LABELED, TRUTH, -100)])
def test_a_filler_that_is_most_of_the_labels_is_refused(y):
    with pytest.raises(ValueError, match="could be a class or mean unlabeled"):
        hmm().fit(X, y)
    assert hmm(missing_labels=[y[-1]]).fit(X, y).classes_.tolist() == [0, 1, 2]


def test_such_a_word_is_a_class_where_nothing_suggests_otherwise(command):
    rare, beside_gaps = np.array(["None", "tap", "wave"])[TRUTH], [None, *few_names("None")[1:]]
    assert all("None" in hmm().fit(X, y).classes_ for y in (rare, beside_gaps))
    long_table(X, np.where(TRUTH == 0, 1, -1)).to_csv("a.csv", index=False)
    long_table(X, np.where(TRUTH == 0, 1, -1)).to_parquet("a.parquet")
    assert all("-1 (40), 1 (20)" in command(FIT + name)[2] for name in ("a.csv", "a.parquet"))


@pytest.mark.parametrize("gap", [-1, np.nan, None, "?"])
def test_a_data_frames_labels_keep_their_type(gap):
    model = hmm().fit(long_table(X, [label if n < 12 else gap for n, label in enumerate(TRUTH.tolist())]))
    assert (model.classes_.tolist(), model.classes_.dtype.kind) == ([0, 1, 2], "i")
    assert model.score(long_table(TEST), TEST_TRUTH.tolist()) == model.score(long_table(TEST, TEST_TRUTH)) > 0.9


def test_minus_one_in_a_typed_file_is_unlabeled_as_in_y(command):
    long_table(X, np.where(IS_LABELED, TRUTH, -1)).to_parquet("a.parquet")
    assert "Classes: 0 (4), 1 (4), 2 (4)\n" in command(FIT + "a.parquet")[2]


def test_a_class_is_known_however_its_number_is_spelled(command):
    long_table(X, np.where(IS_LABELED, TRUTH, np.nan)).to_csv("a.csv", index=False)  # pandas writes 1.0
    long_table(TEST, TEST_TRUTH).to_csv("test.csv", index=False)
    command(FIT + "a.csv")
    accuracy = json.loads(command("evaluate --model m --input test.csv --json")[1])["accuracy"]
    assert SequenceClassifier.load("m").score(TEST, TEST_TRUTH) == accuracy > 0.9


def test_measurements_are_no_classes():
    with pytest.raises(ValueError, match="regression is not supported"):
        hmm().fit(X, np.random.default_rng(0).normal(size=60))


def test_a_series_is_matched_by_id():
    table = long_table(X, few_names())
    by_id = table.groupby("sequence").label.first()
    for y in by_id, by_id.dropna(), by_id.to_frame(), by_id.rename_axis(None):
        assert_is_the_clean_model(hmm().fit(table.drop(columns="label"), y))
    weights = pd.Series(1.0 * IS_LABELED, [f"s{n + 1}" for n in range(60)]).sort_index()
    assert_repeats(*(hmm().fit(table, None, x).predict_proba(TEST) for x in (weights, 1.0 * IS_LABELED)))


def test_row_numbers_are_not_taken_for_ids():
    shuffled = pd.Series(few_names(), np.random.default_rng(0).permutation(60))
    assert_is_the_clean_model(hmm().fit(X, shuffled))
    assert_is_the_clean_model(hmm().fit(pd.Series(X, shuffled.index), shuffled))
    assert_is_the_clean_model(hmm().fit(long_table(X, sequence=range(1, 61)), pd.Series(few_names())))
    wide = pd.DataFrame([x[:8, 0] for x in X]).add_prefix("t").assign(id=shuffled.index)
    assert hmm().fit(wide, pd.Series(TRUTH)).transduction_.tolist() == TRUTH.tolist()
    backward = long_table(X, sequence=range(59, -1, -1))
    with pytest.raises(ValueError, match="rename_axis.*to_numpy"):
        hmm().fit(backward, pd.Series(few_names()))
    assert_is_the_clean_model(hmm().fit(backward, pd.Series(few_names()[::-1]).rename_axis("sequence")))


@pytest.mark.parametrize("mark", ["", "?", "NA", -1])
def test_the_rule_holds_for_tags(command, mark):
    sentences, tags = corpus(14)

    def with_gaps(gap):
        return [[tag if (n + t) % 3 else gap for t, tag in enumerate(row)] for n, row in enumerate(tags)]

    marked, plain = (SequenceTagger("hmm").fit(sentences, with_gaps(gap)) for gap in (mark, None))
    assert_repeats(marked.predict_proba(sentences), plain.predict_proba(sentences))
    Path("a.conll").write_text("a X\nb NA\nc Y\n")
    assert "Tags: X, Y\n" in command("fit --train a.conll --model m --method hmm")[2]
