"""`hmm`: the discrete HMM over words, with EM on the untagged sentences."""

from typing import Any, ClassVar, NamedTuple

import jax.numpy as jnp
import optax
from jax import Array

from ssl_seq.features.tokens.featurizer import Needs
from ssl_seq.methods.base import config, option
from ssl_seq.methods.tagging.base import TaggerState, TaggingMethod
from ssl_seq.models.crf import Lattice
from ssl_seq.models.tag_hmm import TagHmm, expected_counts, from_counts, hmm_lattice, support, to_crf, zero_hmm
from ssl_seq.training.tagging.task import TaggingTask


class Generative(NamedTuple):
    hmm: TagHmm
    prior: TagHmm  # Pseudo-counts.
    counts: TagHmm  # Those that `hmm` was estimated from, the prior's included.


@config
class HmmTagger(TaggingMethod):
    reports: ClassVar[tuple[str, ...]] = ("hmm",)
    needs = Needs(words=True)
    decodes_marginals = True  # Paths through a run of unseen words tie exactly, so rounding would pick the best one.

    smoothing: float = option(0.05, "The HMM's pseudo-count for each word and tag, on average over tags.", low=1e-9)
    open_tags: bool = option(True, "Give those pseudo-counts to the tags of words seen once. Else, to all alike.")
    unlabeled_weight: float = option(0.03, "How much an untagged sentence counts, beside a tagged one.")
    unlabeled_cap: float = option(0.2, "The most that all untagged sentences count, beside all tagged ones.")
    rounds: int = option(5, "Rounds of EM.")

    @property
    def step_count(self) -> int:
        return self.rounds

    def init(self, task: TaggingTask, start: Any) -> TaggerState:
        tagged, flat = task.tagged, zero_hmm(task.pool, task.state_count)
        counts = expected_counts(tagged.constrain(hmm_lattice(flat, tagged.tokens)), tagged.tokens, tagged.weights)
        is_rare = self.open_tags & (counts.emissions.sum(1, keepdims=True) < 1.5)
        novelty = 1 + (counts.emissions * is_rare).sum(0)
        emissions = support(task.pool).emissions * self.smoothing * novelty / novelty.mean()
        prior = TagHmm(flat.start + self.smoothing, flat.transitions + self.smoothing, emissions)
        return _estimate(task, prior, counts)

    def step(self, task: TaggingTask, state: TaggerState) -> TaggerState:
        if not task.has_untagged and task.allowed is None:
            return state
        return self.refit(task, state.extra.prior, hmm_lattice(state.extra.hmm, task.pool))

    def sentence_weights(self, task: TaggingTask) -> Array:
        """Without the cap, a large pool outvotes the tags, and the states drift away from them."""
        most = self.unlabeled_cap * task.tagged_weights.sum() / (task.untagged_weights.sum() + 1e-9)
        return task.tagged_weights + jnp.minimum(self.unlabeled_weight, most) * task.untagged_weights

    def refit(self, task: TaggingTask, prior: TagHmm, beliefs: Lattice) -> TaggerState:
        """One step of EM, in which any model's lattice over the pool gives the posteriors."""
        return _estimate(task, prior, expected_counts(task.constrain(beliefs), task.pool, self.sentence_weights(task)))


def _estimate(task: TaggingTask, prior: TagHmm, counts: TagHmm) -> TaggerState:
    counts = optax.tree.add(prior, counts)
    hmm = from_counts(counts, task.pool)
    return TaggerState(to_crf(hmm, task.pool), to_crf(hmm, task.pool), Generative(hmm, prior, counts))
