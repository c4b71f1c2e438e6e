"""Decides what each column of a table of frames is for."""

import collections
import dataclasses
import re
import warnings

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ssl_seq.io.numbers import holds_only_words
from ssl_seq.io.options import ReadOptions
from ssl_seq.io.table import Table, is_text

_TIME_NAMES = ("time", "timestamp")
_UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+)*|__index_level_\d+__|\.\.\.\d+")
_COUNTER_NAMES = ("index", "level_0", "row", "#")


@dataclasses.dataclass(frozen=True)
class Roles:
    """Positions of a table's columns."""

    sequence: int | None
    label: int | None
    time: int | None
    channels: list[int]


def known_names(options: ReadOptions) -> list[str]:
    """The names that mark a row as the header."""
    times = [options.time_column] if options.time_column else _TIME_NAMES
    return [options.sequence_column or "sequence", options.label_column or "label", *times, *(options.channels or ())]


def find_roles(table: Table, options: ReadOptions, needs_sequence: bool) -> Roles:
    """A column named in `options` must be there, except the label's, so that the same options fit unlabeled files."""
    name = options.sequence_column or "sequence"
    sequence = table.require(name, "--sequence_column") if needs_sequence else table.find([name])
    label = table.find([options.label_column or "label"])
    time = table.require(options.time_column, "--time_column") if options.time_column else table.find(_TIME_NAMES)
    if options.channels:
        channels = [table.require(name, "--channels") for name in options.channels]
    else:
        others = [column for column in range(len(table.names)) if column not in (sequence, label, time)]
        channels = [column for column in others if _is_channel(table, column)]
    if not channels:
        raise ValueError(f"no column of numbers is left to be a channel (the columns are {', '.join(table.names)})")
    name, count = collections.Counter(table.names[column] for column in channels).most_common(1)[0]
    if count > 1:
        raise ValueError(f"{count} channels are named {name!r}")
    return Roles(sequence, label, time, channels)


def _is_channel(table: Table, column: int) -> bool:
    cells, name = table.columns[column], table.names[column]
    if column == 0 and name.casefold() in _COUNTER_NAMES:
        return not _counts_rows(cells)
    if _UNNAMED.fullmatch(name):
        _check_unnamed(table, column)
        return False
    if holds_only_words(cells):
        warnings.warn(f"column {name!r} holds text, so it is not used as a channel", stacklevel=1)
        return False
    return True


def _check_unnamed(table: Table, column: int) -> None:
    """A column without a name must be a leading index, or empty."""
    cells, name = table.columns[column], table.names[column]
    is_index = name.startswith("__index") or all(map(_UNNAMED.fullmatch, table.names[:column]))
    filled = pc.not_equal(pc.utf8_trim_whitespace(cells), "") if is_text(cells) else cells.is_valid()
    if not is_index and (row := pc.index(filled, True).as_py()) >= 0:
        raise ValueError(f"{table.place(row)} has a value in column {column + 1}, which has no name")


def _counts_rows(cells: pa.ChunkedArray) -> bool:
    """Whether the column is 0, 1, 2, ... or 1, 2, 3, ... in any order, unlike a glove's `index` finger."""
    try:
        numbers = np.sort(cells.cast(pa.int64()).to_numpy())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return False
    return bool(numbers[0] in (0, 1) and (np.diff(numbers) == 1).all())
