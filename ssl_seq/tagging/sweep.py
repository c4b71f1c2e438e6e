"""What a sweep needs to know of tagging."""

import dataclasses
from collections.abc import Mapping
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Int

from ssl_seq.sweeps.results import Results
from ssl_seq.sweeps.runner import sweep
from ssl_seq.sweeps.subsets import draw_subsets
from ssl_seq.tagging.crf import Crf, Tokens
from ssl_seq.tagging.decoding import Decoder, decoder_for
from ssl_seq.tagging.methods.base import TaggingMethod, TextPreparation
from ssl_seq.tagging.scheme import UNKNOWN
from ssl_seq.tagging.tags import Tags
from ssl_seq.tagging.task import TaggingTask, make_task
from ssl_seq.tagging.text import Text, padded
from ssl_seq.training import Method


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Tagging:
    """`TaggedTexts` as the features that some methods need."""

    whole: TaggingTask  # In which every known tag is seen.
    decoder: Decoder
    test: Tokens
    truth: Int[Array, " F"]  # A tag that the pool lacks has a number that no state has.
    is_scored: Bool[Array, " F"]
    sentence_count: int = dataclasses.field(metadata={"static": True})

    def task(self, rows: Int[Array, " L"], key: Array) -> TaggingTask:
        if len(rows) == self.sentence_count:
            return self.whole._replace(key=key)
        size = len(rows) * (self.whole.pool_size / self.sentence_count)
        return self.whole._replace(rows=rows, tagged_size=size, key=key)

    def accuracy(self, model: Crf) -> Float[Array, ""]:
        is_right = self.decoder.tags(model, self.test) == self.truth
        return (is_right & self.is_scored).sum() / self.is_scored.sum()

    def cells(self, method: Method) -> int:
        pool = self.whole.pool
        return max(len(pool.sparse), len(pool.families), len(self.test.sparse)) * self.whole.state_count


class TaggedTexts(NamedTuple):
    """A pool with all its tags, of which a run sees a few sentences', and a test set."""

    pool: Text
    tags: Tags
    test: Text
    test_tags: Tags
    template: str | None = None

    def prepared(self, preparation: TextPreparation, key: Array, labeled: int) -> Tagging:
        seed = int(jax.random.key_data(key)[-1])
        featurizer, pool, scheme = preparation(self.pool, self.tags, self.template, seed)
        whole, test = make_task(pool, self.pool, self.tags, scheme, key), featurizer(self.test)
        numbers = {name: number for number, name in enumerate(self.tags.names)}
        truth = np.array([numbers.get(name, len(numbers)) for name in self.test_tags.names])[self.test_tags.ids]
        truth, is_scored = (jnp.asarray(padded(x, len(test.sparse))) for x in (truth, self.test_tags.ids != UNKNOWN))
        decoder = decoder_for(scheme, preparation.decodes_marginals)
        return Tagging(whole, decoder, test, truth, is_scored, len(self.pool.lengths))


def draw_sentences(texts: TaggedTexts, count: int | None, runs: int, seed: int = 0) -> Int[np.ndarray, "runs L"]:
    """`count` random sentences among those of the pool that have tags; None takes them all."""
    is_tagged = texts.tags.known_counts(texts.pool) > 0
    if count is not None and count > is_tagged.sum():
        raise ValueError(f"Asked for {count} tagged sentences, but the pool has only {is_tagged.sum()}.")
    return draw_subsets(np.where(is_tagged, 0, -1), count, runs, seed)


def sweep_tagging(
    methods: Mapping[str, TaggingMethod], texts: TaggedTexts, subsets: ArrayLike, seed: int = 0, curves: bool = False
) -> Results:
    """`sweep` from a seed: token accuracies of every method on every one of `subsets` [runs, L]."""
    return sweep(methods, texts, subsets, jax.random.key(seed), curves)
