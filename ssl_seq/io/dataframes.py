"""Sequences in pandas DataFrames."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ssl_seq.io.arrays import from_block, from_list
from ssl_seq.io.checks import join_corpora
from ssl_seq.io.columns import known_names
from ssl_seq.io.corpus import Corpus
from ssl_seq.io.long_table import corpus_from_table
from ssl_seq.io.options import ReadOptions
from ssl_seq.io.table import Table, decoded, name_key

_DEFAULTS = ReadOptions()


def from_dataframe(frame: pd.DataFrame) -> Corpus:
    """An unchecked corpus of a long table with a `sequence` column, or else of one row a sequence."""
    keys = {name_key(str(name)) for name in (*frame.columns, *frame.index.names)}
    if keys & set(known_names(_DEFAULTS)):
        return corpus_from_table(_as_table(frame), _DEFAULTS)
    if frame.size and np.ndim(frame.iat[0, 0]) == 1:  # Each cell holds one channel of a sequence.
        return from_list([_side_by_side(row, frame.columns, number) for number, row in enumerate(frame.to_numpy())])
    return from_block(frame.to_numpy(na_value=np.nan) if frame.isna().any(axis=None) else frame.to_numpy())


def from_dataframes(frames: Sequence[Any], ids: np.ndarray) -> Corpus:
    """An unchecked corpus of one DataFrame per sequence, with channels matched by name."""
    parts = []
    for frame, name in zip(frames, ids, strict=True):
        try:
            parts.append(corpus_from_table(_as_table(pd.DataFrame(frame)), _DEFAULTS, only_id=name))
        except ValueError as error:
            raise ValueError(str(error) if f"sequence {name}" in str(error) else f"sequence {name}: {error}") from None
    return join_corpora(parts)


def _side_by_side(cells: np.ndarray, names: pd.Index, number: int) -> pd.DataFrame:
    if len(set(map(np.shape, cells))) > 1:
        raise ValueError(f"the channels of sequence {number} differ in length")
    return pd.DataFrame(np.column_stack(list(cells)), columns=names)


def _as_table(frame: pd.DataFrame) -> Table:
    levels = [name for name in frame.index.names if name_key(str(name)) in known_names(_DEFAULTS) and name not in frame]
    frame = frame.reset_index(levels) if levels else frame
    names = [str(name).strip() for name in frame.columns]
    has_header = any(isinstance(name, str) for name in frame.columns)
    return Table(names, [_as_column(values) for _, values in frame.items()], has_header=has_header)


def _as_column(values: pd.Series) -> pa.ChunkedArray:
    try:
        cells = pa.chunked_array([pa.array(values, from_pandas=True)])
    except (pa.ArrowException, TypeError):  # Mixed types: judge each cell by its text.
        cells = pa.chunked_array([pa.array(values.astype(str).where(values.notna(), ""), pa.string())])
    return decoded(cells)
