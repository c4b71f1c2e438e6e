"""Puts each sequence's rows in time order, and refuses where that order would be a guess."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ssl_seq.io.table import cell_error
from ssl_seq.io.times import Clock

_FORMATS = "pass --time_format, such as %d/%m/%Y or %m/%d/%Y"
_TWO_ORDERS = f"could be day-first or month-first, which changes the order; {_FORMATS}"
_RESTART = (
    "falls back and rises again, as when a clock wraps or daylight saving ends; "
    "pass --row_order file if the rows are one recording in order, or --row_order time "
    "to sort them; another recording needs an id of its own"
)
_KEEP = "pass --row_order file if the rows are in order"
_TIE = f"repeats a time in a sequence whose rows are out of order, so the order is unknown; {_KEEP}"
_MIDNIGHT = f"may belong to a sequence that runs past midnight, and has no date; {_KEEP}"
_HALF_A_DAY = np.timedelta64(12, "h")
_NO_CHANCE = 32  # So many shuffled rows never look like a clock that went back.


def time_order(clock: Clock | None, owners: np.ndarray, row_order: str | None) -> np.ndarray:
    """The rows by sequence, and then by time."""
    is_grouped = (owners[1:] >= owners[:-1]).all()
    rows = np.arange(len(owners)) if is_grouped else np.asarray(pc.sort_indices(owners), int)
    if clock is None or row_order == "file":
        return rows
    owners, is_wary = owners[rows], row_order is None
    order, *others = (_sorted(clock.cells, rows, owners, x[rows], is_wary) for x in clock.readings)
    for other in others:
        _refuse_rows(clock.cells, order[order != other], _TWO_ORDERS)
    return order


def _refuse_rows(cells: pd.Series, rows: np.ndarray, cause: str) -> None:
    if len(rows):
        raise cell_error(cells, rows[0], cause)


def _sorted(
    cells: pd.Series,
    rows: np.ndarray,
    owners: np.ndarray,
    times: np.ndarray,
    is_wary: bool,
) -> np.ndarray:
    """The `rows` in the order of their `times`, within each run of `owners`."""
    is_inside = owners[1:] == owners[:-1]
    falls = np.flatnonzero(is_inside & (times[1:] < times[:-1]))
    if not len(falls):
        return rows
    keys = pa.record_batch({"owner": owners, "time": times})
    order = pc.sort_indices(keys, [("owner", "ascending"), ("time", "ascending")]).to_numpy()
    if is_wary:
        _refuse_rows(cells, rows[_restarts(owners, times, falls, order)], _RESTART)
    rows, gaps = rows[order], np.diff(times[order])
    # Where a sequence's rows are in order already, the file has settled these two doubts.
    is_moved = is_inside & np.isin(owners[1:], owners[falls], kind="table")
    _refuse_rows(cells, rows[1:][is_moved & ~gaps.astype(bool)], _TIE)
    if is_wary and times.dtype.kind == "m":
        _refuse_rows(cells, rows[1:][is_moved & (gaps > _HALF_A_DAY)], _MIDNIGHT)
    return rows


def _restarts(
    owners: np.ndarray,
    times: np.ndarray,
    falls: np.ndarray,
    order: np.ndarray,
) -> np.ndarray:
    """The rows at which a clock started again; none if they are merely shuffled.

    A clock restarts where two rising times are followed by two earlier ones that rise too. One
    fall in six of shuffled rows looks so; a stray row does not. `order` would sort the rows.
    """
    first, last = np.maximum(falls - 1, 0), np.minimum(falls + 2, len(times) - 1)
    restarts = (last - first == 3) & (owners[first] == owners[last])
    for outer in times[first], times[last]:
        restarts &= (times[falls + 1] <= outer) & (outer <= times[falls])
    lengths = np.bincount(owners)
    fall_counts = np.bincount(owners[falls], minlength=len(lengths))
    restart_counts = np.bincount(owners[falls], restarts, minlength=len(lengths))
    still_adjacent = np.bincount(owners[1:], np.diff(order) == 1, minlength=len(lengths))
    falls_often = fall_counts > 2
    are_blocks = falls_often & (2 * still_adjacent > lengths)  # Pieces, joined in any order.
    is_suspect = (restart_counts >= np.maximum(fall_counts - falls_often, 1)) & ~are_blocks
    if 2 * is_suspect.sum() <= np.count_nonzero(fall_counts):
        is_suspect &= lengths >= _NO_CHANCE
    return falls[restarts & is_suspect[owners[falls]]] + 1
