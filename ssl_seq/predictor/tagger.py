"""A fitted tagger: featurizer, CRF and tag names."""

import dataclasses
import functools
import warnings
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from ssl_seq.core.n_best import n_best
from ssl_seq.core.semirings import MASK
from ssl_seq.features.tokens.featurizer import Featurizer, fit_featurizer
from ssl_seq.features.tokens.scheme import Scheme
from ssl_seq.features.tokens.tags import Tags
from ssl_seq.features.tokens.text import Text
from ssl_seq.methods.driver import fit
from ssl_seq.methods.tagging.base import TaggingMethod
from ssl_seq.methods.tagging.registry import TAGGERS, make_tagger
from ssl_seq.models.crf import Crf, Tokens
from ssl_seq.models.decoding import Decoder
from ssl_seq.predictor.programs import make_room
from ssl_seq.training.tagging.task import make_task

MAX_TAGS = 1000
MAX_UNTAGGED_TOKENS = 500_000  # For a method that learns features from the pool, which take 6 kB a token.
_BLOCK_TOKENS = 2**16 - 2**10  # Predictions go in blocks, so that memory is bounded and programs are shared.

_tags = jax.jit(Decoder.tags)
_confidence = jax.jit(Decoder.confidence)


@jax.jit
def _marginals(decoder: Decoder, crf: Crf, tokens: Tokens) -> Array:
    return decoder.lattice(crf, tokens).marginals()


@functools.partial(jax.jit, static_argnames="count")
def _n_best(decoder: Decoder, crf: Crf, tokens: Tokens, count: int) -> tuple[Array, Array]:
    lattice = decoder.lattice(crf, tokens)
    states, scores = n_best(*lattice, count)
    return decoder.state_tags[states], scores - lattice.log_partition()[:, None]


class Weight(NamedTuple):
    feature: str
    tag: Any
    value: float


@dataclasses.dataclass(frozen=True, eq=False)
class Tagger:
    """Holds no training sentences, but does hold their words.

    Attributes:
      options: every option of the method, as it was fitted.
      crf: what predicts: the discriminative half of a pair, or an HMM in the form of a CRF.
    """

    method: str
    options: Mapping[str, Any]
    template: str | None
    scheme: Scheme
    featurizer: Featurizer
    crf: Crf

    @functools.cached_property
    def decoder(self) -> Decoder:
        return TAGGERS[self.method].decoder(self.scheme)

    def tag(self, text: Text) -> list[list[Any]]:
        """Each sentence's tags."""
        blocks = [np.asarray(_tags(self.decoder, self.crf, x))[: part.lengths.sum()] for part, x in self._blocks(text)]
        return text.split(self._names(np.concatenate(blocks)).tolist())

    def marginals(self, text: Text) -> np.ndarray:
        """[F, tags] each token's probabilities, in the order of `scheme.tags`. `text.split` cuts them by sentence."""
        parts = self._blocks(text)
        states = np.concatenate(
            [np.asarray(_marginals(self.decoder, self.crf, x))[: p.lengths.sum()] for p, x in parts]
        )
        tags = states @ np.eye(len(self.scheme.tags))[self.scheme.state_tags]
        return tags / tags.sum(1, keepdims=True)

    def confidence(self, text: Text) -> np.ndarray:
        """[N] the model's probability that the whole of a sentence is tagged right."""
        parts = self._blocks(text)
        return np.concatenate([np.asarray(_confidence(self.decoder, self.crf, x))[: len(p.lengths)] for p, x in parts])

    def n_best(self, text: Text, count: int) -> list[list[tuple[list[Any], float]]]:
        """For each sentence, up to `count` valid taggings with their probabilities, the likeliest first."""
        if not 1 <= count <= 1000:
            raise ValueError(f"The number of taggings must be from 1 to 1000, not {count}.")
        ranked = []
        for part, tokens in self._blocks(text, _BLOCK_TOKENS // count):
            tags, scores = jax.device_get(_n_best(self.decoder, self.crf, tokens, count))
            for paths, logs in zip(part.split(self._names(tags)), scores, strict=False):
                pairs = zip(paths.T.tolist(), logs, strict=True)
                ranked.append([(path, float(np.exp(min(log, 0)))) for path, log in pairs if log > MASK / 2])
        return ranked

    def strongest_weights(self, count: int = 20) -> list[Weight]:
        """The sparse features' weights that most favour a tag over the mean tag, the strongest first."""
        table = np.asarray(self.crf.sparse)
        by_tag = np.stack([table[:, self.scheme.state_tags == at].max(1) for at in range(len(self.scheme.tags))], 1)
        by_tag -= by_tag.mean(1, keepdims=True)
        rows, tags = np.unravel_index(np.argsort(-by_tag, axis=None)[:count], by_tag.shape)
        pairs = [(row, tag) for row, tag in zip(rows.tolist(), tags.tolist(), strict=True) if by_tag[row, tag] > 0]
        return [Weight(self.featurizer.name(row), self.scheme.tags[tag], float(by_tag[row, tag])) for row, tag in pairs]

    def _names(self, tags: np.ndarray) -> np.ndarray:
        return np.fromiter(self.scheme.tags, object)[tags]

    def _blocks(self, text: Text, size: int = _BLOCK_TOKENS) -> Iterator[tuple[Text, Tokens]]:
        blocks = (np.cumsum(text.lengths) - text.lengths) // size
        for block in np.unique(blocks):
            part = text.take(blocks == block)
            yield part, self.featurizer(part)


def _sentences_to_read(method: TaggingMethod, text: Text, is_tagged: np.ndarray, seed: int) -> np.ndarray:
    """[N] whether each sentence has a part in the fit."""
    if not method.reads_untagged:
        return is_tagged
    order = np.random.default_rng(seed).permutation(np.flatnonzero(~is_tagged))
    chosen = np.ones(len(is_tagged), bool)
    if method.needs.pool and text.lengths[order].sum() > MAX_UNTAGGED_TOKENS:
        warnings.warn(f"Using a random {MAX_UNTAGGED_TOKENS:,} of the untagged tokens.", stacklevel=4)
        chosen[order] = np.cumsum(text.lengths[order]) <= MAX_UNTAGGED_TOKENS
    return chosen


def fit_tagger(
    text: Text,
    tags: Tags,
    method: str = "auto",
    options: Mapping[str, Any] | None = None,
    template: str | None = None,
    seed: int = 0,
    weights: np.ndarray | None = None,
) -> Tagger:
    """Fits the named method, with `weights` [N] on the sentences."""
    make_room()
    config = make_tagger(method, **(options or {}))
    if len(tags.names) > MAX_TAGS:
        raise ValueError(
            f"{len(tags.names):,} distinct tags is over the limit of {MAX_TAGS:,}; is it the right column?"
        )
    weights = np.ones(len(text.lengths)) if weights is None else weights
    is_tagged = tags.known_counts(text) > 0
    if not weights[is_tagged].any():
        raise ValueError("Every tagged sentence has the weight 0.")
    chosen = _sentences_to_read(config, text, is_tagged, seed) & (weights > 0)
    tags, text = tags._replace(ids=tags.ids[np.repeat(chosen, text.lengths)]), text.take(chosen)
    scheme = config.scheme(tags, text)
    featurizer, pool = fit_featurizer(text, config.needs, template, is_tagged[chosen], seed)
    task = make_task(pool, text, tags, scheme, jax.random.key(seed), weights[chosen])
    return Tagger(method, vars(config), template, scheme, featurizer, jax.block_until_ready(fit(config, task).crf))
