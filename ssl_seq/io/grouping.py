"""Which sequence each row of a table belongs to, and what that sequence is labeled."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ssl_seq.io.columns import Roles
from ssl_seq.io.numbers import GLANCE
from ssl_seq.io.options import cell_text, typed_labels
from ssl_seq.io.table import factorize_cells, place, refuse_cells

_SUMMARY_IDS = ("total", "totals", "grand total", "sum", "average", "mean")


class Groups(NamedTuple):
    """Each row's index [F] into the `names` [N], in order of first appearance; -1 for none."""

    codes: np.ndarray
    names: np.ndarray


def group_by(cells: pd.Series, read: Callable[[Any], Any] = cell_text) -> Groups:
    """Groups the rows by what `read` finds in their cell. None and "" are no group."""
    codes, values = factorize_cells(cells)
    found = ("" if value is pd.NA else read(value) for value in values.astype(object))
    merged, names = pd.factorize(np.fromiter((None if x == "" else x for x in found), object))
    return Groups(merged.astype(np.int32)[codes], names)


def _by_name(cells: pd.Series, read: Callable[[Any], Any] = cell_text) -> Groups:
    """As `group_by`, for ids and labels, which never hold a line break."""
    groups = group_by(cells, read)
    for code, name in enumerate(groups.names):
        if "\n" in str(name):  # Two stray quotes swallow the rows between them.
            refuse_cells(cells, groups.codes == code, "spans lines; check its quotes")
    return groups


def find_sequences(columns: list[pd.Series]) -> Groups:
    """The rows of each sequence, named by its id: `a/b` for two `columns`."""
    first, *others = columns
    owners, ids = _by_name(first)
    if owners.min() < 0:
        where = place(first, owners.argmin())
        raise ValueError(f"{where} has no sequence id; every row below the header needs one")
    if ids[-1].casefold().rstrip(":") in _SUMMARY_IDS and owners.argmax() == len(owners) - 1:
        raise ValueError(f"{place(first, -1)} looks like a summary row ({ids[-1]!r}); remove it")
    for codes, names in map(_by_name, others):
        names = np.append("", names)
        owners, pairs = pd.factorize(owners.astype(np.int64) * len(names) + codes + 1)
        ids = ids[pairs // len(names)] + "/" + names[pairs % len(names)]
    return Groups(owners, ids)


def find_labels(roles: Roles, sequences: Groups) -> np.ndarray:
    """[N] each sequence's label, which any of its rows may give. A file's labels become text."""
    owners, ids = sequences
    cells, marks, is_file = roles.label, roles.options.marks, roles.table.row_names is None
    if cells is None:
        return np.full(len(ids), None, object)

    def read(cell: Any) -> Any:
        if isinstance(cell, float) and cell.is_integer():  # Integers turn to floats beside gaps.
            cell = int(cell)
        if is_file and isinstance(cell, int):  # Whether -1 is a class is for `typed_labels` to say.
            return cell
        cell = cell_text(cell) if is_file or isinstance(cell, str) else cell
        return None if marks.is_unlabeled(cell) else cell

    codes, names = _by_name(cells, read)
    chosen, changes = _first_codes(codes, owners)
    if changes.any():
        row = changes.argmax()
        first = ((owners == owners[row]) & (codes >= 0)).argmax()
        found = " and ".join(f"{names[codes[at]]!r} on {place(cells, at)}" for at in (first, row))
        raise ValueError(f"sequence {ids[owners[row]]} has two labels: {found}")
    labels = np.fromiter([*names, None], object)[chosen]
    is_mixed = len({isinstance(name, str) for name in names}) > 1
    return np.array(typed_labels(labels, marks), object) if is_file or is_mixed else labels


def _first_codes(codes: np.ndarray, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[N] each owner's first code other than -1, and [F] the rows that have another."""
    is_filled = codes >= 0
    first = np.full(owners.max() + 1, -1, codes.dtype)
    first[owners[is_filled][::-1]] = codes[is_filled][::-1]
    return first, is_filled & (codes != first[owners])


def first_change(cells: pd.Series, owners: np.ndarray) -> int | None:
    """A row that differs from an earlier one of its owner. An empty cell differs from none."""
    for rows in slice(GLANCE), slice(None):  # Most columns change at once, and are slow to group.
        _, changes = _first_codes(group_by(cells.iloc[rows]).codes, owners[rows])
        if changes.any():
            return int(changes.argmax())
    return None
