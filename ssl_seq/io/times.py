"""Puts each sequence's rows in time order, for times given as numbers, dates or clock times."""

import contextlib
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ssl_seq.io.numbers import is_number, to_floats
from ssl_seq.io.options import ReadOptions
from ssl_seq.io.table import Table, is_text
from ssl_seq.io.timing import even_steps, seconds_per_unit

_KEEP = "; pass --row_order file if the rows are in order"
_NO_CHANCE = 32  # So many shuffled rows never look like a clock that went back.


class Ordered(NamedTuple):
    rows: np.ndarray | None  # Sorted by sequence and then by time; None where they already are.
    steps: np.ndarray  # [N] as in `Corpus`.


def time_order(table: Table, column: int | None, owners: np.ndarray, options: ReadOptions) -> Ordered:
    """The order of the rows, given the sequence that each belongs to."""
    grouped = None if (owners[1:] >= owners[:-1]).all() else pc.sort_indices(pa.array(owners)).to_numpy()
    lengths = np.bincount(owners)
    if column is None:
        return Ordered(grouped, np.zeros(len(lengths)))
    readings = read_times(table, column, options)
    order, *others = (_order(table, column, owners, grouped, times, options.row_order) for times in readings)
    for other in others:
        first, second = (np.arange(len(owners)) if rows is None else rows for rows in (order, other))
        if (first != second).any():
            raise ValueError(
                f"{table.cell(first[(first != second).argmax()], column)} could be day-first or month-first, which "
                "changes the order; pass --time_format, such as %d/%m/%Y or %m/%d/%Y"
            )
    steps = np.fmin.reduce([even_steps(times if order is None else times[order], lengths) for times in readings])
    has_unit = readings[0].dtype.kind in "mM"
    return Ordered(order, steps if has_unit else steps * seconds_per_unit(table.names[column]))


def read_times(table: Table, column: int, options: ReadOptions) -> list[np.ndarray]:
    """A sortable value for each row. Dates that fit both day-first and month-first give two such readings.

    Dates come as datetime64, and clock times as timedelta64, since they may wrap at midnight.
    """
    cells = table.columns[column]
    if cells.null_count:
        raise ValueError(f"{table.place(pc.index(cells.is_null(), True).as_py())} has no time")
    if pa.types.is_time(cells.type):
        return [cells.cast(pa.time64("ns")).cast(pa.int64()).to_numpy().astype("timedelta64[ns]")]
    if pa.types.is_duration(cells.type):
        return [np.datetime64(0, "s") + cells.to_numpy()]
    if pa.types.is_temporal(cells.type):
        return [cells.to_numpy()]
    if pa.types.is_integer(cells.type):
        return [cells.to_numpy().astype(np.int64)]
    if is_text(cells) and (options.time_format or not is_number(cells[0].as_py())):
        return _dates(table, column, options.time_format)
    if is_text(cells):
        with contextlib.suppress(pa.ArrowInvalid):  # Nanoseconds since 1970 do not fit a float.
            cells[:100].cast(pa.int64())  # Arrow is slow to fail, so try a few first.
            return [cells.cast(pa.int64()).to_numpy()]
    (times,) = to_floats(table, [column], options.decimal or _fixed_point_mark(cells))
    if not np.isfinite(times).all():
        raise ValueError(f"{table.place(int(np.isfinite(times).argmin()))} has no time")
    return [times]


def _fixed_point_mark(cells: pa.ChunkedArray) -> str | None:
    """The mark in times that all have three digits after it: these sort the same whatever it means."""
    for mark in ".," if is_text(cells) else "":
        if all(
            pc.all(pc.match_substring_regex(part, rf"^\d+[{mark}]\d{{3}}$")).as_py() for part in (cells[:100], cells)
        ):
            return mark
    return None


