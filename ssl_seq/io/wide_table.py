"""Turns a table with one row a sequence, such as `id,label,t0,t1,...`, into sequences."""

import collections
import dataclasses
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ssl_seq.io.bookkeeping import is_named_like_a_clock
from ssl_seq.io.columns import Roles, check_channels, leave_out
from ssl_seq.io.corpus import Corpus, make_corpus
from ssl_seq.io.grouping import find_labels, find_owners
from ssl_seq.io.limits import check_size
from ssl_seq.io.numbers import STARTS_AS_NUMBER, to_floats
from ssl_seq.io.options import ReadOptions, as_id, as_text
from ssl_seq.io.series import without_padding
from ssl_seq.io.table import Table, name_key

_NUMBERED = re.compile(r"(.*?)(\d+(?:\.\d+)?)(\D*)")
_ISO_DATE = re.compile(r"\d{4}-\d\d")
_LAG = re.compile(r"(?i)(\bt-|lag[_ ]?)$")  # t-3 comes before t-2.
_TIME_STEMS = re.compile(r"(?i)t|time|step|time.?step|frame|att|day|week|month|year|hour")
_ID_NAMES = ("id", "name", "series", "case", "instance", "sample", "file")
_LABEL_NAMES = ("label", "class", "target", "y")
_FEWEST_STEPS = 4
MANY_STEPS = 20  # So many numbered columns are frames, whatever they are called.

Series = dict[str, list[int]]  # Each channel's columns, in time order.


def numbered_series(names: dict[int, str]) -> Series:
    """The runs of columns that differ only in a number, by what their `names` share."""
    groups: dict[str, dict[int, float]] = collections.defaultdict(dict)
    for column, name in names.items():
        if re.fullmatch(r"-?\d+(\.\d+)?", name):
            groups[""][column] = float(name)
        elif STARTS_AS_NUMBER.match(name) and re.search(r"\d\D+\d", name):  # Dates and clock times.
            groups[""][column] = int(re.sub(r"\D", "", name)) if _ISO_DATE.match(name) else column
        elif match := _NUMBERED.fullmatch(name):
            sign = -1 if _LAG.search(match[1]) else 1
            groups[f"{match[1]}{match[3]}".strip("_ .-")][column] = sign * float(match[2])
    return {stem: sorted(own, key=own.__getitem__) for stem, own in groups.items() if len(own) >= _FEWEST_STEPS}


def are_many(series: Series) -> bool:
    return any(len(columns) >= MANY_STEPS for columns in series.values())


def find_wide(table: Table, roles: Roles, options: ReadOptions) -> tuple[Roles, Series] | None:
    """If each row is a whole sequence: the roles with any column of ids, and the columns of each channel."""
    if options.layout == "long" or roles.channel is not None or (options.channels and not options.layout):
        return None
    named = [table.require(name, "--channels") for name in options.channels or ()]
    series = {"": named} if named else numbered_series({column: table.names[column] for column in roles.others})
    ids = [column for column in roles.others if is_id(table.names[column]) and _is_distinct(table, column)]
    if options.layout and not series:
        series = {"": [column for column in roles.others if column not in ids]}
    used = {column for columns in series.values() for column in columns}
    roles = dataclasses.replace(roles, others=[column for column in roles.others if column not in used])
    if not series or not (options.layout or _looks_wide(table, roles, series, ids, options)):
        return None
    check_channels(table, [column for columns in series.values() for column in columns])
    has_row_names = 0 not in (*used, roles.label) and _is_distinct(table, 0) and _are_names(table)
    return dataclasses.replace(roles, sequence=roles.sequence or ids[:1] or [0] * has_row_names), series


def _looks_wide(table: Table, roles: Roles, series: Series, ids: list[int], options: ReadOptions) -> bool:
    if not (table.has_header or "0" in table.names):  # The numbers are ours, not those that pandas writes.
        return False
    is_timed = any(map(_TIME_STEMS.fullmatch, series))
    if roles.sequence:  # One row is no sign that an id never comes twice.
        is_distinct = len(find_owners(table, roles.sequence)[1]) == len(table)
        return is_distinct and (len(table) > 1 or is_timed or options.like is not None)
    others = [x for x in roles.others if x not in ids and name_key(table.names[x]) not in _LABEL_NAMES]
    # A clock, or a column that repeats its values, is a sign of one row a frame. It takes two others to outweigh it.
    if roles.time is not None or any(
        is_named_like_a_clock(table.names[x]) or not _is_distinct(table, x) for x in others
    ):
        has_plain_id = any(name_key(table.names[column]) == "id" for column in ids)
        return is_timed + are_many(series) + has_plain_id >= 2
    return is_timed or are_many(series) or bool(ids)


def _are_names(table: Table) -> bool:
    """Whether the first column could be the rows' names: text or whole numbers."""
    return not any(re.fullmatch(r"-?\d*[.,]\d+|", as_text(cell)) for cell in table.columns[0].to_pylist())


def is_id(name: str) -> bool:
    return bool(re.search(rf"(^|[\W_])({'|'.join(_ID_NAMES)})$", name_key(name)))


def _is_distinct(table: Table, column: int) -> bool:
    return pc.count_distinct(table.columns[column], "all").as_py() == len(table)


def _values(table: Table, columns: list[int], decimal: str | None) -> np.ndarray:
    """The columns' numbers, end to end. Thousands of them are read far faster as one."""
    try:
        cells = pa.chunked_array([chunk for column in columns for chunk in table.columns[column].chunks])
        return to_floats(Table([""], [cells], delimiter=table.delimiter), [0], decimal)[0]
    except (ValueError, pa.ArrowTypeError):  # Their types differ, or a cell is at fault and needs its place.
        return np.concatenate(to_floats(table, columns, decimal))


def from_wide_table(table: Table, roles: Roles, series: Series, options: ReadOptions) -> Corpus:
    """An unchecked corpus. Empty cells at the end of a row are padding."""
    (first, steps), *others = ((stem, len(columns)) for stem, columns in series.items())
    for stem, count in others:
        if count != steps:
            raise ValueError(
                f"it has {steps} columns like {first!r} but {count} like {stem!r}; "
                "list one sequence's columns with --channels and pass --layout wide"
            )
    check_size(len(table) * steps, len(series))
    rows = np.arange(len(table))
    if roles.sequence:
        owners, ids = find_owners(table, roles.sequence)
    else:
        owners, ids = rows, list(map(as_id, rows if table.row_names is None else table.row_names))
    if len(ids) < len(table):
        raise ValueError(f"{table.place(int((owners != rows).argmax()))} repeats an id, so it is no whole sequence")
    values = _values(table, [column for columns in series.values() for column in columns], options.decimal)
    block = np.reshape(values, (len(series), steps, len(table))).T
    sequences = [without_padding(frames) for frames in block]
    for column in roles.others:
        if column not in roles.sequence:
            leave_out(table.names[column], "is not one of the numbered columns", options)
    corpus = make_corpus(np.concatenate(sequences), list(map(len, sequences)), None, ids, series if others else None)
    if roles.label is not None:
        corpus = dataclasses.replace(corpus, labels=find_labels(table, roles.label, owners, ids, options))
    return corpus
