"""Turns any table, from a file or a DataFrame, into sequences."""

import dataclasses
import re
import warnings

import numpy as np

from ssl_seq.io.bookkeeping import without_bookkeeping
from ssl_seq.io.columns import find_roles, options_for
from ssl_seq.io.corpus import Corpus
from ssl_seq.io.grouping import Groups, find_sequences, group_by
from ssl_seq.io.long_table import from_long_table
from ssl_seq.io.numbers import STARTS_AS_NUMBER, is_word
from ssl_seq.io.options import ReadOptions
from ssl_seq.io.table import Table, place, text_at
from ssl_seq.io.wide_table import from_wide_table


def corpus_from_table(table: Table, options: ReadOptions) -> Corpus:
    """An unchecked corpus of a table with one row a frame, or one row a sequence."""
    if table.frame.empty:
        raise ValueError("there are no sequences")
    table = _without_units_row(table)
    options = options_for(table, options)
    roles = find_roles(table, options)
    sequences = find_sequences(roles.sequence) if roles.sequence else None
    if corpus := from_wide_table(table, roles, sequences, options):
        return corpus
    if sequences is None:
        advice = ", or pass --layout wide if each row is a whole sequence"
        raise table.missing("sequence", "--sequence_column", advice)
    return without_bookkeeping(from_long_table(table, roles, sequences, options), options)


def sequence_from_table(table: Table, options: ReadOptions, name: str) -> Corpus:
    """An unchecked corpus of a table of one sequence, with any columns that keep the books."""
    if table.frame.empty:
        raise ValueError("it is empty")
    table = _without_units_row(table)
    options = options_for(table, options)
    roles = find_roles(table, options, needs_sequence=False)
    for _, ids in map(group_by, roles.sequence):
        if len(ids) > 1:
            found = f"{len(ids)}, such as {ids[0]} and {ids[1]}"
            raise ValueError(f"one sequence is expected, but it holds {found}")
    sequence = Groups(np.zeros(len(table.frame), np.int32), np.array([name], object))
    return from_long_table(table, roles, sequence, options)


def _without_units_row(table: Table) -> Table:
    """Units are a first row with words above numbers, no number, and no id or label of the next."""
    if len(table.frame) < 2 or not table.has_header:
        return table
    has_units = False
    for cells in table.columns:
        above, below = text_at(cells, 0), text_at(cells, 1)
        is_value = STARTS_AS_NUMBER.match(above) and not re.match(r"1/\D", above)
        if is_value or (above and above == below):
            return table
        has_units |= (above == "-" or is_word(above)) and bool(STARTS_AS_NUMBER.match(below))
    if not has_units:
        return table
    warnings.warn(f"{place(cells, 0)} is taken for the columns' units, and skipped", stacklevel=1)
    row_names = None if table.row_names is None else table.row_names[1:]
    return dataclasses.replace(table, frame=table.frame.iloc[1:], row_names=row_names)
