"""Columns that have types, in a DataFrame and in Parquet."""

import datetime
import decimal
import uuid

import numpy as np
import pandas as pd
import pytest

from ssl_seq.io import as_corpus, read_sequences

SHUFFLED = [2, 0, 1]
TABLE = pd.DataFrame({"sequence": "a", "x": [0.5, -1.0, 2.0]})


@pytest.fixture(params=["DataFrame", "Parquet"])
def read(request, tmp_path):
    def through_parquet(table):
        table.to_parquet(tmp_path / "a.parquet")
        return read_sequences(tmp_path / "a.parquet")

    return as_corpus if request.param == "DataFrame" else through_parquet


@pytest.mark.parametrize(
    ("times", "step"),
    [
        (np.uint64([0, 1, 2]) + np.uint64(17 * 10**17), 1),
        (np.int8([-120, 0, 120]), 120),
        (pd.period_range("2024-01", periods=3, freq="M"), 1),
        (pd.date_range("2024", periods=3, freq="2s", tz="Europe/Paris"), 2),
        (pd.to_timedelta([0, 1, 2], unit="D"), 86400),
        ([datetime.date(2024, 1, day) for day in (1, 2, 3)], 86400),
        ([datetime.time(9, minute) for minute in range(3)], 60),
    ],
    ids=["unsigned", "narrow", "periods", "zoned", "durations", "dates", "clock times"],
)
def test_times_order_the_rows_and_give_the_step(read, times, step):
    corpus = read(TABLE.assign(time=times).iloc[SHUFFLED])
    assert (corpus.frames[:, 0].tolist(), corpus.steps.tolist()) == (TABLE.x.tolist(), [step])


def test_clock_times_that_may_pass_midnight_are_refused(read):
    with pytest.raises(ValueError, match="past midnight"):
        read(TABLE.assign(time=[datetime.time(hour) for hour in (23, 0, 1)]))


def test_decimals_are_numbers(read):
    corpus = read(TABLE.assign(x=list(map(decimal.Decimal, ["0.500", "-1.000", "2.000"]))))
    assert corpus.frames[:, 0].tolist() == TABLE.x.tolist()


def test_a_steady_column_of_bytes_is_left_out(read):
    with pytest.warns(UserWarning, match="column 'subject' holds text"):
        assert read(TABLE.assign(subject=uuid.UUID(int=2**127).bytes)).channels == ("x",)


def test_a_nested_column_is_refused_by_name(read):
    with pytest.raises(ValueError, match="column 'label' is not a single value"):
        read(TABLE.assign(label=[{"a": 1}] * 3))


def test_the_callers_frame_is_left_alone():
    table = TABLE.rename(columns={"x": " x "}).set_axis([7, 8, 9])
    before = table.copy()
    as_corpus(table)
    pd.testing.assert_frame_equal(table, before)
