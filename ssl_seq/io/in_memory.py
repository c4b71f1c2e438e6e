"""Turns the sequences that a caller holds in memory into a checked corpus."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from ssl_seq.io.arrays import EXPECTED, from_block, from_list, refuse_transposed
from ssl_seq.io.checks import checked
from ssl_seq.io.corpus import Corpus
from ssl_seq.io.options import ReadOptions


def as_corpus(X: Any, options: ReadOptions | None = None) -> Corpus:
    """Checks sequences in any accepted form. float32 stays float32; other numbers become float64.

    Args:
      X: a list or pandas Series of [T, D] or [T] arrays, nested lists or DataFrames; one [N, T, D]
        or [N, T] array; a DataFrame with one row a frame (sequences come in order of first
        appearance) or one row a sequence; or a Corpus. The caller's data is never changed.
      options: the columns' roles in a DataFrame, or the `time_axis` of arrays.
    """
    options = options or ReadOptions()
    try:
        return checked(_unchecked(X, options), options.time_step)
    except ValueError as error:
        if not re.search(r" --(?!time_axis)\w", str(error)):
            raise
        hint = "in Python, these are fields of `as_corpus(X, ReadOptions(...))`"
        raise ValueError(f"{error} ({hint})") from None


def _unchecked(X: Any, options: ReadOptions) -> Corpus:
    if isinstance(X, Corpus):
        return X
    if _is_table(X):
        from ssl_seq.io.dataframes import from_dataframe

        return from_dataframe(X, options)
    if hasattr(X, "toarray"):
        raise ValueError(f"sparse matrices are not supported; pass {EXPECTED}")
    if isinstance(X, str | bytes | Mapping) or not isinstance(X, Iterable):
        raise ValueError(f"expected {EXPECTED}, not {type(X).__name__}")
    if getattr(X, "ndim", 1) != 1:
        return from_block(X, options.time_axis)
    sequences = list(X)
    if sequences and (_is_table(sequences[0]) or _has_dates(sequences[0])):
        from ssl_seq.io.dataframes import from_dataframes

        return from_dataframes(sequences, options)
    corpus = from_list(sequences, options.time_axis)
    refuse_transposed(corpus, options.time_axis)
    return corpus


def _has_dates(value: Any) -> bool:
    """A pandas Series indexed by time."""
    return getattr(getattr(getattr(value, "index", None), "dtype", None), "kind", "") in ("M", "m")


def _is_table(value: Any) -> bool:
    """A DataFrame of pandas or polars, or an Arrow table. None is imported to tell."""
    return hasattr(value, "columns") and hasattr(value, "__arrow_c_stream__")
