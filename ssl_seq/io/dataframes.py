"""Sequences in DataFrames."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ssl_seq.io.arrays import from_block
from ssl_seq.io.bookkeeping import is_named_like_a_clock, without_bookkeeping
from ssl_seq.io.checks import join_corpora
from ssl_seq.io.columns import TIME_NAMES, known_names
from ssl_seq.io.corpus import Corpus, numbered_ids
from ssl_seq.io.grouping import PERSON
from ssl_seq.io.options import ReadOptions, as_id
from ssl_seq.io.table import Table, decoded, name_key
from ssl_seq.io.tables import corpus_from_table, sequence_from_table
from ssl_seq.io.wide_table import Series, are_many, is_id, numbered_series


def from_dataframe(frame: Any, options: ReadOptions) -> Corpus:
    """An unchecked corpus of a long or a wide table, one indexed by (case, time), or one with a series in each cell."""
    frame, known = _as_pandas(frame), set(map(name_key, known_names(options)))
    if frame.size and any(np.ndim(cell) == 1 for cell in frame.iloc[0]):
        rows = [_side_by_side(row, frame.columns, number) for number, row in enumerate(frame.to_numpy())]
        return _named_by_index(from_dataframes(rows, options), frame)
    if frame.columns.nlevels > 1:
        frame = frame.set_axis([" ".join(map(str, name)).strip() for name in frame.columns], axis=1)
    has_ids = bool(options.sequence_column) or "sequence" in _keys([*frame.columns, *frame.index.names])
    if frame.index.nlevels > 1 and not has_ids and options.layout != "wide":
        return corpus_from_table(*_by_case_and_time(frame, options))
    if known & _keys([*frame.columns, *frame.index.names]) or options.layout or not _is_like_an_array(frame):
        return corpus_from_table(_as_table(frame, options), options)
    block = frame.to_numpy(na_value=np.nan) if frame.isna().any(axis=None) else frame.to_numpy()
    return _named_by_index(from_block(block, 1), frame)


def from_dataframes(frames: Sequence[Any], options: ReadOptions) -> Corpus:
    """An unchecked corpus of one DataFrame per sequence, with channels matched by name."""
    parts = []
    for frame, name in zip(frames, numbered_ids(len(frames)), strict=True):
        try:
            parts.append(sequence_from_table(_as_table(_as_pandas(frame), options), options, name))
        except ValueError as error:
            raise ValueError(str(error) if f"sequence {name}" in str(error) else f"sequence {name}: {error}") from None
    return without_bookkeeping(join_corpora(parts), options)


def _as_pandas(frame: Any) -> pd.DataFrame:
    if isinstance(frame, pd.Series):
        return frame.to_frame(0)
    is_foreign = hasattr(frame, "__arrow_c_stream__") and not isinstance(frame, pd.DataFrame)
    return pa.table(frame).to_pandas() if is_foreign else pd.DataFrame(frame)


def _keys(names: Any) -> set[str]:
    return {name_key(str(name)) for name in names}


def _series(frame: pd.DataFrame) -> Series:
    return numbered_series(dict(enumerate(map(str, frame.columns))))


def _is_like_an_array(frame: pd.DataFrame) -> bool:
    """Whether the columns are all frames: unnamed, or t0, t1, ... in order, or with names that suggest no role."""
    names = [name for name in frame.columns if isinstance(name, str)]
    if names and (series := _series(frame)):
        return list(series.values()) == [list(range(frame.shape[1]))]
    return not any(is_id(name) or is_named_like_a_clock(name) or PERSON.fullmatch(name) for name in names)


def _named_by_index(corpus: Corpus, frame: pd.DataFrame) -> Corpus:
    return dataclasses.replace(corpus, ids=np.array(list(map(as_id, frame.index)), object))


def _by_case_and_time(frame: pd.DataFrame, options: ReadOptions) -> tuple[Table, ReadOptions]:
    """As sktime and aeon index a panel: the last level is the time, and the others tell the sequences apart."""
    *cases, last = frame.index.names
    is_timed = is_named_like_a_clock(str(last)) or isinstance(frame.index.levels[-1], pd.DatetimeIndex)
    if not is_timed and are_many(_series(frame)):
        raise ValueError(
            "each row could be a frame or a whole sequence; name the index's last level 'time' for the first, "
            "or pass --layout wide"
        )
    names = [f"level {level}" if name is None else str(name) for level, name in enumerate(cases)]
    has_times = bool(options.time_column or _keys(frame.columns) & set(TIME_NAMES))
    is_counted = pd.api.types.is_integer_dtype(frame.index.levels[-1]) and not is_named_like_a_clock(str(last))
    time = "timepoints" if is_counted else str(last or "time")
    frame = frame.droplevel(-1).rename_axis(names) if has_times else frame.rename_axis([*names, time])
    time_column = options.time_column if has_times else time
    options = dataclasses.replace(options, sequence_column=names, time_column=time_column, layout="long")
    return _as_table(frame, options), options


def _side_by_side(cells: np.ndarray, names: pd.Index, number: int) -> pd.DataFrame:
    """A row's series as the columns of one sequence. A single value, such as its label, fills its column."""
    if len(set(map(np.shape, cells)) - {()}) != 1:
        raise ValueError(f"the channels of sequence {number} differ in length")
    columns = [np.asarray(cell) if np.ndim(cell) else cell for cell in cells]
    return pd.DataFrame(dict(enumerate(columns))).set_axis(names, axis=1)


def _as_table(frame: pd.DataFrame, options: ReadOptions) -> Table:
    known = set(map(name_key, known_names(options)))
    has_header = any(isinstance(name, str) for name in frame.columns)
    if isinstance(frame.index, pd.DatetimeIndex | pd.TimedeltaIndex) and not options.time_column:
        frame = frame if _keys(frame.columns) & set(TIME_NAMES) else frame.rename_axis("time")
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    outer = frame.index.names[:-1]  # Such as a subject, within which the ids may restart.
    levels = [name for name in levels if name in outer or name_key(str(name)) in known]
    frame = frame.reset_index(levels) if levels else frame
    names = [str(name).strip() for name in frame.columns]
    labels = _keys([options.label_column or "label", getattr(options.like, "label_column", None) or "label"])
    columns = [
        _as_column(_without_marks(values, options) if name_key(name) in labels else values)
        for name, (_, values) in zip(names, frame.items(), strict=True)
    ]
    return Table(names, columns, has_header=has_header, keeps_types=True, row_names=frame.index)


def _without_marks(labels: pd.Series, options: ReadOptions) -> pd.Series:
    marks = [label for label in labels.dropna().unique() if options.marks.is_unlabeled(label)]
    return labels.astype(object).where(~labels.isin(marks), None) if marks else labels


def _as_column(values: pd.Series) -> pa.ChunkedArray:
    try:
        cells = pa.array(values, from_pandas=True)
    except (pa.ArrowException, TypeError):  # Mixed types: judge each cell by its text.
        cells = pa.array(values.astype(str).where(values.notna(), ""), pa.string())
    return decoded(cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells]))
