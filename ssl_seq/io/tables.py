"""Turns any table, from a file or a DataFrame, into sequences."""

from ssl_seq.io.bookkeeping import without_bookkeeping
from ssl_seq.io.columns import find_roles, with_training_columns, without_units_row
from ssl_seq.io.corpus import Corpus
from ssl_seq.io.long_table import from_long_table
from ssl_seq.io.options import ReadOptions
from ssl_seq.io.table import Table
from ssl_seq.io.wide_table import find_wide, from_wide_table


def corpus_from_table(table: Table, options: ReadOptions) -> Corpus:
    """An unchecked corpus of a table with one row a frame, or one row a sequence."""
    if not len(table):
        raise ValueError("there are no sequences")
    table, options = without_units_row(table), with_training_columns(table, options)
    roles = find_roles(table, options)
    if wide := find_wide(table, roles, options):
        return from_wide_table(table, *wide, options)
    if not roles.sequence:
        table.require("sequence", "--sequence_column", ", or pass --layout wide if each row is a whole sequence")
    return without_bookkeeping(from_long_table(table, roles, options), options)


def sequence_from_table(table: Table, options: ReadOptions, name: str) -> Corpus:
    """An unchecked corpus of a table that holds one sequence. It may yet hold columns that only keep the books."""
    if not len(table):
        raise ValueError(f"sequence {name} is empty")
    table, options = without_units_row(table), with_training_columns(table, options)
    return from_long_table(table, find_roles(table, options, needs_sequence=False), options, only_id=name)
