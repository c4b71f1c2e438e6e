"""Finds the columns of numbers that are no signal: subject numbers, copies of the label, counters and clocks.

As channels they would leak the class, or the order of recording, into a model that then fails on new data.
"""

import dataclasses
import re

import numpy as np
import pandas as pd

from ssl_seq.io.columns import leave_out
from ssl_seq.io.corpus import Corpus
from ssl_seq.io.options import ReadOptions
from ssl_seq.io.table import name_key
from ssl_seq.io.times import Clock, read_clock
from ssl_seq.io.timing import UNITS, even_steps

_CLOCK = re.compile(rf"(t|ts|stamp|clock|epoch|elapsed|date|\w*time([_ ]?stamp)?)([_ .]?({UNITS}))?|seconds|millis|ms")
_COUNTER = re.compile(r"(frame|sample|tick|step|time[_ ]?(step|point|index))s?([_ ]?(id|idx|index|no|number))?")
_TICK_LEEWAY, _TICK_SHARE = 1.25, 0.9  # A column that is not named like a clock must be this even to be one.
_RISES_PER_FALL = 10


def is_counter(name: str) -> bool:
    return bool(_COUNTER.fullmatch(name_key(name)))


def is_named_like_a_clock(name: str) -> bool:
    return is_counter(name) or bool(_CLOCK.fullmatch(name_key(name)))


def _moves(values: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The change from each frame to the next of its sequence."""
    return np.delete(np.diff(values), np.cumsum(lengths)[:-1] - 1).astype(np.float64)


def _mostly_rises(moves: np.ndarray) -> bool:
    return bool((moves > 0).sum() > _RISES_PER_FALL * (moves < 0).sum())


def find_clock(columns: list[pd.Series], owners: np.ndarray, options: ReadOptions) -> Clock | None:
    """A column that is named like a clock and runs like one, unlike a temperature `t`."""
    named = [cells for cells in columns if is_named_like_a_clock(cells.name)]
    for cells in sorted(named, key=lambda cells: is_counter(cells.name)):
        try:
            clock = read_clock(cells, options)
        except ValueError:
            continue
        times, lengths = clock.readings[0], np.bincount(owners)
        if _mostly_rises(_moves(times[np.argsort(owners, kind="stable")], lengths)):
            return clock
        is_even = even_steps(times[np.lexsort((times, owners))], lengths) > 0
        if lengths.max() > 3 and np.average(is_even, weights=lengths) > _TICK_SHARE:
            return clock
    return None


def _reason(values: np.ndarray, lengths: np.ndarray, name: str) -> str | None:
    """Why a column's `values` [F] are no channel."""
    starts = np.cumsum(lengths) - lengths
    first = np.diff(values[: lengths[0]])
    if (first < 0).any() and not is_named_like_a_clock(name):  # Most channels show at once what they are.
        return None
    if not (np.fmax.reduceat(values, starts) > np.fmin.reduceat(values, starts)).any():
        return "is constant"
    if lengths.max() < 3:
        return None
    if is_named_like_a_clock(name):
        return "counts upward" if _mostly_rises(_moves(values, lengths)) else None
    if (_moves(values, lengths) <= 0).any():
        return None
    is_even = even_steps(values, lengths, _TICK_LEEWAY, _TICK_SHARE) > 0
    return "counts upward" if is_even[lengths > 1].all() else None


def without_bookkeeping(corpus: Corpus, options: ReadOptions) -> Corpus:
    """The unchecked corpus of a table, less the columns that are constant, or tick, within every sequence.

    If that is all of them, as it is for sequences of one frame, all are kept.
    """
    if options.channels:
        return corpus
    names = corpus.channels or tuple(str(column + 1) for column in range(corpus.frames.shape[1]))
    reasons = [_reason(values, corpus.lengths, name) for values, name in zip(corpus.frames.T, names, strict=True)]
    if all(reasons) or not any(reasons):
        return corpus
    for name, reason in zip(names, reasons, strict=True):
        if reason:
            leave_out(name, f"{reason} within every sequence", options, " unless --channels names it")
    kept = [column for column, reason in enumerate(reasons) if not reason]
    return dataclasses.replace(
        corpus,
        frames=corpus.frames[:, kept],
        channels=tuple(names[column] for column in kept),
        whole=dataclasses.replace(corpus, channels=names),
    )
