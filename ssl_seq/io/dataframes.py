"""Sequences in a caller's DataFrames."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ssl_seq.io.arrays import from_block
from ssl_seq.io.bookkeeping import is_named_like_a_clock, without_bookkeeping
from ssl_seq.io.checks import join_corpora
from ssl_seq.io.columns import PERSON, TIME_NAMES, known_keys
from ssl_seq.io.corpus import Corpus, numbered_ids
from ssl_seq.io.files import naming
from ssl_seq.io.options import ReadOptions, as_id
from ssl_seq.io.table import Table, name_key, set_labels
from ssl_seq.io.tables import corpus_from_table, sequence_from_table
from ssl_seq.io.wide_table import are_many, is_id, numbered_runs


def from_dataframe(frame: Any, options: ReadOptions) -> Corpus:
    """An unchecked corpus of a table: long, wide, by (case, time), or with series in its cells."""
    frame = _as_pandas(frame)
    if frame.size and any(np.ndim(cell) == 1 for cell in frame.iloc[0]):
        rows = [_unnested(row, frame.columns, at) for at, row in enumerate(frame.to_numpy())]
        return _named_by_index(from_dataframes(rows, options), frame)
    if frame.columns.nlevels > 1:
        frame = frame.set_axis([" ".join(map(str, name)).strip() for name in frame], axis=1)
    keys = _keys([*frame, *frame.index.names])
    has_ids = options.sequence_column or "sequence" in keys
    if frame.index.nlevels > 1 and not has_ids and options.layout != "wide":
        frame, options = _as_panel(frame, options)
    if keys & known_keys(options) or options.layout or not _is_like_an_array(frame):
        return corpus_from_table(_as_table(frame, options), options)
    block = frame.to_numpy(na_value=np.nan) if frame.isna().any(axis=None) else frame.to_numpy()
    return _named_by_index(from_block(block, 1), frame)


def from_dataframes(frames: Sequence[Any], options: ReadOptions) -> Corpus:
    """An unchecked corpus of one DataFrame per sequence, with channels matched by name."""
    parts = []
    for frame, name in zip(frames, numbered_ids(len(frames)), strict=True):
        with naming(f"sequence {name}"):
            parts.append(sequence_from_table(_as_table(_as_pandas(frame), options), options, name))
    return without_bookkeeping(join_corpora(parts), options)


def _as_pandas(frame: Any) -> pd.DataFrame:
    if isinstance(frame, pd.Series):
        return frame.to_frame(0)
    is_foreign = hasattr(frame, "__arrow_c_stream__") and not isinstance(frame, pd.DataFrame)
    return pa.table(frame).to_pandas() if is_foreign else pd.DataFrame(frame)


def _keys(names: Iterable[Any]) -> set[str]:
    return {name_key(str(name)) for name in names}


def _has_time_column(frame: pd.DataFrame, options: ReadOptions) -> bool:
    return bool(options.time_column or _keys(frame).intersection(TIME_NAMES))


def _is_like_an_array(frame: pd.DataFrame) -> bool:
    """Whether the columns are all frames: unnamed, t0, t1, ... in order, or named for no role."""
    names = [name for name in frame if isinstance(name, str)]
    if names and (runs := numbered_runs(list(map(str, frame)))):
        return list(runs.values()) == [list(range(frame.shape[1]))]
    return not any(is_id(x) or is_named_like_a_clock(x) or PERSON.fullmatch(x) for x in names)


def _named_by_index(corpus: Corpus, frame: pd.DataFrame) -> Corpus:
    return dataclasses.replace(corpus, ids=np.array(list(map(as_id, frame.index)), object))


def _as_panel(frame: pd.DataFrame, options: ReadOptions) -> tuple[pd.DataFrame, ReadOptions]:
    """As sktime and aeon index a panel: the last level is the time, and the others are the id."""
    *cases, last = frame.index.names
    is_clock, kind = is_named_like_a_clock(str(last)), frame.index.levels[-1].dtype.kind
    if not is_clock and kind != "M" and are_many(numbered_runs(list(map(str, frame)))):
        raise ValueError(
            "each row could be a frame or a whole sequence; "
            "name the index's last level 'time' for the first, or pass --layout wide"
        )
    names = [f"level {level}" if name is None else str(name) for level, name in enumerate(cases)]
    options = dataclasses.replace(options, sequence_column=names, layout="long")
    if _has_time_column(frame, options):
        return frame.droplevel(-1).rename_axis(names), options
    time = "timepoints" if kind in "iu" and not is_clock else str(last or "time")
    return frame.rename_axis([*names, time]), dataclasses.replace(options, time_column=time)


def _unnested(cells: np.ndarray, names: pd.Index, number: int) -> pd.DataFrame:
    """A row's series as the columns of one sequence. A lone value fills its column."""
    if len(set(map(np.shape, cells)) - {()}) != 1:
        raise ValueError(f"the channels of sequence {number} differ in length")
    columns = [np.asarray(cell) if np.ndim(cell) else cell for cell in cells]
    return pd.DataFrame(dict(enumerate(columns))).set_axis(names, axis=1)


def _as_table(frame: pd.DataFrame, options: ReadOptions) -> Table:
    """With those levels of the index that have a role as columns."""
    has_header = any(isinstance(name, str) for name in frame.columns.tolist())
    if frame.index.dtype.kind in "mM" and not _has_time_column(frame, options):
        frame = frame.rename_axis("time")
    outer = frame.index.names[:-1]  # Such as a subject, within which the ids may restart.
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    levels = [x for x in levels if x in outer or name_key(str(x)) in known_keys(options)]
    frame = frame.reset_index(levels) if levels else frame
    cells = frame.infer_objects()
    set_labels(cells, frame.columns.tolist())
    return Table(cells, has_header, row_names=frame.index)
