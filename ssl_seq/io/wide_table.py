"""Turns a table with one row a sequence, such as `id,label,t0,t1,...`, into sequences."""

import collections
import re

import numpy as np
import pandas as pd

from ssl_seq.io.bookkeeping import is_named_like_a_clock
from ssl_seq.io.checks import without_padding
from ssl_seq.io.columns import Roles, check_channels, leave_out, without
from ssl_seq.io.corpus import Corpus, numbered_ids
from ssl_seq.io.grouping import Groups, factorize_cells, find_labels, find_sequences
from ssl_seq.io.limits import check_size
from ssl_seq.io.numbers import STARTS_AS_NUMBER, to_floats
from ssl_seq.io.options import ReadOptions, as_id
from ssl_seq.io.table import Table, as_strings, name_key, place

_NUMBERED = re.compile(r"(.*?)(\d+(?:\.\d+)?)(\D*)")
_ISO_DATE = re.compile(r"\d{4}-\d\d")
_LAG = re.compile(r"(?i)(\bt-|lag[_ ]?)$")  # t-3 comes before t-2.
_TIME_STEMS = re.compile(r"(?i)t|time|step|time.?step|frame|att|day|week|month|year|hour")
_ID = re.compile(r"(^|[\W_])(id|name|series|case|instance|sample|file)$")
_LABEL_NAMES = ("label", "class", "target", "y")
_FEWEST_STEPS = 4
MANY_STEPS = 20  # So many numbered columns are frames, whatever they are called.

Runs = dict[str, list[int]]  # The positions of each channel's columns, in time order.


def numbered_runs(names: list[str]) -> Runs:
    """The runs of columns that differ only in a number, by what their `names` share."""
    runs: dict[str, dict[int, float]] = collections.defaultdict(dict)
    for at, name in enumerate(names):
        if re.fullmatch(r"-?\d+(\.\d+)?", name):
            runs[""][at] = float(name)
        elif STARTS_AS_NUMBER.match(name) and re.search(r"\d\D+\d", name):  # Dates and clock times.
            runs[""][at] = int(re.sub(r"\D", "", name)) if _ISO_DATE.match(name) else at
        elif match := _NUMBERED.fullmatch(name):
            sign = -1 if _LAG.search(match[1]) else 1
            runs[f"{match[1]}{match[3]}".strip("_ .-")][at] = sign * float(match[2])
    long_runs = {stem: run for stem, run in runs.items() if len(run) >= _FEWEST_STEPS}
    return {stem: sorted(run, key=run.__getitem__) for stem, run in long_runs.items()}


def are_many(runs: Runs) -> bool:
    return any(len(run) >= MANY_STEPS for run in runs.values())


def is_id(name: str) -> bool:
    return bool(_ID.search(name_key(name)))


def from_wide_table(
    table: Table, roles: Roles, sequences: Groups | None, options: ReadOptions
) -> Corpus | None:
    """An unchecked corpus, or None if the rows are not whole sequences."""
    if options.layout == "long" or roles.channel is not None or (roles.chosen and not options.layout):
        return None
    runs = {} if roles.chosen else numbered_runs([cells.name for cells in roles.others])
    if not runs and not options.layout:
        return None
    ids = [cells for cells in roles.others if is_id(cells.name) and _is_distinct(cells)]
    steps = [roles.others[at] for run in runs.values() for at in run]
    steps = steps or roles.chosen or without(roles.others, ids)
    roles = roles._replace(others=without(roles.others, steps))
    if not (options.layout or _looks_wide(table, roles, sequences, runs, ids, options)):
        return None
    check_channels(table, steps)
    if len(set(map(len, runs.values()))) > 1:
        found = ", ".join(f"{len(run)} like {stem!r}" for stem, run in runs.items())
        raise ValueError(
            f"its runs of columns differ in length ({found}); "
            "list one sequence's columns with --channels and pass --layout wide"
        )
    naming = roles.sequence or ids[:1] or _row_names(table, [*steps, roles.label])
    sequences = sequences or _one_for_each_row(table, naming)
    if len(sequences.names) < len(table.frame):
        where = place(naming[0], pd.Index(sequences.codes).duplicated().argmax())
        raise ValueError(f"{where} repeats an id, so it is no whole sequence")
    for cells in without(roles.others, naming):
        leave_out(cells.name, "is not one of the numbered columns", options)
    count, channels = len(table.frame), len(runs) or 1
    length = len(steps) // channels
    check_size(count * length, channels)
    frames = _values(steps, options).reshape(channels, length, count).T.reshape(-1, channels)
    labels = find_labels(roles.label, sequences, options, table.row_names is None)
    names = tuple(runs) if channels > 1 else None
    return without_padding(Corpus(frames, np.full(count, length), labels, sequences.names, names))


def _looks_wide(
    table: Table, roles: Roles, sequences: Groups | None, runs: Runs, ids: list, options: ReadOptions
) -> bool:
    if not (table.has_header or "0" in table.names):  # The numbers are ours, not pandas'.
        return False
    is_timed = any(map(_TIME_STEMS.fullmatch, runs))
    if sequences:  # One row is no sign that an id never comes twice.
        has_signs = len(table.frame) > 1 or is_timed or options.like is not None
        return has_signs and len(sequences.names) == len(table.frame)
    others = [x for x in without(roles.others, ids) if name_key(x.name) not in _LABEL_NAMES]
    # A clock, or a column that repeats its values, suggests one row a frame. Two signs outweigh it.
    hints = (is_named_like_a_clock(cells.name) or not _is_distinct(cells) for cells in others)
    if roles.time is not None or any(hints):
        has_plain_id = any(name_key(cells.name) == "id" for cells in ids)
        return is_timed + are_many(runs) + has_plain_id >= 2
    return is_timed or are_many(runs) or bool(ids)


def _row_names(table: Table, taken: list[pd.Series]) -> list[pd.Series]:
    """The first column, if it is free and could name the rows: distinct text or whole numbers."""
    return [
        cells
        for cells in without(table.columns[:1], taken)
        if _is_distinct(cells) and not as_strings(cells).str.fullmatch(r"\s*(-?\d*[.,]\d+)?\s*").any()
    ]


def _one_for_each_row(table: Table, naming: list[pd.Series]) -> Groups:
    if naming:
        return find_sequences(naming)
    rows = np.arange(len(table.frame))
    if table.row_names is None:
        return Groups(rows, numbered_ids(len(rows)))
    return Groups(rows, np.array(list(map(as_id, table.row_names)), object))


def _is_distinct(cells: pd.Series) -> bool:
    return pd.Index(factorize_cells(cells)[0]).is_unique


def _values(columns: list[pd.Series], options: ReadOptions) -> np.ndarray:
    """The columns' numbers, end to end. Thousands of them are read far faster as one."""
    try:
        return to_floats([pd.concat(columns, ignore_index=True)], options)[0]
    except ValueError:  # A cell is at fault, and needs its place.
        return np.concatenate(to_floats(columns, options))
