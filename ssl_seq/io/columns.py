"""Decides what each column of a table is for."""

import collections
import dataclasses
import re
import warnings

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ssl_seq.core.labels import as_tuple
from ssl_seq.io.numbers import STARTS_AS_NUMBER, is_word
from ssl_seq.io.options import COLUMN_OPTIONS, ReadOptions
from ssl_seq.io.table import Table, is_text

TIME_NAMES = ("time", "timestamp")
_UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+)*|__index_level_\d+__|\.\.\.\d+")
_COUNTER_NAMES = ("index", "level_0", "row", "#")


@dataclasses.dataclass(frozen=True)
class Roles:
    """Positions of a table's columns. `others` have no named role, and are no index."""

    sequence: list[int]
    label: int | None
    time: int | None
    channel: int | None
    others: list[int]


def known_names(options: ReadOptions) -> list[str]:
    """The names that mark a row as the header."""
    given = [name for own in (options, options.like) for field in COLUMN_OPTIONS for name in _names(own, field)]
    return ["sequence", "label", *TIME_NAMES, *given, *(part for name in given for part in name.split(","))]


def _names(options: ReadOptions | None, field: str) -> tuple[str, ...]:
    return as_tuple(getattr(options, field, None))


def with_training_columns(table: Table, options: ReadOptions) -> ReadOptions:
    """The options, with the columns that a model's training data was read by, where this table has them."""
    found = {}
    for field in COLUMN_OPTIONS:
        names = _split(table, _names(options.like, field))
        if names and not _names(options, field) and all(table.find([name]) is not None for name in names):
            found[field] = getattr(options.like, field)
    return dataclasses.replace(options, **found)


def _split(table: Table, names: tuple[str, ...]) -> tuple[str, ...]:
    """`a,b` names two columns, unless there is one of that name."""
    return tuple(names[0].split(",")) if len(names) == 1 and table.find(names) is None else names


def find_roles(table: Table, options: ReadOptions, needs_sequence: bool = True) -> Roles:
    """A column named in `options` must be there, except the label's, so that the same options fit unlabeled files."""
    names = _split(table, _names(options, "sequence_column"))
    if names and needs_sequence:
        sequence = [table.require(name, "--sequence_column") for name in names]
    else:
        sequence = [column for name in names or ["sequence"] if (column := table.find([name])) is not None]
    label = table.find([options.label_column or "label"])
    time = table.require(options.time_column, "--time_column") if options.time_column else table.find(TIME_NAMES)
    channel = table.require(options.channel_column, "--channel_column") if options.channel_column else None
    named = {*sequence, label, time, channel}
    others = [column for column in range(len(table.names)) if column not in named]
    return Roles(sequence, label, time, channel, [x for x in others if not _is_index(table, x, not options.channels)])


def check_channels(table: Table, channels: list[int]) -> None:
    if not channels:
        raise ValueError(f"no column of numbers is left to be a channel (the columns are {', '.join(table.names)})")
    name, count = collections.Counter(table.names[column] for column in channels).most_common(1)[0]
    if count > 1:
        raise ValueError(f"{count} channels are named {name!r}")


def leave_out(name: str, reason: str, options: ReadOptions, remedy: str = "") -> None:
    if options.like is None:  # A model has chosen its channels already.
        warnings.warn(f"column {name!r} {reason}, so it is not used as a channel{remedy}", stacklevel=1)


def without_units_row(table: Table) -> Table:
    """The table less a first row that gives units: words above numbers, no number, and no id or label of the next."""
    if len(table) < 2 or not table.has_header:
        return table
    has_units = False
    for cells in table.columns:
        above, below = ("" if cell is None else str(cell).strip() for cell in cells[:2].to_pylist())
        if (STARTS_AS_NUMBER.match(above) and not re.match(r"1/\D", above)) or (above and above == below):
            return table
        has_units |= (above == "-" or is_word(above)) and bool(STARTS_AS_NUMBER.match(below))
    if has_units:
        warnings.warn(f"{table.place(0)} is taken for the columns' units, and skipped", stacklevel=1)
    return table.without_first_row() if has_units else table


def _is_index(table: Table, column: int, is_strict: bool) -> bool:
    """Whether the column only numbers the rows, or is empty. Any other needs a name, if `is_strict`."""
    cells, name = table.columns[column], table.names[column]
    if column == 0 and name.casefold() in _COUNTER_NAMES:
        return _counts_rows(cells)
    if not _UNNAMED.fullmatch(name):
        return False
    is_leading = name.startswith("__index") or all(map(_UNNAMED.fullmatch, table.names[:column]))
    filled = pc.not_equal(pc.utf8_trim_whitespace(cells), "") if is_text(cells) else cells.is_valid()
    if is_strict and not is_leading and (row := pc.index(filled, True).as_py()) >= 0:
        raise ValueError(f"{table.place(row)} has a value in column {column + 1}, which has no name")
    return True


def _counts_rows(cells: pa.ChunkedArray) -> bool:
    """Whether the column is 0, 1, 2, ... or 1, 2, 3, ... in any order, unlike a glove's `index` finger."""
    try:
        numbers = np.sort(cells.cast(pa.int64()).to_numpy())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return False
    return bool(numbers[0] in (0, 1) and (np.diff(numbers) == 1).all())