def _dates(table: Table, column: int, time_format: str | None) -> list[np.ndarray]:
    cells = table.columns[column]
    for iso in () if time_format else (pa.timestamp("ns"), pa.timestamp("ns", "UTC")):
        with contextlib.suppress(pa.ArrowInvalid):
            cells[:100].cast(iso)
            return [cells.cast(iso).to_numpy()]
    from ssl_seq.io.dates import UnreadableTime, parse_times  # Only other spellings need pandas.

    encoded = pc.utf8_trim_whitespace(cells).combine_chunks().dictionary_encode()
    codes = encoded.indices.to_numpy()
    try:
        return [times[codes] for times in parse_times(encoded.dictionary.to_pandas(), time_format)]
    except UnreadableTime as error:
        raise ValueError(f"{table.cell(int((codes == error.position).argmax()), column)} {error}") from None


def _order(
    table: Table, column: int, owners: np.ndarray, grouped: np.ndarray | None, times: np.ndarray, row_order: str | None
) -> np.ndarray | None:
    rows = slice(None) if grouped is None else grouped
    sorted_owners, times = owners[rows], times[rows]
    same_sequence = sorted_owners[1:] == sorted_owners[:-1]
    steps_back = same_sequence & (times[1:] < times[:-1])
    if row_order == "file" or not steps_back.any():
        return grouped
    keys = pa.record_batch({"owner": sorted_owners, "time": times})
    order = pc.sort_indices(keys, [("owner", "ascending"), ("time", "ascending")]).to_numpy()
    gaps = np.diff(times[order])
    if row_order is None and (fall := _restart(sorted_owners, times, steps_back, order)) is not None:
        raise ValueError(
            f"{table.cell(np.arange(len(owners))[rows][fall], column)} falls back and rises again, as when a clock "
            "wraps or daylight saving ends; pass --row_order file if the rows are one recording in order, or "
            "--row_order time to sort them; another recording needs an id of its own"
        )
    order = order if grouped is None else grouped[order]
    # Where a sequence's rows are in order already, the file has settled these two doubts.
    reordered = same_sequence & np.isin(sorted_owners[1:], sorted_owners[1:][steps_back], kind="table")
    doubts = {"repeats a time in a sequence whose rows are out of order, so the order is unknown": ~gaps.astype(bool)}
    if times.dtype.kind == "m" and row_order is None:
        doubts["may belong to a sequence that runs past midnight, and has no date"] = gaps > np.timedelta64(12, "h")
    for cause, doubtful in doubts.items():
        if (doubtful & reordered).any():
            raise ValueError(f"{table.cell(order[1:][(doubtful & reordered).argmax()], column)} {cause}{_KEEP}")
    return order


def _restart(owners: np.ndarray, times: np.ndarray, steps_back: np.ndarray, order: np.ndarray) -> int | None:
    """A row at which a clock started again, or None if the rows are merely shuffled. `order` would sort them.

    A clock restarts where two rising times are followed by two earlier ones that rise too. One fall in six of
    shuffled rows looks so; a stray row does not.
    """
    falls = np.flatnonzero(steps_back)
    first, last = np.maximum(falls - 1, 0), np.minimum(falls + 2, len(times) - 1)
    has_room = (last - first == 3) & (owners[first] == owners[last])
    rises = (times[first] <= times[falls]) & (times[falls + 1] <= times[last])
    restarts = has_room & rises & (times[falls + 1] <= times[first]) & (times[last] <= times[falls])
    lengths = np.bincount(owners)
    fall_counts = np.bincount(owners[falls], minlength=len(lengths))
    restart_counts = np.bincount(owners[falls], restarts, minlength=len(lengths))
    still_adjacent = np.bincount(owners[1:], np.diff(order) == 1, minlength=len(lengths))
    are_blocks = (fall_counts > 2) & (2 * still_adjacent > lengths)  # Pieces of one recording, joined in any order.
    is_suspect = (restart_counts > 0) & (restart_counts >= fall_counts - (fall_counts > 2)) & ~are_blocks
    if 2 * is_suspect.sum() <= np.count_nonzero(fall_counts):
        is_suspect &= lengths >= _NO_CHANCE
    suspects = falls[restarts & is_suspect[owners[falls]]]
    return int(suspects[0]) + 1 if len(suspects) else None
