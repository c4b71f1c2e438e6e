"""Checked sentences, stored by column, so that string work is done once per distinct value."""

import dataclasses
import functools
import itertools
import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ssl_seq.core import Sequences, from_flat, round_up

_SMALL = 8192  # Below this, compiling costs more than padding, so sizes go up to a power of two.
Token = str | Sequence[str] | Mapping[str, Any]


class Column(NamedTuple):
    """The distinct `values`, and the place among them of each token's value, [F]."""

    values: list[str]
    ids: np.ndarray


class Text(NamedTuple):
    """N sentences of F tokens in all. Column 0 holds the words."""

    lengths: np.ndarray
    columns: list[Column]
    # The tokens themselves, if they are feature dicts.
    dicts: list[Mapping[str, Any]] | None = None
    # [N] the sentences' places in the caller's text, if this is a part of it.
    numbers: np.ndarray | None = None

    @property
    def times(self) -> np.ndarray:
        """[F] each token's place in its sentence."""
        return np.arange(self.lengths.sum()) - np.repeat(np.cumsum(self.lengths) - self.lengths, self.lengths)

    def place(self, token: int) -> str:
        return _place(self.lengths, token, self.numbers)

    def take(self, chosen: np.ndarray) -> "Text":
        """The sentences for which `chosen` [N] is true."""
        if chosen.all():
            return self
        kept, columns = np.repeat(chosen, self.lengths), []
        for column in self.columns:
            used, ids = np.unique(column.ids[kept], return_inverse=True)
            columns.append(Column([column.values[at] for at in used.tolist()], ids.astype(np.int32)))
        numbers = np.flatnonzero(chosen) if self.numbers is None else self.numbers[chosen]
        return Text(self.lengths[chosen], columns, self.dicts and list(itertools.compress(self.dicts, kept)), numbers)

    def sequences(self, frames: np.ndarray) -> Sequences:
        """The sentences over `frames` [F, D], then at least one empty sentence, with which a task pads its rows."""
        small = len(frames) < _SMALL
        return from_flat(frames, self.lengths, round_up(max(len(self.lengths) + 1, 16), 1 if small else 4), small)

    def split(self, values: Any) -> list:
        """Per-token `values`, cut into sentences."""
        return [values[start:end] for start, end in itertools.pairwise([0, *np.cumsum(self.lengths).tolist()])]


def bucket(size: int) -> int:
    """The size that a table is padded to, so that similar texts share compiled programs."""
    return round_up(max(size, 256), 1 if size < _SMALL else 4)


def padded(values: np.ndarray, size: int) -> np.ndarray:
    """With rows of zeros added, up to `size`."""
    result = np.zeros((size, *values.shape[1:]), values.dtype)
    result[: len(values)] = values
    return result


def as_column(items: Sequence[Any]) -> Column:
    index = {value: number for number, value in enumerate(dict.fromkeys(items))}
    return Column(list(index), np.fromiter(map(index.__getitem__, items), np.int32, len(items)))


@dataclasses.dataclass
class Lexicon:
    """Numbers known strings from 1. Any other string is 0."""

    values: list[str]

    def __post_init__(self) -> None:
        self.values = list(dict.fromkeys(self.values))

    def __len__(self) -> int:
        return len(self.values) + 1

    @functools.cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self.values, itertools.count(1)))

    def number(self, values: Sequence[str]) -> np.ndarray:
        return np.fromiter(map(self._numbers.get, values, itertools.repeat(0)), np.int32, len(values))


def as_text(sentences: Iterable[Sequence[Token]]) -> Text:
    """Checks sentences whose tokens are all strings, all tuples of column strings, or all feature dicts."""
    sentences = list(sentences)
    if not sentences:
        raise ValueError("There are no sentences.")
    for number, sentence in enumerate(sentences):
        if isinstance(sentence, str | bytes | Mapping) or not hasattr(sentence, "__len__"):
            raise ValueError(f"Sentence {number} is a {type(sentence).__name__}; a sentence is a list of tokens.")
        if len(sentence) == 0:
            raise ValueError(f"Sentence {number} is empty.")
    lengths = np.fromiter(map(len, sentences), np.int32, len(sentences))
    tokens: list[Any] = list(itertools.chain.from_iterable(sentences))
    kinds = {kind: _kind(kind) for kind in set(map(type, tokens))}
    kind = kinds[type(tokens[0])]
    if len(set(kinds.values())) > 1:
        _refuse_odd_token(lengths, [f"is {kinds[type(token)]}" for token in tokens])
    if kind == "a dict":
        return Text(lengths, [as_column([_word(token) for token in tokens])], tokens)
    if kind == "a word":
        if lengths.max() == 1 and all(len(str(token).split()) > 2 for token in tokens):
            raise ValueError(f"The token {tokens[0]!r:.50} is a whole sentence. Split raw text into a list of tokens.")
        return Text(lengths, [_checked_column(tokens)])
    if len(set(map(len, tokens))) > 1:
        _refuse_odd_token(lengths, [f"has {len(token)} columns" for token in tokens])
    if len(tokens[0]) == 0:
        raise ValueError("The tokens have no columns.")
    return Text(lengths, [_checked_column(list(map(operator.itemgetter(at), tokens))) for at in range(len(tokens[0]))])


def _kind(token_type: type) -> str:
    if issubclass(token_type, Mapping):
        return "a dict"
    return "a row of columns" if issubclass(token_type, tuple | list | np.ndarray) else "a word"


def _checked_column(items: list[Any]) -> Column:
    try:
        values, ids = as_column(items)
    except TypeError:
        raise ValueError('A column holds strings. Pass vectors in dicts: {"word": ..., "vector": ...}.') from None
    if all(isinstance(value, float | np.floating) for value in values) and not np.isnan(values).all():
        raise ValueError(
            f"The tokens are numbers such as {values[0]}, and each would be a word of its own. Pass measurements in "
            'dicts, {"vector": frame}, or use SequenceClassifier for one label a sequence.'
        )
    return Column(list(map(str, values)), ids)


def _word(token: Mapping[str, Any]) -> str:
    """A dict's "word", or else its first string."""
    return str(token["word"]) if "word" in token else next((v for v in token.values() if isinstance(v, str)), "")


def _place(lengths: np.ndarray, token: int, numbers: np.ndarray | None = None) -> str:
    sentence = int(np.searchsorted(np.cumsum(lengths), token, side="right"))
    return f"Sentence {sentence if numbers is None else numbers[sentence]}, token {token - lengths[:sentence].sum()}"


def _refuse_odd_token(lengths: np.ndarray, descriptions: list[str]) -> None:
    odd = next(at for at, description in enumerate(descriptions) if description != descriptions[0])
    raise ValueError(f"{_place(lengths, odd)} {descriptions[odd]}, but the first token {descriptions[0]}.")
