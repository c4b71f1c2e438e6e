"""Sweeps of taggers."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from ssl_seq.features.tokens.featurizer import Needs, fit_featurizer
from ssl_seq.features.tokens.scheme import UNKNOWN
from ssl_seq.features.tokens.tags import Tags
from ssl_seq.features.tokens.text import Text, padded
from ssl_seq.methods.base import Method
from ssl_seq.methods.tagging.base import TaggingMethod
from ssl_seq.models.crf import Crf, Tokens
from ssl_seq.models.decoding import Decoder
from ssl_seq.sweeps.results import Results, collect
from ssl_seq.sweeps.runner import run_chunks
from ssl_seq.sweeps.subsets import draw_subsets
from ssl_seq.training.tagging.task import TaggingTask, make_task


class TaggedTexts(NamedTuple):
    """A pool with all its tags, of which a run sees a few sentences', and a test set."""

    pool: Text
    tags: Tags
    test: Text
    test_tags: Tags
    template: str | None = None


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Tagging:
    """`TaggedTexts` as the features that some methods need.

    Attributes:
      whole: the task in which every known tag is seen.
      truth: [F] the test tokens' tags. One that the pool lacks has a number that no state has.
      is_scored: [F] whether a test token has a tag.
    """

    whole: TaggingTask
    decoder: Decoder
    test: Tokens
    truth: Array
    is_scored: Array
    sentence_count: int = dataclasses.field(metadata={"static": True})

    def task(self, rows: Array, key: Array) -> TaggingTask:
        if len(rows) == self.sentence_count:
            return self.whole._replace(key=key)
        size = len(rows) * (self.whole.pool_size / self.sentence_count)
        return self.whole._replace(rows=rows, tagged_size=size, key=key)

    def accuracy(self, model: Crf) -> Array:
        is_right = self.decoder.tags(model, self.test) == self.truth
        return (is_right & self.is_scored).sum() / self.is_scored.sum()

    def cells(self, method: Method) -> int:
        pool = self.whole.pool
        return max(len(pool.sparse), len(pool.families), len(self.test.sparse)) * self.whole.state_count


def prepare_tagging(methods: Mapping[str, TaggingMethod], texts: TaggedTexts, seed: int = 0) -> dict[str, Tagging]:
    """The problem in the form that each method needs. Features, which see no tags, are made once for all runs."""
    numbers = {name: number for number, name in enumerate(texts.tags.names)}
    truth = np.array([numbers.get(name, len(numbers)) for name in texts.test_tags.names])[texts.test_tags.ids]
    kinds = {_form(method): method for method in methods.values()}

    @functools.cache
    def prepared(form: tuple[Needs, bool, bool]) -> Tagging:
        method = kinds[form]
        featurizer, pool = fit_featurizer(texts.pool, method.needs, texts.template, seed=seed)
        scheme, test = method.scheme(texts.tags, texts.pool), featurizer(texts.test)
        whole = make_task(pool, texts.pool, texts.tags, scheme, jax.random.key(seed))
        scored = [jnp.asarray(padded(x, len(test.sparse))) for x in (truth, texts.test_tags.ids != UNKNOWN)]
        return Tagging(whole, method.decoder(scheme), test, scored[0], scored[1], len(texts.pool.lengths))

    return {name: prepared(_form(method)) for name, method in methods.items()}


def _form(method: TaggingMethod) -> tuple[Needs, bool, bool]:
    return method.needs, method.splits_spans, method.decodes_marginals


def draw_sentences(texts: TaggedTexts, count: int | None, runs: int, seed: int = 0) -> np.ndarray:
    """[runs, count] random sentences among those of the pool that have tags; None takes them all."""
    is_tagged = texts.tags.known_counts(texts.pool) > 0
    if count is not None and count > is_tagged.sum():
        raise ValueError(f"Asked for {count} tagged sentences, but the pool has only {is_tagged.sum()}.")
    return draw_subsets(np.where(is_tagged, 0, -1), count, runs, seed)


def sweep_tagging(
    methods: Mapping[str, TaggingMethod], texts: TaggedTexts, subsets: ArrayLike, seed: int = 0, curves: bool = False
) -> Results:
    """Token accuracies of every method on every one of `subsets` [runs, L]; after every round, if `curves`."""
    problems = prepare_tagging(methods, texts, seed)
    return collect(run_chunks(methods, problems, np.asarray(subsets), jax.random.key(seed), curves))
