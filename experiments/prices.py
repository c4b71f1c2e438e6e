"""Reads a series of closing prices from a CSV."""

import dataclasses
from pathlib import Path

import numpy as np
import pandas as pd

from ssl_seq.io.columns import without
from ssl_seq.io.delimited import parse_table
from ssl_seq.io.files import PathLike, naming, read_text
from ssl_seq.io.numbers import holds_only_words, is_number, to_floats
from ssl_seq.io.options import ReadOptions
from ssl_seq.io.ordering import time_order
from ssl_seq.io.table import Table, name_key, place, refuse_cells, text_at
from ssl_seq.io.times import read_clock

_DATE_NAMES = ("date", "datetime", "timestamp", "time", "day")
_PRICE_NAMES = ("adj close", "adj_close", "adjusted close", "close", "close/last", "last", "price")
_OTHER_QUOTES = ("open", "high", "low", "volume")


@dataclasses.dataclass(frozen=True, eq=False)
class Prices:
    """Positive closing prices, oldest first, with each one's date as the file spells it (or else its line)."""

    closes: np.ndarray
    dates: list[str]


def read_prices(path: PathLike, price_column: str | None = None, options: ReadOptions | None = None) -> Prices:
    """The file's prices in date order, without the days that have none. `options.time_column` names the dates."""
    options = options or ReadOptions()
    names = [name_key(name) for name in (price_column, options.time_column) if name]
    with naming(path):
        text = read_text(Path(path), options.encoding)
        table = parse_table(text, options, {*names, *_DATE_NAMES, *_PRICE_NAMES})
        options = dataclasses.replace(options, delimiter=table.delimiter)
        dates = _date_column(table, options.time_column)
        prices = _price_column(table, price_column, dates)
        (closes,) = to_floats([prices], options)
        refuse_cells(prices, (closes <= 0) | np.isinf(closes), "is not a positive price")
        rows = np.arange(len(closes)) if dates is None else _date_order(dates, options)
        rows = rows[~np.isnan(closes[rows])]
        if not len(rows):
            raise ValueError(f"column {prices.name!r} has no prices")
        if dates is None:
            return Prices(closes[rows], [place(prices, row) for row in rows])
        return Prices(closes[rows], dates.iloc[rows].str.strip().tolist())


def _date_column(table: Table, name: str | None) -> pd.Series | None:
    if name:
        return table.require(name, "--time_column")
    named = table.find(*_DATE_NAMES)
    first = text_at(table.columns[0], 0)
    is_dated = len(table.names) > 1 and any(map(str.isdigit, first)) and not is_number(first)
    return table.columns[0] if named is None and is_dated else named


def _price_column(table: Table, name: str | None, dates: pd.Series | None) -> pd.Series:
    named = table.require(name, "--price_column") if name else table.find(*_PRICE_NAMES)
    if named is not None:
        return named
    others = [x for x in without(table.columns, [dates]) if x.name and not holds_only_words(x)]
    if len(others) != 1 or table.find(*_OTHER_QUOTES) is not None:
        raise table.missing("close", "--price_column")
    return others[0]


def _date_order(dates: pd.Series, options: ReadOptions) -> np.ndarray:
    clock = read_clock(dates, options)
    cause = "appears twice; a file must hold one series, one row a date"
    refuse_cells(dates, pd.Index(clock.readings[0]).duplicated(), cause)
    return time_order(clock, np.zeros(len(dates), np.int32), "time")
