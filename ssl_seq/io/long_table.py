"""Turns a table with one row a frame into sequences."""

import numpy as np
import pandas as pd

from ssl_seq.io.bookkeeping import find_clock, is_counter, is_named_like_a_clock
from ssl_seq.io.columns import PERSON, Roles, check_channels, leave_out, without
from ssl_seq.io.corpus import Corpus
from ssl_seq.io.grouping import Groups, find_labels, first_change, group_by
from ssl_seq.io.limits import check_size
from ssl_seq.io.merged import refuse_returning_ids, refuse_stacked, ways_to_split
from ssl_seq.io.numbers import holds_only_words, is_word, to_floats
from ssl_seq.io.options import ReadOptions
from ssl_seq.io.ordering import time_order
from ssl_seq.io.table import Table, cell_error, refuse_cells, text_at
from ssl_seq.io.times import read_times
from ssl_seq.io.timing import even_steps, seconds_per_unit
from ssl_seq.io.wide_table import MANY_STEPS

_ADVICE = (
    "; if this column holds the times, pass --time_column; "
    "if it is no channel, list those that are with --channels"
)


def from_long_table(table: Table, roles: Roles, sequences: Groups, options: ReadOptions) -> Corpus:
    """An unchecked corpus. It may yet hold columns that only keep the books."""
    if roles.channel is None:
        refuse_returning_ids(roles, sequences)
    parts, melted = _parts(roles.channel, sequences)
    if roles.time is None:
        clock, readings = find_clock(roles.others, parts, options)
        # As a number it stays, for a model that has it as a channel.
        if clock is not None and (roles.channel is not None or is_word(text_at(clock, 0))):
            roles = roles._replace(others=without(roles.others, [clock]))
    else:
        clock, readings = roles.time, read_times(roles.time, options)
    if readings and options.row_order != "file":
        refuse_stacked(roles, readings[0], parts)
    channels = roles.chosen or _channels(roles, parts, options)
    check_channels(table, channels)
    check_size(len(parts) // len(melted), len(channels) * len(melted))
    labels = find_labels(roles.label, sequences, options, table.row_names is None)
    lengths = np.bincount(parts)
    steps = np.zeros(len(lengths))
    if clock is None:
        order = np.argsort(parts, kind="stable")
    else:
        order = time_order(clock, readings, parts, options.row_order)
    if clock is not None and not is_counter(clock.name):
        steps = np.fmin.reduce([even_steps(times[order], lengths) for times in readings])
        steps *= 1 if readings[0].dtype.kind in "mM" else seconds_per_unit(clock.name)
    frames = np.stack(to_floats(channels, options, _ADVICE), axis=1)
    frames = frames if (np.diff(order) == 1).all() else frames.take(order, axis=0)
    names = [cells.name for cells in channels]
    if roles.channel is not None:
        codes = parts[order] % len(melted)
        frames = np.hstack([frames[codes == code] for code in range(len(melted))])
        names = melted if len(names) == 1 else [f"{x} {name}" for x in melted for name in names]
    first = slice(None, None, len(melted))  # Each sequence's first part stands for it.
    names = tuple(names) if table.has_header else None
    return Corpus(frames, lengths[first], labels, sequences.names, names, steps[first])


def _parts(channel: pd.Series | None, sequences: Groups) -> tuple[np.ndarray, list[str]]:
    """A number for each row's sequence and channel together, and the names in that column."""
    owners, ids = sequences
    if channel is None:
        return owners, [""]
    codes, names = group_by(channel)
    refuse_cells(channel, codes < 0, "names no channel")
    check_size(len(ids), len(names))
    parts = owners.astype(np.int64) * len(names) + codes
    counts = np.bincount(parts, minlength=len(ids) * len(names)).reshape(len(ids), -1)
    for owner, code in np.argwhere(counts != counts[:, :1]):
        raise ValueError(
            f"sequence {ids[owner]} has {counts[owner, 0]} rows of the channel {names[0]!r} but "
            f"{counts[owner, code]} of {names[code]!r}; "
            "give a missing value a row with an empty cell"
        )
    return parts, list(names)


def _channels(roles: Roles, owners: np.ndarray, options: ReadOptions) -> list[pd.Series]:
    has_single_frames = owners.max() + 1 == len(owners)
    channels = []
    for cells in roles.others:
        if _is_remark(cells, roles, owners, has_single_frames):
            leave_out(cells.name, "holds text", options)
        else:
            channels.append(cells)
    if has_single_frames and len(owners) > 1 and len(channels) >= MANY_STEPS and not options.layout:
        raise ValueError(
            f"each sequence would be one frame of {len(channels)} channels; "
            "pass --layout wide if the columns are its frames, or --layout long"
        )
    return channels


def _is_remark(cells: pd.Series, roles: Roles, owners: np.ndarray, has_single_frames: bool) -> bool:
    """Whether a column holds names, such as `left`, `7b` or a date. They must not change."""
    has_words = holds_only_words(cells)
    starts_with_a_word = is_word(text_at(cells, 0))
    if has_words or PERSON.fullmatch(cells.name):
        if (row := first_change(cells, owners)) is not None:
            remedy = f"{ways_to_split(cells, roles)}; if it is a remark, list the channels with --channels"
            raise cell_error(cells, row, f"changes within a sequence; {remedy}")
        return has_words or (starts_with_a_word and not has_single_frames)
    if starts_with_a_word and is_named_like_a_clock(cells.name):  # The times again, as dates.
        return True
    # With one frame each, a slip in a channel would be steady too.
    return starts_with_a_word and not has_single_frames and first_change(cells, owners) is None
