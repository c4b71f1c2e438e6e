"""Puts a pandas Series of labels or weights, or a table of vectors, in the order of the sequences."""

import dataclasses
from typing import Any

import numpy as np
import pandas as pd

from ssl_seq.io import Corpus
from ssl_seq.io.options import as_id


def in_order_of(values: Any, X: Any, corpus: Corpus) -> Any:
    """`values` matched by id if it is a Series whose index holds the ids of `X`, which `corpus` was read from.

    Anything else is left as it is, to be matched by position. A sequence that the Series lacks gets None.
    """
    values = values.iloc[:, 0] if isinstance(values, pd.DataFrame) and values.shape[1] == 1 else values
    if not isinstance(values, pd.Series) or not (isinstance(X, Corpus | pd.Series) or hasattr(X, "columns")):
        return values
    if isinstance(X, pd.DataFrame) and len(X) == len(corpus) and X.index.equals(values.index):  # A column of its own.
        return values
    ids = _texts(X.index) if isinstance(X, pd.Series) else pd.Index(corpus.ids)
    index = _texts(values.index)
    if index.equals(ids) or not (index.is_unique and ids.is_unique):
        return values
    places = index.get_indexer(ids)
    is_same_set = len(index) == len(ids) and (places >= 0).all()
    if is_same_set and isinstance(values.index, pd.RangeIndex) and values.index.name is None and not values.index.start:
        raise ValueError(
            "The Series' index 0, 1, 2, ... could be the sequences' ids or their positions, which differ. "
            "Pass y.rename_axis('sequence') for ids, or y.to_numpy() for positions."
        )
    # Row numbers without a name may overlap the ids by chance.
    are_ids = values.index.name is not None or not pd.api.types.is_numeric_dtype(values.index)
    if not (is_same_set or (are_ids and (places >= 0).any())):
        return values
    if (places < 0).any() and not index.isin(ids).all():
        stray, lacking = index[~index.isin(ids)][0], ids[places < 0][0]
        raise ValueError(f"The Series' index has the id {stray!r}, which no sequence has, and lacks {lacking!r}.")
    return np.fromiter([*values.tolist(), None], object)[places]


def with_vectors(corpus: Corpus, X: Any, vectors: Any) -> Corpus:
    """The `corpus` of `X` with a caller's `vectors`, if there are any. A DataFrame's are matched as labels are."""
    if vectors is None:
        return corpus
    if isinstance(vectors, pd.DataFrame | pd.Series):
        rows = in_order_of(pd.Series(range(len(vectors)), vectors.index), X, corpus).tolist()
        if None in rows:
            raise ValueError(f"vectors has no row for the sequence {corpus.ids[rows.index(None)]!r}.")
        vectors = vectors.iloc[rows]
    wanted = f"vectors must be numbers of shape [{len(corpus)}, width], a row for each sequence"
    try:
        vectors = np.asarray(vectors, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{wanted} ({error})") from None
    if vectors.ndim not in (1, 2) or len(vectors) != len(corpus) or not vectors.size:
        raise ValueError(f"{wanted}, not {list(vectors.shape)}.")
    vectors = vectors.reshape(len(corpus), -1)
    if not (is_finite := np.isfinite(vectors).all(1)).all():
        raise ValueError(f"The vector of sequence {corpus.ids[is_finite.argmin()]} has NaN or infinite values.")
    return dataclasses.replace(corpus, vectors=vectors)


def _texts(index: pd.Index) -> pd.Index:
    return pd.Index(list(map(as_id, index)), object)
