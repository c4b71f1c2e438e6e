"""Everything that turns a text into `Tokens`, fitted on a pool."""

import dataclasses
from typing import NamedTuple

import jax
import numpy as np

from ssl_seq.tagging.crf import Tokens
from ssl_seq.tagging.features.dict_index import DictIndex, Entries, index_dicts, read_entries
from ssl_seq.tagging.features.pool_features import PoolFeatures, fit_pool_features
from ssl_seq.tagging.features.template_index import TemplateIndex, index_templates
from ssl_seq.tagging.features.templates import WORD, Template, default_templates, parse_template
from ssl_seq.tagging.text import Text, bucket, padded

_WORD_TRUST, _OTHER_TRUST = 0.5, 0.1


class Needs(NamedTuple):
    """What a method reads of a text."""

    words: bool = False  # Each token's word, as an HMM's observation.
    features: bool = False  # The dicts' or the template's features, or else the built-in ones.
    pool: bool = False  # Features learnt from the pool, and built-in ones besides any dicts.


@dataclasses.dataclass(frozen=True)
class Featurizer:
    """The table's rows are those of the templates, then those of the dicts."""

    needs: Needs
    columns: int
    templates: TemplateIndex
    dicts: DictIndex | None
    pool: PoolFeatures | None

    @property
    def sizes(self) -> np.ndarray:
        """The rows of each family of features."""
        return np.append(self.templates.sizes, len(self.dicts.names) if self.dicts else 0)

    def __call__(self, text: Text) -> Tokens:
        """The features of a text outside the pool."""
        if self.needs.features and (text.dicts is None) != (self.dicts is None):
            kinds = ("dicts", "words or columns")[:: 1 if self.dicts else -1]
            raise ValueError("The tagger was fitted on tokens that are {}, but these are {}.".format(*kinds))
        if len(text.columns) > self.columns or (self.needs.features and len(text.columns) < self.columns):
            raise ValueError(
                f"The tagger was fitted on {self.columns} columns, but these tokens have {len(text.columns)}."
            )
        return self.assemble(text, read_entries(text) if self.dicts else None, self.pool(text) if self.pool else None)

    def assemble(self, text: Text, entries: Entries | None, learnt: np.ndarray | None) -> Tokens:
        count, sizes = text.lengths.sum(), self.sizes
        rows, values = self.templates.rows(text), None
        dense = [np.zeros((count, 0), np.float32) if learnt is None else learnt]
        if self.dicts and entries:
            named_rows, named_values = self.dicts.sparse(entries, int(count))
            values = np.concatenate([np.ones(rows.shape, np.float32), named_values])
            rows = np.concatenate([rows, named_rows + int(sizes[:-1].sum())])
            dense += self.dicts.dense(entries, text)
        sentences = text.sequences(np.concatenate(dense, 1))
        families = padded(np.repeat(np.arange(len(sizes), dtype=np.int32), sizes), bucket(int(sizes.sum())))
        trust = np.array([*map(_trust, self.templates.templates), _OTHER_TRUST], np.float32)
        slots = [None if x is None else padded(x.T, len(sentences.frames)) for x in (rows, values)]
        return Tokens(sentences, *jax.device_put((*slots, families, trust, np.int32(sizes[0] * self.needs.words))))

    def name(self, row: int) -> str:
        """Of a row of the table."""
        past = row - self.templates.sizes.sum()
        return self.dicts.names.values[past - 1] if self.dicts and past > 0 else self.templates.name(row)


def _trust(template: Template) -> float:
    """Affixes and combinations repeat what the words say, so a generative model would count it twice."""
    if len(template) != 1 or template[0].view not in ("text", "lower"):
        return 0.0
    return _OTHER_TRUST if template[0].column else _WORD_TRUST / (1 + abs(template[0].offset))


def _templates(text: Text, needs: Needs, template: str | None) -> list[Template]:
    if template is not None and text.dicts is not None:
        raise ValueError("A template reads columns, but these tokens are dicts of features.")
    if template is not None:
        chosen = parse_template(template, len(text.columns))
    else:
        chosen = default_templates(len(text.columns)) if text.dicts is None or needs.pool else []
    chosen = chosen if needs.features else []
    return [WORD, *[other for other in chosen if other != WORD]] if needs.words else chosen


def fit_featurizer(
    text: Text, needs: Needs, template: str | None = None, is_tagged: np.ndarray | None = None, seed: int = 0
) -> tuple[Featurizer, Tokens]:
    """A featurizer, and the features of its pool. It sees no tags.

    Args:
      template: the text of a CRF++ template.
      is_tagged: [N] the sentences whose rare features must be kept. By default, all.
    """
    if needs.words and text.columns[0].values == [""]:
        raise ValueError('This method reads each token\'s word, but the dicts have no "word" and no other string.')
    is_tagged = np.ones(len(text.lengths), bool) if is_tagged is None else is_tagged
    templates = index_templates(_templates(text, needs, template), text, np.repeat(is_tagged, text.lengths))
    entries = read_entries(text) if needs.features and text.dicts is not None else None
    pool, learnt = fit_pool_features(text, seed) if needs.pool else (None, None)
    featurizer = Featurizer(needs, len(text.columns), templates, entries and index_dicts(entries, text), pool)
    return featurizer, featurizer.assemble(text, entries, learnt)
