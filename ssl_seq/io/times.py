"""Reads a column of times: numbers, dates, clock times or durations."""

import contextlib
import dataclasses
import re
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from ssl_seq.io.numbers import is_number, is_typed_as_numbers, parse_as, to_floats
from ssl_seq.io.options import ReadOptions
from ssl_seq.io.table import TEXT, as_strings, cell_error, place, refuse_cells, text_at

_EXACT_TYPES = pa.int64(), pa.timestamp("ns"), pa.timestamp("ns", "UTC")
_CLOCK = r"(?i)^(\d+):([0-5]\d(?:[.,]\d+)?)(?::([0-6]\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?$"
_DAY_AND_MONTH = r"^(\d\d?)[/.-] ?(\d\d?)[/.-] ?"
_DURATION = r"\d+ days? .*|[\d.]+ ?(?:ns|us|ms|s|sec|min|h)"
# Parsed one at a time, 01/02/2024, 2024-13-01 or a word such as "now" would be guessed at.
_GUESSWORK = rf"({_DAY_AND_MONTH}\d\d|\d{{4}}-(1[3-9]|[2-9]\d)|\D*\d*\D*$)"
_EPOCH = np.datetime64(0, "s")  # Added to durations, since only clock times wrap at midnight.
_CENTURY_DOUBT = np.timedelta64(50 * 365, "D")

Readings = list[np.ndarray]


class Clock(NamedTuple):
    """A column of times, and a sortable value for each row.

    There are two such `readings` where the dates fit both day-first and month-first. Dates and
    durations come as datetime64, and clock times as timedelta64.
    """

    cells: pd.Series
    readings: Readings


def read_clock(cells: pd.Series, options: ReadOptions) -> Clock:
    readings = _readings(cells, options)
    if not (is_known := np.isfinite(readings[0])).all():
        row, form = int(is_known.argmin()), options.time_format or "the others"
        if not text_at(cells, row):
            raise ValueError(f"{place(cells, row)} has no time")
        raise cell_error(cells, row, f"is not a number, date or time like {form} (--time_format)")
    return Clock(cells, readings)


def read_times(texts: Sequence[str], options: ReadOptions) -> Readings:
    """The readings of times that come from no table."""
    if not options.time_format and (readings := _exact(pa.array(texts))):
        return readings
    places = pd.RangeIndex(1, len(texts) + 1, name="pair")
    return read_clock(pd.Series(texts, places, TEXT, "time").str.strip(), options).readings


def _exact(texts: pa.ChunkedArray) -> Readings:
    """Bare integers or ISO dates, which Arrow reads ten times as fast as pandas; else nothing."""
    for kind in _EXACT_TYPES:
        with contextlib.suppress(pa.ArrowInvalid):
            return [parse_as(texts, kind)]
    return []


def _readings(cells: pd.Series, options: ReadOptions) -> Readings:
    if cells.dtype.kind in "iu" or isinstance(cells.dtype, pd.PeriodDtype):
        return [parse_as(pa.array(cells), pa.int64())]  # Nanoseconds do not fit a float.
    if cells.dtype.kind in "Mm":
        times = np.asarray(pa.array(cells))
        return [_EPOCH + times if times.dtype.kind == "m" else times]
    if pd.api.types.infer_dtype(cells) == "time":
        return [parse_as(pa.array(cells).cast(pa.time64("ns")), pa.int64()).astype("m8[ns]")]
    if is_typed_as_numbers(cells):
        return to_floats([cells], options)
    cells = as_strings(cells)
    if options.time_format:
        return _dates(cells, options.time_format)
    if readings := _exact(pa.array(cells.array)):
        return readings
    if not is_number(first := text_at(cells, 0)):
        return _dates(cells, None)
    # Times that all have three digits after one mark sort the same, whatever the mark means.
    fixed = re.fullmatch(r"[1-9]\d*([.,])\d\d\d", first)
    if fixed and cells.str.fullmatch(rf"\d+[{fixed[1]}]\d\d\d").all():
        options = dataclasses.replace(options, decimal=options.decimal or fixed[1])
    return to_floats([cells], options)


def _dates(cells: pd.Series, time_format: str | None) -> Readings:
    """Times as people and spreadsheets spell them, with NaT for those unlike the first."""
    codes, distinct = cells.factorize()
    texts = pd.Series(distinct).str.strip()
    if time_format:
        return [_to_datetime(texts, time_format)[codes]]
    if re.match(_CLOCK, texts[0]):
        return [_clock_times(texts)[codes]]
    if re.fullmatch(_DURATION, texts[0]):
        return [_EPOCH + pd.to_timedelta(texts, errors="coerce").to_numpy()[codes]]
    is_short = re.match(_DAY_AND_MONTH + r"(\d{4}|\d\d)\b", texts[0])
    readings = _day_and_month(texts) if is_short else [_any_date(texts)]
    fewest_gaps = min(np.isnat(times).sum() for times in readings)
    readings = [times[codes] for times in readings if np.isnat(times).sum() == fewest_gaps]
    if not texts.str.contains(r"\d{4}").any():
        is_late = readings[0] - readings[0].min() > _CENTURY_DOUBT
        refuse_cells(cells, is_late, "has a two-digit year of unclear century; write four digits")
    return readings


def _to_datetime(texts: pd.Series, time_format: str) -> np.ndarray:
    with warnings.catch_warnings(action="ignore"):  # What pandas cannot read is reported by line.
        times = pd.to_datetime(texts, format=time_format, errors="coerce", utc=True)
    return times.dt.tz_localize(None).to_numpy()


def _any_date(texts: pd.Series) -> np.ndarray:
    times = _to_datetime(texts, "ISO8601")
    if np.isnat(times).any():
        return _to_datetime(texts.mask(texts.str.match(_GUESSWORK)), "mixed")
    return times


def _day_and_month(texts: pd.Series) -> Readings:
    for years, century in (r"(69|[7-9]\d)\b", 19), (r"(\d\d)\b", 20):
        texts = texts.str.replace(_DAY_AND_MONTH + years, rf"\1/\2/{century}\3", regex=True)
    return [
        _any_date(texts.str.replace(_DAY_AND_MONTH + r"(\d{4}),?", year_first, regex=True))
        for year_first in (r"\3-\1-\2", r"\3-\2-\1")
    ]


def _clock_times(texts: pd.Series) -> np.ndarray:
    parts = texts.str.replace(",", ".").str.extract(_CLOCK)
    half = parts.pop(3).str.lower()
    hours, minutes, seconds = (parts[part].astype(float) for part in parts)
    # Beside times of three parts, 1:30 could be hours and minutes, or minutes and seconds.
    seconds = seconds.mask(seconds.isna() & (half.notna() | seconds.isna().all()), 0)
    hours = hours.where(half.isna(), hours % 12 + 12 * half.isin(["p"]))
    return pd.to_timedelta(3600 * hours + 60 * minutes + seconds, unit="s").to_numpy()
