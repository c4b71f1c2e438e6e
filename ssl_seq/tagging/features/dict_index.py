"""Numbers the features of tokens that are dicts, as python-crfsuite reads them, and gathers their vectors."""

import dataclasses
import math
import numbers
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from ssl_seq.tagging.text import Lexicon, Text


class Entries(NamedTuple):
    """All of a text's named features, in token order, and its vectors by key and token."""

    tokens: np.ndarray
    names: list[str]
    values: np.ndarray
    vectors: dict[str, dict[int, np.ndarray]]


@dataclasses.dataclass(frozen=True)
class DictIndex:
    """What was learnt of the pool's dicts.

    Attributes:
      names: the known features.
      means: for each key that holds vectors, their mean, which also stands in for what is missing.
      scales: what brings each key's centred vectors to a common mean length.
    """

    names: Lexicon
    means: dict[str, np.ndarray]
    scales: dict[str, float]

    def sparse(self, entries: Entries, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows and the values of each token's features, [slots, F].

        A spare slot has the value 0.
        """
        slots = np.arange(len(entries.tokens)) - np.searchsorted(entries.tokens, entries.tokens)
        rows = np.zeros((slots.max(initial=0) + 1, count), np.int32)
        values = np.zeros(rows.shape, np.float32)
        rows[slots, entries.tokens], values[slots, entries.tokens] = self.names.number(entries.names), entries.values
        return rows, values

    def dense(self, entries: Entries, text: Text) -> list[np.ndarray]:
        """[F, size] for each key that holds vectors."""
        return [
            np.nan_to_num(self.scales[key] * (_stack(key, entries, text, len(mean)) - mean)).astype(np.float32)
            for key, mean in self.means.items()
        ]


_VECTOR_LENGTH = 3.0  # About that of the sparse features, so that one learning rate suits both.


def index_dicts(entries: Entries, text: Text) -> DictIndex:
    means, scales = {}, {}
    for key, vectors in entries.vectors.items():
        stacked = np.ma.masked_invalid(_stack(key, entries, text, len(next(iter(vectors.values())))))
        means[key] = stacked.mean(0).filled(0)
        scales[key] = _VECTOR_LENGTH / (math.sqrt(stacked.var(0).filled(0).sum()) or 1.0)
    return DictIndex(Lexicon(entries.names), means, scales)


def read_entries(text: Text) -> Entries:
    """A string is the feature `key=value`, a number is the value of the feature `key`, and None or NaN is absent."""
    tokens, names, values = [], [], []
    vectors: dict[str, dict[int, np.ndarray]] = {}
    for token, features in enumerate(text.dicts or ()):
        try:
            for name, value in _flatten(features, ""):
                if isinstance(value, np.ndarray):
                    vectors.setdefault(name, {})[token] = value
                else:
                    tokens.append(token)
                    names.append(name)
                    values.append(value)
        except ValueError as error:
            raise ValueError(f"{text.place(token)}: {error}") from None
    return Entries(np.array(tokens, int), names, np.array(values, np.float32), vectors)


def _flatten(features: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, float | np.ndarray]]:
    for key, value in features.items():
        if isinstance(value, str):
            yield f"{prefix}{key}={value}", 1.0
        elif isinstance(value, int | float | np.bool_ | numbers.Real):
            if math.isinf(value):
                raise ValueError(f"the feature {key!r} is infinite.")
            if value == value:
                yield f"{prefix}{key}", float(value)
        elif isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        elif isinstance(value, list | tuple | set | frozenset) and all(isinstance(item, str) for item in value):
            yield from ((f"{prefix}{key}={item}", 1.0) for item in sorted(value))
        elif value is not None:
            yield f"{prefix}{key}", _vector(key, value)


def _vector(key: str, value: Any) -> np.ndarray:
    vector = np.asarray(value)
    if vector.ndim != 1 or vector.dtype.kind not in "biuf":
        raise ValueError(f"the feature {key!r} is not a string, a number, a list of strings or a vector.")
    if np.isinf(vector).any():
        raise ValueError(f"the vector {key!r} holds infinity.")
    return vector


def _stack(key: str, entries: Entries, text: Text, size: int) -> np.ndarray:
    stacked = np.full((text.lengths.sum(), size), np.nan)
    for token, vector in entries.vectors.get(key, {}).items():
        if len(vector) != size:
            raise ValueError(f"{text.place(token)}: the vector {key!r} has {len(vector)} numbers, not {size}.")
        stacked[token] = vector
    return stacked
