"""Turns any table, from a file or a DataFrame, into sequences."""

import numpy as np

from ssl_seq.io.bookkeeping import without_bookkeeping
from ssl_seq.io.columns import find_roles
from ssl_seq.io.corpus import Corpus
from ssl_seq.io.grouping import Groups, find_sequences, group_by
from ssl_seq.io.long_table import from_long_table
from ssl_seq.io.options import ReadOptions
from ssl_seq.io.table import Table
from ssl_seq.io.wide_table import from_wide_table


def corpus_from_table(table: Table, options: ReadOptions) -> Corpus:
    """An unchecked corpus of a table with one row a frame, or one row a sequence."""
    roles = find_roles(table, options, needs_sequence=True)
    sequences = find_sequences(roles.sequence) if roles.sequence else None
    if corpus := from_wide_table(roles, sequences):
        return corpus
    if sequences is None:
        advice = ", or pass --layout wide if each row is a whole sequence"
        raise table.missing("sequence", "--sequence_column", advice)
    return without_bookkeeping(from_long_table(roles, sequences), roles.options)


def sequence_from_table(table: Table, options: ReadOptions, name: str) -> Corpus:
    """An unchecked corpus of a table of one sequence, with any columns that keep the books."""
    roles = find_roles(table, options, needs_sequence=False)
    for _, ids in map(group_by, roles.sequence):
        if len(ids) > 1:
            raise ValueError(f"one sequence is expected, but it holds {ids[0]} and {ids[1]}")
    owners = np.zeros(len(roles.table.frame), np.int32)
    return from_long_table(roles, Groups(owners, np.array([name], object)))
