"""Numbers the features that templates make, by arithmetic on arrays of ids."""

import dataclasses
import functools
import math
from collections.abc import Callable

import numpy as np

from ssl_seq.tagging.features.templates import MAX_OFFSET, SPELLINGS, Part, Template
from ssl_seq.tagging.text import Lexicon, Text

# CRF++'s values outside a sentence.
_EDGES = [f"_B{offset:+d}" for offset in range(-MAX_OFFSET, MAX_OFFSET + 1)]
_LARGEST_TABLE = 2**20  # A template with fewer possible features than this needs no search.


@dataclasses.dataclass(frozen=True)
class TemplateIndex:
    """Gives each template a block of rows: one for any unseen feature, then one for each known one.

    Attributes:
      lexicons: the known values of each view of each column.
      features: for each template, [known features, parts] the values' numbers, in the order of
        their keys.
    """

    templates: list[Template]
    lexicons: dict[str, Lexicon]
    features: list[np.ndarray]

    @property
    def sizes(self) -> np.ndarray:
        return np.array([len(known) + 1 for known in self.features], int)

    def rows(self, text: Text) -> np.ndarray:
        """[templates, F] the row of each token's feature."""
        numbers = _part_numbers(text, self.lexicons, _viewed_values(text, self.templates))
        rows = np.empty((len(self.templates), text.lengths.sum()), np.int32)
        for out, template, find, first in zip(rows, self.templates, self._finders, self._firsts, strict=True):
            np.add(find(_keys(template, self.lexicons, [numbers(part) for part in template])), first, out=out)
        return rows

    def name(self, row: int) -> str:
        block = int(np.searchsorted(self._firsts, row, side="right")) - 1
        template, feature = self.templates[block], row - self._firsts[block] - 1
        if feature < 0:
            return f"{'/'.join(map(str, template))} unseen"
        pairs = zip(template, self.features[block][feature], strict=True)
        return "/".join(f"{part}={self.lexicons[_source(part)].values[at - 1]}" for part, at in pairs) or "bias"

    @property
    def _firsts(self) -> list[int]:
        return (np.cumsum(self.sizes) - self.sizes).tolist()

    @functools.cached_property
    def _finders(self) -> list[Callable[[np.ndarray], np.ndarray]]:
        return [
            _finder(_keys(template, self.lexicons, list(known.T)), math.prod(_radixes(template, self.lexicons)))
            for template, known in zip(self.templates, self.features, strict=True)
        ]


def index_templates(templates: list[Template], text: Text, is_tagged: np.ndarray) -> TemplateIndex:
    """Knows every feature of `text`, except the combinations that occur only once and not where `is_tagged` [F]."""
    values = _viewed_values(text, templates)
    lexicons = {source: Lexicon(strings) for source, strings in values.items()}
    numbers = _part_numbers(text, lexicons, values)
    features = []
    for template in templates:
        if not template:
            features.append(np.zeros((1, 0), np.int32))
            continue
        parts = [numbers(part) for part in template]
        _, feature = np.unique(_keys(template, lexicons, parts), return_inverse=True)
        example = np.empty(feature.max() + 1, int)
        example[feature] = np.arange(len(feature))
        if len(template) > 1:
            example = example[np.bincount(feature, 1 + is_tagged) > 1]
        features.append(np.stack([part[example] for part in parts], 1))
    return TemplateIndex(templates, lexicons, features)


def _source(part: Part) -> str:
    return f"{part.view} {part.column}"


def _viewed_values(text: Text, templates: list[Template]) -> dict[str, list[str]]:
    parts = {_source(part): part for template in templates for part in template}
    return {
        source: [*_EDGES, *map(SPELLINGS[part.view], text.columns[part.column].values)]
        for source, part in parts.items()
    }


def _part_numbers(text: Text, lexicons: dict[str, Lexicon], values: dict[str, list[str]]) -> Callable:
    """A function from a part to the numbers [F] of its values, which works each one out once."""
    numbers = {source: lexicons[source].number(strings) for source, strings in values.items()}
    before = text.times
    after = np.repeat(text.lengths, text.lengths) - 1 - before

    @functools.cache
    def of_part(part: Part) -> np.ndarray:
        places = np.roll(text.columns[part.column].ids + len(_EDGES), -part.offset)
        room = before if part.offset < 0 else after
        outside = np.flatnonzero(room < abs(part.offset))
        places[outside] = MAX_OFFSET + part.offset - np.sign(part.offset) * room[outside]
        return numbers[_source(part)].take(places)

    return of_part


def _radixes(template: Template, lexicons: dict[str, Lexicon]) -> list[int]:
    return [len(lexicons[_source(part)]) | 1 for part in template]


def _keys(template: Template, lexicons: dict[str, Lexicon], parts: list[np.ndarray]) -> np.ndarray:
    """The parts as the digits of one number.

    Past 64 bits it wraps around, and odd radixes make that a hash.
    """
    keys = np.zeros(1, np.int64)
    for radix, part in zip(_radixes(template, lexicons), parts, strict=True):
        keys = keys * radix + part
    return keys


def _finder(known: np.ndarray, possible: int) -> Callable[[np.ndarray], np.ndarray]:
    """A function from keys to 1 + their places among the sorted `known` ones, or 0."""
    if possible <= _LARGEST_TABLE:
        table = np.zeros(possible, np.int32)
        table[known] = 1 + np.arange(len(known))
        return table.take
    # Unlike a closure, this can be pickled.
    return functools.partial(_search, np.append(known, -1))


def _search(padded: np.ndarray, keys: np.ndarray) -> np.ndarray:
    order = np.argsort(keys)  # A search for sorted keys stays in cache.
    places = np.empty(len(keys), np.int32)
    places[order] = np.searchsorted(padded[:-1], keys[order])
    return np.where(padded[places] == keys, places + 1, 0)
