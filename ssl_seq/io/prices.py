"""Reads a series of closing prices from a CSV."""

import dataclasses
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from ssl_seq.io.delimited import read_table
from ssl_seq.io.files import PathLike, naming
from ssl_seq.io.numbers import holds_only_words, is_number, to_floats
from ssl_seq.io.options import ReadOptions
from ssl_seq.io.table import Table
from ssl_seq.io.times import read_times, time_order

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
    names = [name for name in (price_column, options.time_column) if name]
    with naming(path):
        table = read_table(Path(path), options, [*names, *_DATE_NAMES, *_PRICE_NAMES])
        date = _date_column(table, options.time_column)
        price = table.require(price_column, "--price_column") if price_column else _price_column(table, date)
        (closes,) = to_floats(table, [price], options.decimal)
        if (unusable := (closes <= 0) | np.isinf(closes)).any():
            raise ValueError(f"{table.cell(int(unusable.argmax()), price)} is not a positive price")
        rows = np.arange(len(table)) if date is None else _date_order(table, date, options)
        rows = rows[~np.isnan(closes[rows])]
        if not len(rows):
            raise ValueError(f"column {table.names[price]!r} has no prices")
        if date is None:
            return Prices(closes[rows], [table.place(row) for row in rows])
        return Prices(closes[rows], pc.utf8_trim_whitespace(table.columns[date].take(rows)).to_pylist())


def _date_column(table: Table, name: str | None) -> int | None:
    if name:
        return table.require(name, "--time_column")
    named = table.find(_DATE_NAMES)
    first = table.columns[0][0].as_py().strip()
    is_dated = len(table.names) > 1 and any(map(str.isdigit, first)) and not is_number(first)
    return 0 if named is None and is_dated else named


def _price_column(table: Table, date: int | None) -> int:
    named = table.find(_PRICE_NAMES)
    others = [column for column, name in enumerate(table.names) if name and column != date]
    others = [column for column in others if not holds_only_words(table.columns[column])]
    if named is None and (len(others) != 1 or table.find(_OTHER_QUOTES) is not None):
        raise ValueError(f"name the column of prices with --price_column (the columns are {', '.join(table.names)})")
    return others[0] if named is None else named


def _date_order(table: Table, date: int, options: ReadOptions) -> np.ndarray:
    times = read_times(table, date, options)[0]
    repeats = np.setdiff1d(np.arange(len(times)), np.unique(times, return_index=True)[1])
    if len(repeats):
        raise ValueError(f"{table.cell(repeats[0], date)} appears twice; a file must hold one series, one row a date")
    order = time_order(table, date, np.zeros(len(table), np.int32), dataclasses.replace(options, row_order="time")).rows
    return np.arange(len(table)) if order is None else order
