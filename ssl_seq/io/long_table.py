"""Turns a table with one row a frame into sequences."""

import dataclasses

import numpy as np

from ssl_seq.io.bookkeeping import find_clock, is_counter, is_named_like_a_clock
from ssl_seq.io.columns import Roles, check_channels, leave_out
from ssl_seq.io.corpus import Corpus, make_corpus
from ssl_seq.io.grouping import (
    PERSON,
    encode,
    find_labels,
    find_owners,
    first_change,
    refuse_merged,
    refuse_stacked,
    ways_to_split,
)
from ssl_seq.io.limits import check_size
from ssl_seq.io.numbers import holds_only_words, starts_with_a_number, to_floats
from ssl_seq.io.options import ReadOptions
from ssl_seq.io.table import Table
from ssl_seq.io.times import time_order
from ssl_seq.io.wide_table import MANY_STEPS

_ADVICE = (
    "; if this column holds the times, pass --time_column; if it is no channel, list those that are with --channels"
)


def from_long_table(table: Table, roles: Roles, options: ReadOptions, only_id: str | None = None) -> Corpus:
    """An unchecked corpus, with sequences in order of first appearance.

    Args:
      only_id: given for a table that holds one sequence, and so needs no sequence column.
    """
    owners, ids = find_owners(table, roles.sequence) if only_id is None else _one_owner(table, roles, only_id)
    parts, names = _melted(table, roles, owners, ids)
    if roles.channel is None:
        refuse_merged(table, roles, owners, ids)
    roles = _with_clock(table, roles, parts, options)
    if options.row_order != "file":
        refuse_stacked(table, roles, parts)
    channels = _channels(table, roles, parts, options)
    check_size(len(table) // len(names), len(channels) * len(names))
    frames = np.stack(to_floats(table, channels, options.decimal, _ADVICE), axis=1)
    labels = None if roles.label is None else find_labels(table, roles.label, owners, ids, options)
    order, steps = time_order(table, roles.time, parts, options)
    if order is not None:
        frames, parts = frames.take(order, axis=0), parts[order]
    columns = [table.names[column] for column in channels]
    if roles.channel is not None:
        frames = np.concatenate([frames[parts % len(names) == code] for code in range(len(names))], axis=1)
        columns = names if len(columns) == 1 else [f"{name} {column}" for name in names for column in columns]
    corpus = make_corpus(frames, np.bincount(owners) // len(names), None, ids, columns if table.has_header else None)
    has_rate = roles.time is not None and not is_counter(table.names[roles.time])
    steps = steps.reshape(len(ids), -1)[:, 0] if has_rate else corpus.steps
    return dataclasses.replace(corpus, labels=corpus.labels if labels is None else labels, steps=steps)


def _one_owner(table: Table, roles: Roles, name: str) -> tuple[np.ndarray, list[str]]:
    for column in roles.sequence:
        if len(ids := encode(table, column)[1]) > 1:
            raise ValueError(f"one sequence is expected, but it holds {len(ids)}, such as {ids[0]} and {ids[1]}")
    return np.zeros(len(table), np.int32), [name]


def _melted(table: Table, roles: Roles, owners: np.ndarray, ids: list[str]) -> tuple[np.ndarray, list[str]]:
    """A number for each row's sequence and channel together, and the names in the channel column, if there is one."""
    if roles.channel is None:
        return owners, [""]
    codes, names = encode(table, roles.channel)
    if codes.min() < 0:
        raise ValueError(f"{table.place(int(codes.argmin()))} names no channel")
    check_size(len(ids), len(names))
    parts = owners.astype(np.int64) * len(names) + codes
    counts = np.bincount(parts, minlength=len(ids) * len(names)).reshape(len(ids), -1)
    if len(uneven := np.argwhere(counts != counts[:, :1])):
        owner, code = uneven[0]
        raise ValueError(
            f"sequence {ids[owner]} has {counts[owner, 0]} rows of the channel {names[0]!r} but {counts[owner, code]} "
            f"of {names[code]!r}; give a missing value a row with an empty cell"
        )
    return parts, names


def _with_clock(table: Table, roles: Roles, owners: np.ndarray, options: ReadOptions) -> Roles:
    """The roles with a clock as the time, if no column has that role."""
    if roles.time is not None or (clock := find_clock(table, roles, owners, options)) is None:
        return roles
    # As a number it stays, for a model that has it as a channel; `without_bookkeeping` takes it out.
    stays = roles.channel is None and starts_with_a_number(table.columns[clock])
    return dataclasses.replace(roles, time=clock, others=[x for x in roles.others if stays or x != clock])


def _channels(table: Table, roles: Roles, owners: np.ndarray, options: ReadOptions) -> list[int]:
    """The columns of numbers. One of names is left out only if it says the same throughout each sequence."""
    if options.channels:
        channels = [table.require(name, "--channels") for name in options.channels]
    else:
        remarks = [column for column in roles.others if _is_remark(table, roles, column, owners)]
        channels = [column for column in roles.others if column not in remarks]
        for column in remarks:
            leave_out(table.names[column], "holds text", options)
    check_channels(table, channels)
    if owners.max() + 1 == len(table) > 1 and len(channels) >= MANY_STEPS and not (options.layout or options.channels):
        raise ValueError(
            f"each sequence would be one frame of {len(channels)} channels; "
            "pass --layout wide if the columns are its frames, or --layout long"
        )
    return channels


def _is_remark(table: Table, roles: Roles, column: int, owners: np.ndarray) -> bool:
    """Whether a column holds names, such as `left`, `7b` or a date. One that changes within a sequence is refused."""
    cells, name = table.columns[column], table.names[column]
    has_words = holds_only_words(cells)
    if not has_words and not PERSON.fullmatch(name) and starts_with_a_number(cells):
        return False
    if is_named_like_a_clock(name) and not has_words:  # The times again, as dates.
        return True
    row = first_change(table, column, owners)
    if row is not None and (has_words or PERSON.fullmatch(name)):
        raise ValueError(
            f"{table.cell(row, column)} changes within a sequence; {ways_to_split(table, roles, column)}; "
            "if it is a remark, list the channels with --channels"
        )
    is_steady = row is None and owners.max() + 1 < len(owners)  # With one frame each, a slip in a channel is steady.
    return has_words or (is_steady and not starts_with_a_number(cells))
