"""Which sequence each row of a table belongs to, and what that sequence is labeled."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc

from ssl_seq.io.columns import Roles
from ssl_seq.io.options import ReadOptions, as_label, as_text, typed_labels
from ssl_seq.io.table import Table, is_text

_SUMMARY_IDS = ("total", "totals", "grand total", "sum", "average", "mean")
_GLANCE = 1000
PERSON = re.compile(r"(?i)(subject|subj|participant|patient|person|user|speaker|session)[ _.]?(id|no|number)?")


def encode(table: Table, column: int, read: Callable[[Any], Any] = as_text) -> tuple[np.ndarray, list[Any]]:
    """Each row's index into the distinct values that `read` finds in the column, or -1 where it finds none."""
    codes, values = table.codes(column)
    values = list(map(read, values))
    distinct = {value: code for code, value in enumerate(dict.fromkeys(x for x in values if x not in (None, "")))}
    codes = np.array([distinct.get(value, -1) for value in values], np.int32)[codes]
    for value, code in distinct.items():
        if isinstance(value, str) and "\n" in value:  # Two stray quotes swallow the rows between them.
            raise ValueError(f"{table.cell(int((codes == code).argmax()), column)} spans lines; check its quotes")
    return codes, list(distinct)


def find_owners(table: Table, columns: Sequence[int]) -> tuple[np.ndarray, list[str]]:
    """Each row's sequence number, in order of first appearance, and the sequences' ids: `a/b` for two `columns`."""
    owners, ids = encode(table, columns[0])
    if owners.min() < 0:
        raise ValueError(
            f"{table.place(int(owners.argmin()))} has no sequence id; every row below the header needs one"
        )
    if ids[-1].casefold().rstrip(":") in _SUMMARY_IDS and owners.argmax() == len(owners) - 1:
        raise ValueError(f"{table.place(len(owners) - 1)} looks like a summary row ({ids[-1]!r}); remove it")
    for column in columns[1:]:
        codes, names = encode(table, column)
        size, names = len(names) + 1, ["", *names]
        pairs = pc.dictionary_encode(owners.astype(np.int64) * size + codes + 1)
        owners = pairs.indices.to_numpy()
        ids = [f"{ids[pair // size]}/{names[pair % size]}" for pair in pairs.dictionary.to_pylist()]
    return owners, ids


def find_labels(table: Table, column: int, owners: np.ndarray, ids: list[str], options: ReadOptions) -> np.ndarray:
    """[N] each sequence's label, which any of its rows may give."""
    is_plain = is_text(table.columns[column]) and not table.keeps_types
    codes, values = encode(table, column, (lambda cell: as_label(cell, options.marks)) if is_plain else _typed)
    rows = np.flatnonzero(codes >= 0)
    first = np.full(len(ids), len(codes))
    np.minimum.at(first, owners[rows], rows)
    chosen = np.concatenate([codes, [-1]])[first]
    conflicts = rows[codes[rows] != chosen[owners[rows]]]
    if len(conflicts):
        row, owner = conflicts[0], owners[conflicts[0]]
        raise ValueError(
            f"sequence {ids[owner]} has two labels: {values[chosen[owner]]!r} on {table.place(first[owner])} "
            f"and {values[codes[row]]!r} on {table.place(row)}"
        )
    labels = [None if code < 0 else values[code] for code in chosen.tolist()]
    return np.fromiter(labels if table.keeps_types else typed_labels(labels, options.marks), object, len(ids))


def _typed(cell: Any) -> Any:
    if isinstance(cell, float):  # A column of integers turns to floats once it has gaps.
        return None if math.isnan(cell) else int(cell) if cell.is_integer() else cell
    return as_text(cell) if isinstance(cell, str) else cell


def first_change(table: Table, column: int, groups: np.ndarray) -> int | None:
    """A row whose cell differs from another of its group. An empty cell differs from none."""
    for rows in (slice(_GLANCE), slice(None)):  # Most columns change at once, and encoding them whole is slow.
        codes, values = table.codes(column, rows)
        texts = [as_text(value) for value in values]
        codes = np.where(np.array(texts, object) == "", -1, np.unique(texts, return_inverse=True)[1])[codes]
        usual = np.full(groups.max() + 1, -1)
        usual[groups[rows][codes >= 0][::-1]] = codes[codes >= 0][::-1]
        if (changes := (codes >= 0) & (codes != usual[groups[rows]])).any():
            return int(changes.argmax())
    return None


def ways_to_split(table: Table, roles: Roles, column: int) -> str:
    """The remedies for a column that shows a sequence to be several things."""
    name = table.names[column]
    both = ",".join(table.names[at] for at in (column, *roles.sequence))
    ways = [f"--sequence_column {both} if it tells recordings apart"] * bool(roles.sequence)
    if not ways or not (column == roles.label or PERSON.fullmatch(name)):
        ways.append(f"--channel_column {name} if it names each row's channel")
    return f"pass {', or '.join(ways)}"


def refuse_merged(table: Table, roles: Roles, owners: np.ndarray, ids: list[str]) -> None:
    """Refuses ids that come back after others' rows, while a column that was steady has changed with them."""
    runs = np.cumsum(np.diff(owners, prepend=owners[:1]) != 0)
    if runs[-1] + 1 == len(ids) or 2 * (runs[-1] + 1) > len(owners):  # None comes back, or rows are interleaved.
        return
    for column in [*roles.others, *([] if roles.label is None else [roles.label])]:
        if first_change(table, column, runs) is None and (row := first_change(table, column, owners)) is not None:
            raise ValueError(
                f"{table.cell(row, column)} has changed, and the id {ids[owners[row]]} comes back with it; "
                f"{ways_to_split(table, roles, column)}"
            )


def refuse_stacked(table: Table, roles: Roles, owners: np.ndarray) -> None:
    """Refuses a table whose first sequence has each time once for every value of some other column."""
    if roles.time is None:
        return
    rows = np.flatnonzero(owners == 0)
    times = pc.dictionary_encode(table.columns[roles.time].take(rows).combine_chunks(), "encode")
    count = len(times.dictionary)
    if not 2 <= count <= 0.8 * len(rows):
        return
    for column in roles.others:
        codes, values = table.codes(column, rows)
        pairs = times.indices.to_numpy().astype(np.int64) * len(values) + codes
        if len(values) * max(count, 4) <= 2 * len(rows) and len(np.unique(pairs)) == len(rows):
            raise ValueError(
                f"rows of one sequence and time differ in column {table.names[column]!r}; "
                f"{ways_to_split(table, roles, column)}"
            )
