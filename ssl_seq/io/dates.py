"""Dates and clock times as people and spreadsheets spell them."""

import warnings

import numpy as np
import pandas as pd

_CLOCK = r"(?i)^(\d+):([0-5]\d(?:[.,]\d+)?)(?::([0-6]\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?$"
_DAY_AND_MONTH = r"^(\d{1,2})[/.-] ?(\d{1,2})[/.-] ?(\d{4}|\d{2})\b,?(.*)$"
_DURATION = r"\d+ days? .*|[\d.]+ ?(?:ns|us|ms|s|sec|min|h)"
_EPOCH = np.datetime64(0, "s")  # Added to durations, since only clock times wrap at midnight.
_CENTURY_DOUBT = np.timedelta64(50 * 365, "D")


class UnreadableTime(ValueError):
    """Says what is wrong with the text at `position`."""

    def __init__(self, position: int, cause: str) -> None:
        super().__init__(cause)
        self.position = position


def parse_times(texts: pd.Series, time_format: str | None) -> list[np.ndarray]:
    """Sortable values for `texts`: one array, or two where both day-first and month-first fit every date."""
    if time_format:
        return [_complete(_to_datetime(texts, time_format), f"does not fit --time_format {time_format}")]
    if texts[:1].str.match(_CLOCK).all():
        return [_clock_times(texts)]
    if texts[:1].str.fullmatch(_DURATION).all():
        return [_complete(_EPOCH + pd.to_timedelta(texts, errors="coerce").to_numpy(), "is not a duration")]
    readings = _day_and_month(texts) if texts[:1].str.match(_DAY_AND_MONTH).all() else [_any_date(texts)]
    fewest_gaps = min(np.isnat(times).sum() for times in readings)
    readings = [times for times in readings if np.isnat(times).sum() == fewest_gaps]
    keys = [_complete(times, "is not a number, date or clock time; see --time_format") for times in readings]
    if not texts.str.contains(r"\d{4}").any() and np.ptp(readings[0]) > _CENTURY_DOUBT:
        raise UnreadableTime(int(keys[0].argmax()), "has a two-digit year whose century is unclear; write four digits")
    return keys


def _complete(times: np.ndarray, cause: str) -> np.ndarray:
    if np.isnat(times).any():
        raise UnreadableTime(int(np.isnat(times).argmax()), cause)
    return times


def _to_datetime(texts: pd.Series, time_format: str) -> np.ndarray:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # What pandas cannot read becomes NaT, which is reported with its line.
        return pd.to_datetime(texts, format=time_format, errors="coerce", utc=True).dt.tz_localize(None).to_numpy()


def _any_date(texts: pd.Series) -> np.ndarray:
    times = _to_datetime(texts, "ISO8601")
    if not np.isnat(times).any():
        return times
    # Parsed one at a time, a stray 01/02/2024, or a word such as "May" or "now", would be guessed at.
    return _to_datetime(texts.where(~texts.str.match(_DAY_AND_MONTH) & texts.str.contains(r"\d\D+\d")), "mixed")


def _day_and_month(texts: pd.Series) -> list[np.ndarray]:
    first, second, year, clock = (part for _, part in texts.str.extract(_DAY_AND_MONTH).items())
    year = year.where(year.str.len() == 4, year.map(lambda short: f"{19 if str(short) >= '69' else 20}{short}"))
    return [
        _any_date(
            (year + "-" + month.str.zfill(2) + "-" + day.str.zfill(2) + clock).where(month.astype(float) <= 12, "")
        )
        for month, day in ((first, second), (second, first))
    ]


def _clock_times(texts: pd.Series) -> np.ndarray:
    parts = texts.str.extract(_CLOCK)
    hours, minutes, seconds = (parts[part].astype("string").str.replace(",", ".").astype(float) for part in range(3))
    if hours.isna().any():
        raise UnreadableTime(int(hours.isna().argmax()), "is not a clock time like the first")
    is_short = seconds.isna() & parts[3].isna()
    if is_short.any() and seconds.notna().any():
        raise UnreadableTime(int(is_short.argmax()), "could be hours:minutes or minutes:seconds; write all three parts")
    hours = hours.where(parts[3].isna(), hours % 12 + 12 * parts[3].isin(["p", "P"]))
    return pd.to_timedelta(3600 * hours + 60 * minutes + seconds.fillna(0), unit="s").to_numpy()
