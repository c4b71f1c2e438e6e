"""Decides what each column of a table is for."""

import collections
import dataclasses
import re
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd

from ssl_seq.core.labels import as_tuple
from ssl_seq.io.numbers import STARTS_AS_NUMBER, is_word
from ssl_seq.io.options import COLUMN_OPTIONS, ReadOptions
from ssl_seq.io.table import Table, as_strings, name_key, place, text_at

TIME_NAMES = ("time", "timestamp")
_PEOPLE = "subject|subj|participant|patient|person|user|speaker|session"
PERSON = re.compile(rf"(?i)({_PEOPLE})[ _.]?(id|no|number)?")
_UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+)*|__index_level_\d+__|\.\.\.\d+")
_INDEX_NAMES = ("index", "level_0", "row", "#")


class Roles(NamedTuple):
    """A table's columns by role, and the options that hold for it.

    `chosen` are those that `channels` names. `others` have no other role, and are no index.
    """

    table: Table
    options: ReadOptions
    sequence: list[pd.Series]
    label: pd.Series | None
    time: pd.Series | None
    channel: pd.Series | None
    chosen: list[pd.Series]
    others: list[pd.Series]


def known_keys(options: ReadOptions) -> set[str]:
    """The `name_key` of each name that marks a row as the header."""
    names = ["sequence", "label", *TIME_NAMES]
    for field in COLUMN_OPTIONS:
        for name in _names(options, field) + _names(options.like, field):
            names += [name, *name.split(",")]
    return set(map(name_key, names))


def _names(options: ReadOptions | None, field: str, table: Table | None = None) -> tuple[str, ...]:
    """`a,b` names two columns of a `table`, unless it has one of that name."""
    names = as_tuple(getattr(options, field, None))
    if table and len(names) == 1 and table.find(*names) is None:
        return tuple(names[0].split(","))
    return names


def _options_for(table: Table, options: ReadOptions) -> ReadOptions:
    """The options with the table's delimiter, and those columns of a model's that the table has."""
    found = {}
    for field in COLUMN_OPTIONS:
        names = _names(options.like, field, table)
        if names and not _names(options, field) and all(table.find(x) is not None for x in names):
            found[field] = getattr(options.like, field)
    return dataclasses.replace(options, delimiter=table.delimiter, **found)


def find_roles(table: Table, options: ReadOptions, needs_sequence: bool) -> Roles:
    """A named column must be there, except the label's, which an unlabeled file lacks."""
    if table.frame.empty:
        raise ValueError("there are no sequences" if needs_sequence else "it is empty")
    table = _without_units_row(table)
    options = _options_for(table, options)
    names = _names(options, "sequence_column", table)
    if names and needs_sequence:
        sequence = [table.require(name, "--sequence_column") for name in names]
    else:
        sequence = [cells for cells in map(table.find, names or ["sequence"]) if cells is not None]
    label = table.find(options.label_column or "label")
    time_name, channel_name = options.time_column, options.channel_column
    time = table.require(time_name, "--time_column") if time_name else table.find(*TIME_NAMES)
    channel = table.require(channel_name, "--channel_column") if channel_name else None
    chosen = [table.require(name, "--channels") for name in options.channels or ()]
    columns = [cells for at, cells in enumerate(table.columns) if not _is_index(table, at, options)]
    others = without(columns, [*sequence, label, time, channel])
    return Roles(table, options, sequence, label, time, channel, chosen, others)


def _without_units_row(table: Table) -> Table:
    """Units are a first row with words above numbers, no number, and no id or label of the next."""
    if len(table.frame) < 2 or not table.has_header:
        return table
    has_units = False
    for cells in table.columns:
        above, below = text_at(cells, 0), text_at(cells, 1)
        is_value = STARTS_AS_NUMBER.match(above) and not re.match(r"1/\D", above)
        if is_value or (above and above == below):
            return table
        has_units |= (above == "-" or is_word(above)) and bool(STARTS_AS_NUMBER.match(below))
    if not has_units:
        return table
    warnings.warn(f"{place(cells, 0)} is taken for the columns' units, and skipped", stacklevel=1)
    row_names = None if table.row_names is None else table.row_names[1:]
    return dataclasses.replace(table, frame=table.frame.iloc[1:], row_names=row_names)


def without(columns: list[pd.Series], unwanted: list[pd.Series]) -> list[pd.Series]:
    """By identity, since `==` compares the cells of a Series."""
    identities = set(map(id, unwanted))
    return [cells for cells in columns if id(cells) not in identities]


def check_channels(table: Table, channels: list[pd.Series]) -> None:
    if not channels:
        names = ", ".join(table.names)
        raise ValueError(f"no column of numbers is left to be a channel (the columns are {names})")
    ((name, count),) = collections.Counter(cells.name for cells in channels).most_common(1)
    if count > 1:
        raise ValueError(f"{count} channels are named {name!r}")


def leave_out(name: str, reason: str, options: ReadOptions, remedy: str = "") -> None:
    if options.like is None:  # A model has chosen its channels already.
        message = f"column {name!r} {reason}, so it is not used as a channel{remedy}"
        warnings.warn(message, stacklevel=1)


def _is_index(table: Table, at: int, options: ReadOptions) -> bool:
    """Whether a column only numbers the rows, or is empty. Any other channel needs a name."""
    cells, name = table.columns[at], table.names[at]
    if at == 0 and name.casefold() in _INDEX_NAMES:
        return _counts_rows(cells)
    if not _UNNAMED.fullmatch(name):
        return False
    is_leading = name.startswith("__index") or all(map(_UNNAMED.fullmatch, table.names[:at]))
    if is_leading or options.channels:
        return True
    is_filled = as_strings(cells).str.strip() != ""
    if is_filled.any():
        where = place(cells, is_filled.argmax())
        raise ValueError(f"{where} has a value in column {at + 1}, which has no name")
    return True


def _counts_rows(cells: pd.Series) -> bool:
    """Whether it is 0, 1, 2, ... or 1, 2, 3, ... in any order, unlike a glove's `index` finger."""
    try:
        numbers = np.sort(cells.astype("int64[pyarrow]"))
    except (ValueError, TypeError, NotImplementedError):
        return False
    return bool(numbers[0] in (0, 1) and (np.diff(numbers) == 1).all())
