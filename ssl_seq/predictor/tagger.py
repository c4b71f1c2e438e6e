"""A fitted tagger: featurizer, CRF and tag names."""

import dataclasses
import functools
import numbers
import warnings
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from ssl_seq.core import MASK
from ssl_seq.core.labels import Marks, as_tuple
from ssl_seq.core.n_best import n_best
from ssl_seq.predictor.blocks import map_blocks
from ssl_seq.predictor.digests import sentence_digests
from ssl_seq.predictor.fitting import History, fit_in_stages
from ssl_seq.predictor.progress import report
from ssl_seq.runtime.programs import jit, make_room
from ssl_seq.tagging.crf import Crf, Tokens
from ssl_seq.tagging.decoding import Decoder, decoder_for
from ssl_seq.tagging.features.featurizer import Featurizer
from ssl_seq.tagging.methods.base import TaggingMethod
from ssl_seq.tagging.methods.registry import TAGGERS
from ssl_seq.tagging.scheme import UNKNOWN, Scheme
from ssl_seq.tagging.tags import Tags
from ssl_seq.tagging.task import make_task
from ssl_seq.tagging.text import Text
from ssl_seq.training import make_methods

MAX_TAGS = 1000
MAX_UNTAGGED_TOKENS = 500_000  # For a method that learns features from the pool, which take 6 kB a token.
_BLOCK_TOKENS = 2**16 - 2**10

_tags = jit(Decoder.tags)
_confidence = jit(Decoder.confidence)


@jit
def _marginals(decoder: Decoder, crf: Crf, tokens: Tokens) -> Array:
    return decoder.lattice(crf, tokens).marginals()


@functools.partial(jit, static="count")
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
      marks: the rule by which its training tags were unknown.
      digests: of the sentences whose tags it was given.
      layout: of the training file, if there was one, so that later files can be read like it.
    """

    method: str
    options: Mapping[str, Any]
    history: History
    template: str | None
    scheme: Scheme
    decodes_marginals: bool
    featurizer: Featurizer
    crf: Crf
    marks: Marks
    digests: np.ndarray
    layout: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        rows, states = self.crf.sparse.shape
        if rows < self.featurizer.sizes.sum() or states != len(self.scheme.state_tags):
            raise ValueError("the model is damaged (its weights do not match its features and tags)")

    @functools.cached_property
    def decoder(self) -> Decoder:
        return decoder_for(self.scheme, self.decodes_marginals)

    def tag(self, text: Text) -> list[list[Any]]:
        """Each sentence's tags."""
        blocks = [tags[: lengths.sum()] for lengths, tags in self._by_block(text, _tags)]
        return text.split(self._names(np.concatenate(blocks)).tolist())

    def marginals(self, text: Text) -> np.ndarray:
        """[F, tags] each token's probabilities, in the order of `scheme.tags`. `text.split` cuts them by sentence."""
        states = np.concatenate([x[: lengths.sum()] for lengths, x in self._by_block(text, _marginals)])
        tags = states @ np.eye(len(self.scheme.tags))[self.scheme.state_tags]
        return tags / tags.sum(1, keepdims=True)

    def confidence(self, text: Text) -> np.ndarray:
        """[N] the model's probability that the whole of a sentence is tagged right."""
        return np.concatenate([x[: len(lengths)] for lengths, x in self._by_block(text, _confidence)])

    def n_best(self, text: Text, count: int) -> list[list[tuple[list[Any], float]]]:
        """For each sentence, up to `count` valid taggings with their probabilities, the likeliest first."""
        if not 1 <= count <= 1000:
            raise ValueError(f"The number of taggings must be from 1 to 1000, not {count}.")
        ranked = []
        for lengths, (tags, scores) in self._by_block(text, functools.partial(_n_best, count=count), count):
            for paths, logs in zip(np.split(self._names(tags), np.cumsum(lengths))[:-1], scores, strict=False):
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

    def _by_block(self, text: Text, function: Callable, paths: int = 1) -> list[tuple[np.ndarray, Any]]:
        """For each block of the text, its sentences' lengths and `function(decoder, crf, tokens)`."""

        def run(block: slice) -> Any:
            chosen = np.zeros(len(text.lengths), bool)
            chosen[block] = True
            return function(self.decoder, self.crf, self.featurizer(text.take(chosen)))

        results = map_blocks(run, text.lengths, _BLOCK_TOKENS // paths, "Tagging blocks of sentences")
        return [(text.lengths[block], result) for block, result in results]


def _sentences_to_read(
    method: TaggingMethod, text: Text, is_tagged: np.ndarray, weights: np.ndarray, seed: int
) -> np.ndarray:
    """[N] whether each sentence has a part in the fit."""
    if not method.reads_untagged:
        return is_tagged & (weights > 0)
    order = np.random.default_rng(seed).permutation(np.flatnonzero(~is_tagged & (weights > 0)))
    chosen = weights > 0
    if method.needs.pool and text.lengths[order].sum() > MAX_UNTAGGED_TOKENS:
        warnings.warn(f"Using a random {MAX_UNTAGGED_TOKENS:,} of the untagged tokens.", stacklevel=4)
        chosen[order] = np.cumsum(text.lengths[order]) <= MAX_UNTAGGED_TOKENS
    return chosen


def fit_tagger(
    text: Text,
    tags: Tags,
    marks: Marks,
    wanted: str | TaggingMethod = "auto",
    options: Mapping[str, Any] | None = None,
    template: str | None = None,
    seed: int = 0,
    weights: np.ndarray | None = None,
) -> Tagger:
    """Fits the `wanted` method, with `weights` [N] on the sentences. `marks` is the rule that read the `tags`."""
    make_room()
    ((name, method),) = make_methods([wanted], options or {}, TAGGERS).items()
    if len(tags.names) > MAX_TAGS:
        raise ValueError(
            f"{len(tags.names):,} distinct tags is over the limit of {MAX_TAGS:,}; is it the right column?"
        )
    weights = np.ones(len(text.lengths)) if weights is None else weights
    is_tagged = tags.known_counts(text) > 0
    if not weights[is_tagged].any():
        raise ValueError("Every tagged sentence has the weight 0.")
    tags.refuse_doubtful(marks)
    if len(tags.names) == 1 and isinstance(tags.names[0], numbers.Real) and (tags.ids == UNKNOWN).any():
        raise ValueError("There is only one tag. The number -1 is an unknown one, unless you pass class_labels=[-1].")
    chosen = _sentences_to_read(method, text, is_tagged, weights, seed)
    tags, text = tags.take(np.repeat(chosen, text.lengths)), text.take(chosen)
    digests, marks = sentence_digests(text.take(is_tagged[chosen])), Marks(*map(as_tuple, marks))
    report("Making features")
    featurizer, pool, scheme = method.preparation(text, tags, template, seed, is_tagged[chosen])
    state, history = fit_in_stages(method, make_task(pool, text, tags, scheme, jax.random.key(seed), weights[chosen]))
    by_marginals = method.preparation.decodes_marginals
    return Tagger(
        name, vars(method), history, template, scheme, by_marginals, featurizer, method.scorer(state), marks, digests
    )
