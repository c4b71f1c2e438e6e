"""Turns a table with one row a frame into sequences."""

import numpy as np
import pyarrow as pa

from ssl_seq.io.columns import Roles, find_roles
from ssl_seq.io.corpus import Corpus, make_corpus
from ssl_seq.io.limits import check_size
from ssl_seq.io.numbers import to_floats
from ssl_seq.io.options import ReadOptions, as_label, as_text
from ssl_seq.io.table import Table
from ssl_seq.io.times import time_order

_ADVICE = "; if this column is not a channel, list those that are with --channels"
_SUMMARY_IDS = ("total", "totals", "grand total", "sum", "average", "mean")


def corpus_from_table(table: Table, options: ReadOptions, only_id: str | None = None) -> Corpus:
    """An unchecked corpus, with sequences in order of first appearance.

    Args:
      only_id: given for a table that holds one sequence, and so needs no sequence column.
    """
    if not len(table):
        raise ValueError("there are no sequences" if only_id is None else f"sequence {only_id} is empty")
    roles = find_roles(table, options, needs_sequence=only_id is None)
    check_size(len(table), len(roles.channels))
    owners, ids = _owners(table, roles, only_id)
    channels = to_floats(table, roles.channels, options.decimal, _ADVICE)
    labels = None if roles.label is None else _labels(table, roles.label, owners, ids)
    order = time_order(table, roles.time, owners, options)
    frames = np.stack(channels, axis=1)
    names = [table.names[column] for column in roles.channels] if table.has_header else None
    return make_corpus(frames if order is None else frames.take(order, axis=0), np.bincount(owners), labels, ids, names)


def _encode(table: Table, column: int, are_labels: bool) -> tuple[np.ndarray, list[str]]:
    """Each row's index into the column's distinct texts, or -1 where it has none."""
    if pa.types.is_nested(table.columns[column].type):
        raise ValueError(f"column {table.names[column]!r} holds {table.columns[column].type} values, not names")
    encoded = table.columns[column].dictionary_encode(null_encoding="encode").combine_chunks()
    values = [(as_label if are_labels else as_text)(value) for value in encoded.dictionary.to_pylist()]
    texts = {text: code for code, text in enumerate(dict.fromkeys(filter(None, values)))}
    codes = np.array([texts[value] if value else -1 for value in values], np.int32)[encoded.indices.to_numpy()]
    for text, code in texts.items():
        if "\n" in text:  # Two stray quotes swallow the rows between them.
            raise ValueError(f"{table.cell(int((codes == code).argmax()), column)} spans lines; check its quotes")
    return codes, list(texts)


def _owners(table: Table, roles: Roles, only_id: str | None) -> tuple[np.ndarray, list[str]]:
    """Each row's sequence number, and the sequences' ids."""
    owners, ids = (
        (np.zeros(len(table), np.int32), []) if roles.sequence is None else _encode(table, roles.sequence, False)
    )
    if only_id is not None:
        if len(ids) > 1:
            raise ValueError(f"one sequence is expected, but it holds {len(ids)}, such as {ids[0]} and {ids[1]}")
        return np.zeros_like(owners), [only_id]
    if owners.min() < 0:
        raise ValueError(
            f"{table.place(int(owners.argmin()))} has no sequence id; every row below the header needs one"
        )
    if ids[-1].casefold().rstrip(":") in _SUMMARY_IDS and owners.argmax() == len(owners) - 1:
        raise ValueError(f"{table.place(len(owners) - 1)} looks like a summary row ({ids[-1]!r}); remove it")
    return owners, ids


def _labels(table: Table, column: int, owners: np.ndarray, ids: list[str]) -> list[str | None]:
    """Each sequence's label, which any of its rows may give."""
    codes, texts = _encode(table, column, are_labels=True)
    rows = np.flatnonzero(codes >= 0)
    first = np.full(len(ids), len(codes))
    np.minimum.at(first, owners[rows], rows)
    chosen = np.concatenate([codes, [-1]])[first]
    conflicts = rows[codes[rows] != chosen[owners[rows]]]
    if len(conflicts):
        row, owner = conflicts[0], owners[conflicts[0]]
        raise ValueError(
            f"sequence {ids[owner]} has two labels: {texts[chosen[owner]]!r} on {table.place(first[owner])} "
            f"and {texts[codes[row]]!r} on {table.place(row)}"
        )
    return [None if code < 0 else texts[code] for code in chosen.tolist()]
