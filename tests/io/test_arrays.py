"""Sequences handed over in memory."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from ssl_seq.io import as_corpus, match_channels
from ssl_seq.io.corpus import make_corpus

BLOCK = np.arange(12.0).reshape(2, 3, 2)
LONG = pd.DataFrame({"sequence": list("bbbaaa"), "time": [0, 1, 2] * 2, "x": range(0, 12, 2), "y": range(1, 12, 2)})
NAN = np.nan

FORMS = {
    "block": BLOCK,
    "integers": BLOCK.astype(int),
    "objects": BLOCK.astype(object),
    "arrays": list(BLOCK),
    "nested lists": BLOCK.tolist(),
    "generator": None,
    "series": pd.Series(list(BLOCK), index=[7, 3]),
    "dataframes": [pd.DataFrame(frames) for frames in BLOCK],
    "columns swapped": [LONG[["x", "y"]][:3], LONG[["y", "x"]][3:]],
    "groups": [group for _, group in LONG.groupby("sequence", sort=False)],
    "long": LONG,
    "long, shuffled": LONG.iloc[[2, 4, 0, 5, 1, 3]],
    "long, indexed": LONG.set_index(["sequence", "time"]),
    "long, typed": LONG.astype({"sequence": "category", "x": "Int64"}).assign(time=pd.to_datetime(LONG.time, unit="D")),
    "a series per cell": pd.DataFrame({"x": list(BLOCK[..., 0]), "y": list(BLOCK[..., 1])}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_frames(form):
    corpus = as_corpus(iter(BLOCK) if form == "generator" else FORMS[form])
    np.testing.assert_array_equal(corpus.sequences(), BLOCK)
    assert corpus.frames.dtype == np.float64


@pytest.mark.parametrize("wrap", [np.asarray, list, np.ndarray.tolist, pd.DataFrame])
def test_two_dimensions_are_sequences_of_one_channel(wrap):
    np.testing.assert_array_equal(as_corpus(wrap(BLOCK[..., 0])).sequences(), BLOCK[..., :1])


def test_float32_is_neither_widened_nor_copied():
    block = BLOCK.astype(np.float32)
    assert np.shares_memory(as_corpus(block).frames, block)
    assert as_corpus(list(block)).frames.dtype == np.float32


def test_gaps_are_filled_from_their_own_sequence_only():
    sequences = [[NAN, 1, NAN, NAN, 4, NAN], [NAN, NAN], [NAN, 100, NAN]]
    filled = as_corpus(sequences).frames[:, 0]
    np.testing.assert_array_equal(filled, [1, 1, 2, 3, 4, 4, NAN, NAN, 100, 100, 100])


def test_filling_equals_pandas_and_leaves_the_input_alone():
    random = np.random.default_rng(0)
    block = np.where(random.random((40, 5, 3)) < 0.5, NAN, random.normal(size=(40, 5, 3)))
    before = block.copy()
    expected = [pd.DataFrame(frames).interpolate(limit_direction="both") for frames in block]
    np.testing.assert_allclose(as_corpus(block).sequences(), expected)
    np.testing.assert_array_equal(block, before)


@pytest.mark.parametrize(
    "gappy",
    [
        [[1, None, 3]],
        [np.ma.masked_equal([1, 99, 3], 99)],
        np.ma.masked_equal([[1, 99, 3]], 99),
        [pd.DataFrame({"x": [1, pd.NA, 3]})],
        [pd.Series([1, pd.NA, 3], dtype="Float64")],
    ],
)
def test_other_marks_for_a_gap(gappy):
    np.testing.assert_array_equal(as_corpus(gappy).frames[:, 0], [1, 2, 3])


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([], "no sequences"),
        (np.zeros((0, 3, 2)), "no sequences"),
        (LONG[:0], "no sequences"),
        ([BLOCK[0], np.zeros((0, 2))], "sequence 1 is empty"),
        ([BLOCK[0], []], "sequence 1 is empty"),
        (np.zeros((2, 3, 0)), "no channels"),
        ([BLOCK[0], np.zeros((3, 5))], "sequence 1 has 5 channels, but sequence 0 has 2"),
        ([[[1, 2], [3]]], "frames of sequence 0 differ"),
        ([BLOCK[0], np.array([[0, 0], [0, -np.inf]])], "sequence 1 has an infinite value in channel 1, at frame 1"),
        (LONG.assign(y=[0, 0, 0, np.inf, 0, 0]), "sequence a has an infinite value in channel 'y'"),
        ([BLOCK[0], [[1, "high"]]], "sequence 1 is not numeric in channel 1"),
        (LONG.assign(y=[0, 0, "high", 0, 0, 0]), "row 3: 'high' in column 'y' is not a number"),
        (LONG.rename(columns={"sequence": "id"}), "no column 'sequence'"),
        ([LONG[["x", "y"]], LONG[["x", "y"]].rename(columns={"y": "z"})], "sequence 1: channel 'y' is missing"),
        (BLOCK + 1j, "complex"),
        (np.arange(3.0), "sequence 0 is the single value"),
        (np.zeros((2, 2, 2, 2)), r"shape \(2, 2, 2, 2\)"),
        ("train.csv", "not str"),
        (None, "not NoneType"),
    ],
)
def test_bad_input_is_named(X, message):
    with pytest.raises(ValueError, match=message):
        as_corpus(X)


@pytest.mark.parametrize("rows", [[2, 0, 2], [], [True, False, True], [-1]])
def test_take(rows):
    corpus = make_corpus(np.arange(6.0)[:, None], [1, 2, 3], ["a", None, "c"])
    positions = np.arange(3)[rows]
    taken = corpus.take(rows)
    assert [s.tolist() for s in taken.sequences()] == [corpus.sequences()[row].tolist() for row in positions]
    assert taken.ids.tolist() == [str(row) for row in positions]
    assert taken.labels.tolist() == [["a", None, "c"][row] for row in positions]


def test_channels_are_matched_by_name_or_else_counted():
    named = as_corpus(LONG)
    np.testing.assert_array_equal(match_channels(named, ("Y", "x"), 2).sequences(), BLOCK[..., ::-1])
    np.testing.assert_array_equal(match_channels(named, ("y",), 1).sequences(), BLOCK[..., 1:])
    with pytest.raises(ValueError, match="channel 'z' is missing"):
        match_channels(named, ("x", "z"), 2)
    with pytest.raises(ValueError, match="sequence 0 has 2 channels, but 3 are expected"):
        match_channels(as_corpus(BLOCK), ("x", "y", "z"), 3)


def test_arrays_and_embedded_data_load_no_heavy_library():
    code = (
        "import sys, ssl_seq.io, ssl_seq.datasets as d; ssl_seq.io.as_corpus(d.load_dataset('japanese_vowels').test);"
        "print([name for name in ('pandas', 'pyarrow', 'PIL') if name in sys.modules])"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"
