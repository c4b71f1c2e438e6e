"""Turns a table with one row a sequence, such as `id,label,t0,t1,...`, into sequences."""

import collections
import re

import numpy as np
import pandas as pd

from ssl_seq.io.bookkeeping import is_named_like_a_clock
from ssl_seq.io.checks import unpadded_lengths
from ssl_seq.io.columns import Roles, check_channels, leave_out, without
from ssl_seq.io.corpus import Corpus
from ssl_seq.io.grouping import Groups, find_labels, find_sequences, group_by
from ssl_seq.io.limits import check_size
from ssl_seq.io.numbers import STARTS_AS_NUMBER, joined_floats
from ssl_seq.io.options import as_id
from ssl_seq.io.table import Table, factorize_cells, name_key, place

_NUMBERED = re.compile(r"(.*?)(\d+(?:\.\d+)?)(\D*)")
_FRACTION = re.compile(r"-?\d*[.,]\d+")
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


def from_wide_table(roles: Roles, sequences: Groups | None) -> Corpus | None:
    """An unchecked corpus, or None if the rows are not whole sequences."""
    table, layout = roles.table, roles.options.layout
    if layout == "long" or roles.channel is not None:
        return None
    runs = {} if roles.chosen else numbered_runs([cells.name for cells in roles.others])
    if not runs and not layout:
        return None
    steps = roles.chosen or [roles.others[at] for run in runs.values() for at in run]
    ids = [x for x in without(roles.others, steps) if is_id(x.name) and _is_distinct(x)]
    steps = steps or without(roles.others, ids)
    roles = roles._replace(others=without(roles.others, steps))
    if not (layout or _looks_wide(roles, sequences, runs, ids)):
        return None
    check_channels(table, steps)
    if len(set(map(len, runs.values()))) > 1:
        found = ", ".join(f"{len(run)} like {stem!r}" for stem, run in runs.items())
        raise ValueError(
            f"its runs of columns differ in length ({found:.200}); "
            "list one sequence's columns with --channels and pass --layout wide"
        )
    first = without(table.columns[:1], [*steps, roles.label])
    naming = roles.sequence or ids[:1] or list(filter(_could_name_the_rows, first))
    sequences = sequences or _one_for_each_row(table, naming)
    count, channels = len(table.frame), len(runs) or 1
    if len(sequences.names) < count:
        where = place(naming[0], (sequences.codes != np.arange(count)).argmax())
        raise ValueError(f"{where} repeats an id, so it is no whole sequence")
    for cells in without(roles.others, naming):
        leave_out(cells.name, "is not one of the numbered columns", roles.options)
    length = len(steps) // channels
    check_size(count * length, channels)
    frames = joined_floats(steps, roles.options)
    frames = frames.reshape(channels, length, count).T.reshape(-1, channels)
    labels, names = find_labels(roles, sequences), tuple(runs) if channels > 1 else None
    lengths = unpadded_lengths(frames, np.arange(count) * length)
    if lengths.min() < length:
        frames = frames[(np.arange(length) < lengths[:, None]).ravel()]
    return Corpus(frames, lengths, labels, sequences.names, names)


def _looks_wide(roles: Roles, sequences: Groups | None, runs: Runs, ids: list[pd.Series]) -> bool:
    table = roles.table
    if not (table.has_header or "0" in table.names):  # The numbers are ours, not pandas'.
        return False
    is_timed = any(map(_TIME_STEMS.fullmatch, runs))
    if sequences:  # One row is no sign that an id never comes twice.
        has_signs = len(table.frame) > 1 or is_timed or roles.options.like is not None
        return has_signs and len(sequences.names) == len(table.frame)
    others = [x for x in without(roles.others, ids) if name_key(x.name) not in _LABEL_NAMES]
    # A clock, or a column that repeats its values, suggests one row a frame. Two signs outweigh it.
    hints = (is_named_like_a_clock(cells.name) or not _is_distinct(cells) for cells in others)
    if roles.time is not None or any(hints):
        has_plain_id = any(name_key(cells.name) == "id" for cells in ids)
        return is_timed + are_many(runs) + has_plain_id >= 2
    return is_timed or are_many(runs) or bool(ids)


def _could_name_the_rows(cells: pd.Series) -> bool:
    """Whether a column is distinct text or whole numbers."""
    names = group_by(cells).names
    return len(names) == len(cells) and not any(map(_FRACTION.fullmatch, names))


def _one_for_each_row(table: Table, naming: list[pd.Series]) -> Groups:
    if naming:
        return find_sequences(naming)
    rows = np.arange(len(table.frame))
    names = rows if table.row_names is None else table.row_names
    return Groups(rows, np.array(list(map(as_id, names)), object))


def _is_distinct(cells: pd.Series) -> bool:
    return len(factorize_cells(cells)[1]) == len(cells)
