"""`hmm`: the discrete HMM over words, with EM on the untagged sentences."""

from typing import NamedTuple

import jax.numpy as jnp
import optax
from jaxtyping import Array, Float

from ssl_seq.tagging.crf import Crf, Lattice
from ssl_seq.tagging.features.featurizer import Needs
from ssl_seq.tagging.hmm import TagHmm, expected_counts, from_counts, hmm_lattice, support, to_crf, zero_hmm
from ssl_seq.tagging.methods.base import TaggingMethod, TextPreparation
from ssl_seq.tagging.task import TaggingTask
from ssl_seq.training import config, option

_SEEN_ONCE = 1.5  # A word with a smaller expected count.


@config
class SmoothingOptions:
    """For `count_hmm`."""

    smoothing: float = option(0.05, "The HMM's pseudo-count for each word and tag, on average over tags.", low=1e-9)
    open_tags: bool = option(True, "Give those pseudo-counts to the tags of words seen once. Else, to all alike.")


@config
class UntaggedOptions:
    """For `sentence_weights`."""

    unlabeled_weight: float = option(0.03, "How much an untagged sentence counts, beside a tagged one.")
    unlabeled_cap: float = option(0.2, "The most that all untagged sentences count, beside all tagged ones.")


class HmmState(NamedTuple):
    crf: Crf  # The HMM, mapped.
    hmm: TagHmm
    prior: TagHmm  # Pseudo-counts.
    counts: TagHmm  # Those that `hmm` was estimated from, the prior's included.
    objective: Float[Array, "*rounds"]


def count_hmm(options: SmoothingOptions, task: TaggingTask) -> HmmState:
    """The HMM of the tagged sentences alone. Where a tag is unknown, all are equally likely."""
    tagged, flat = task.tagged, zero_hmm(task.pool, task.state_count)
    _, counts = expected_counts(tagged.constrain(hmm_lattice(flat, tagged.tokens)), tagged.tokens, tagged.weights)
    is_rare = options.open_tags & (counts.emissions.sum(1, keepdims=True) < _SEEN_ONCE)
    openness = 1 + (counts.emissions * is_rare).sum(0)
    emissions = support(task.pool).emissions * options.smoothing * openness / openness.mean()
    prior = TagHmm(flat.start + options.smoothing, flat.transitions + options.smoothing, emissions)
    return _estimate(task, prior, counts, jnp.full((), jnp.nan, emissions.dtype))


def sentence_weights(options: UntaggedOptions, task: TaggingTask) -> Float[Array, " N"]:
    """Without the cap, a large pool outvotes the tags, and the states drift away from them."""
    most = options.unlabeled_cap * task.tagged_weights.sum() / (task.untagged_weights.sum() + 1e-9)
    return task.tagged_weights + jnp.minimum(options.unlabeled_weight, most) * task.untagged_weights


def recount_hmm(options: UntaggedOptions, task: TaggingTask, prior: TagHmm, beliefs: Lattice) -> HmmState:
    """A step of EM on any model's `beliefs` over the pool.

    The objective is their weighted log Z, given the tags.
    """
    log_total, counts = expected_counts(task.constrain(beliefs), task.pool, sentence_weights(options, task))
    return _estimate(task, prior, counts, log_total)


def _estimate(task: TaggingTask, prior: TagHmm, counts: TagHmm, objective: Array) -> HmmState:
    counts = optax.tree.add(prior, counts)
    hmm = from_counts(counts, task.pool)
    return HmmState(to_crf(hmm, task.pool), hmm, prior, counts, objective)


@config
class HmmTagger(SmoothingOptions, UntaggedOptions, TaggingMethod):
    """Maximises sum_n w_n log p(words_n, known tags_n) + log p(parameters)."""

    reports = ("hmm",)
    # Paths through a run of unseen words tie exactly, so rounding would pick the best one.
    preparation = TextPreparation(Needs(words=True), decodes_marginals=True)

    rounds: int = option(5, "Rounds of EM.")

    @property
    def step_count(self) -> int:
        return self.rounds

    def init(self, task: TaggingTask, start: None) -> HmmState:
        return count_hmm(self, task)

    def step(self, task: TaggingTask, state: HmmState) -> HmmState:
        if not task.has_untagged and task.allowed is None:  # Counting has found the maximum.
            return state._replace(objective=optax.tree.vdot(state.counts, state.hmm))
        new = recount_hmm(self, task, state.prior, hmm_lattice(state.hmm, task.pool))
        return new._replace(objective=new.objective + optax.tree.vdot(state.prior, state.hmm))

    def models(self, state: HmmState) -> dict[str, Crf]:
        return {"hmm": state.crf}
