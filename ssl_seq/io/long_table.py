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
from ssl_seq.io.ordering import time_order
from ssl_seq.io.table import cell_error, refuse_cells, text_at
from ssl_seq.io.times import Clock, read_clock
from ssl_seq.io.timing import even_steps, seconds_per_unit
from ssl_seq.io.wide_table import MANY_STEPS

_ADVICE = "; if it holds the times, pass --time_column; if it is no channel, list the --channels"


def from_long_table(roles: Roles, sequences: Groups) -> Corpus:
    """An unchecked corpus. It may yet hold columns that only keep the books."""
    options, is_melted = roles.options, roles.channel is not None
    if not is_melted:
        refuse_returning_ids(roles, sequences)
    parts, melted = _parts(roles.channel, sequences)
    if roles.time is not None:
        clock: Clock | None = read_clock(roles.time, options)
    else:
        clock = find_clock(roles.others, parts, options)
    # A clock of numbers stays, for a model that has it as a channel.
    if clock and (is_melted or is_word(text_at(clock.cells, 0))):
        roles = roles._replace(others=without(roles.others, [clock.cells]))
    if clock and options.row_order != "file":
        refuse_stacked(roles, clock.readings[0], parts)
    channels = roles.chosen or _channels(roles, parts)
    check_channels(roles.table, channels)
    check_size(len(parts) // len(melted), len(channels) * len(melted))
    labels = find_labels(roles, sequences)
    order, lengths = time_order(clock, parts, options.row_order), np.bincount(parts)
    steps = _steps(clock, order, lengths)
    frames = np.stack(to_floats(channels, options, _ADVICE), axis=1)
    if (order[1:] < order[:-1]).any():
        frames, parts = frames.take(order, axis=0), parts[order]
    names = [cells.name for cells in channels]
    if is_melted:
        frames = np.hstack([frames[parts % len(melted) == code] for code in range(len(melted))])
        names = melted if len(names) == 1 else [f"{x} {name}" for x in melted for name in names]
    first = slice(None, None, len(melted))  # Each sequence's first part stands for it.
    header = tuple(names) if roles.table.has_header else None
    return Corpus(frames, lengths[first], labels, sequences.names, header, steps[first])


def _steps(clock: Clock | None, order: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    if clock is None or is_counter(clock.cells.name):
        return np.zeros(len(lengths))
    steps = np.fmin.reduce([even_steps(times[order], lengths) for times in clock.readings])
    has_unit = clock.readings[0].dtype.kind in "mM"
    return steps if has_unit else steps * seconds_per_unit(clock.cells.name)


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


def _channels(roles: Roles, owners: np.ndarray) -> list[pd.Series]:
    remarks = [cells for cells in roles.others if _is_remark(cells, roles, owners)]
    for cells in remarks:
        leave_out(cells.name, "holds text", roles.options)
    channels = without(roles.others, remarks)
    is_doubtful = len(channels) >= MANY_STEPS and not roles.options.layout
    if is_doubtful and owners.max() + 1 == len(owners) > 1:
        raise ValueError(
            f"each sequence would be one frame of {len(channels)} channels; "
            "pass --layout wide if the columns are its frames, or --layout long"
        )
    return channels


def _is_remark(cells: pd.Series, roles: Roles, owners: np.ndarray) -> bool:
    """Whether a column holds names, such as `left`, `7b` or a date. They must not change."""
    has_words = holds_only_words(cells)
    is_name = has_words or PERSON.fullmatch(cells.name)
    if is_name and (row := first_change(cells, owners)) is not None:
        remedy = f"{ways_to_split(cells, roles)}; if it is a remark, list the --channels"
        raise cell_error(cells, row, f"changes within a sequence; {remedy}")
    if has_words or not is_word(text_at(cells, 0)):
        return has_words
    if is_named_like_a_clock(cells.name):  # The times again, as dates.
        return True
    # With one frame each, a slip in a channel would be steady too.
    return owners.max() + 1 < len(owners) and first_change(cells, owners) is None
