"""Puts each sequence's rows in time order, for times given as numbers, dates or clock times."""

import contextlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ssl_seq.io.numbers import is_number, to_floats
from ssl_seq.io.options import ReadOptions
from ssl_seq.io.table import Table, is_text


def time_order(table: Table, column: int | None, owners: np.ndarray, options: ReadOptions) -> np.ndarray | None:
    """The rows sorted by sequence (`owners`) and then by time; None where they already are."""
    grouped = None if (owners[1:] >= owners[:-1]).all() else pc.sort_indices(pa.array(owners)).to_numpy()
    if column is None:
        return grouped
    order, *others = (_order(table, column, owners, grouped, times) for times in read_times(table, column, options))
    for other in others:
        first, second = (np.arange(len(owners)) if rows is None else rows for rows in (order, other))
        if (first != second).any():
            raise ValueError(
                f"{table.cell(first[(first != second).argmax()], column)} could be day-first or month-first, which "
                "changes the order; pass --time_format, such as %d/%m/%Y or %m/%d/%Y"
            )
    return order


def read_times(table: Table, column: int, options: ReadOptions) -> list[np.ndarray]:
    """A sortable value for each row. Dates that fit both day-first and month-first give two such readings.

    Clock times come as timedelta64, since they may wrap at midnight.
    """
    cells = table.columns[column]
    if cells.null_count:
        raise ValueError(f"{table.place(pc.index(cells.is_null(), True).as_py())} has no time")
    if pa.types.is_time(cells.type):
        return [cells.cast(pa.time64("ns")).cast(pa.int64()).to_numpy().astype("timedelta64[ns]")]
    if pa.types.is_temporal(cells.type) or pa.types.is_integer(cells.type):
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
            return [cells.cast(iso).cast(pa.int64()).to_numpy()]
    from ssl_seq.io.dates import UnreadableTime, parse_times  # Only other spellings need pandas.

    encoded = pc.utf8_trim_whitespace(cells).combine_chunks().dictionary_encode()
    codes = encoded.indices.to_numpy()
    try:
        return [times[codes] for times in parse_times(encoded.dictionary.to_pandas(), time_format)]
    except UnreadableTime as error:
        raise ValueError(f"{table.cell(int((codes == error.position).argmax()), column)} {error}") from None


def _order(
    table: Table, column: int, owners: np.ndarray, grouped: np.ndarray | None, times: np.ndarray
) -> np.ndarray | None:
    rows = slice(None) if grouped is None else grouped
    sorted_owners, times = owners[rows], times[rows]
    same_sequence = sorted_owners[1:] == sorted_owners[:-1]
    steps_back = same_sequence & (times[1:] < times[:-1])
    if not steps_back.any():
        return grouped
    keys = pa.record_batch({"owner": sorted_owners, "time": times})
    order = pc.sort_indices(keys, [("owner", "ascending"), ("time", "ascending")]).to_numpy()
    gaps = np.diff(times[order])
    order = order if grouped is None else grouped[order]
    # Where a sequence's rows are in order already, the file has settled these two doubts.
    reordered = same_sequence & np.isin(sorted_owners[1:], sorted_owners[1:][steps_back], kind="table")
    doubts = {"repeats a time in a sequence whose rows are out of order, so the order is unknown": ~gaps.astype(bool)}
    if times.dtype.kind == "m":
        doubts["may belong to a sequence that runs past midnight; add the dates"] = gaps > np.timedelta64(12, "h")
    for cause, doubtful in doubts.items():
        if (doubtful & reordered).any():
            raise ValueError(f"{table.cell(order[1:][(doubtful & reordered).argmax()], column)} {cause}")
    return order
