"""`hmm`: the discrete HMM over words, with EM on the untagged sentences."""

import optax

from ssl_seq.tagging.crf import Crf
from ssl_seq.tagging.features.featurizer import Needs
from ssl_seq.tagging.hmm import hmm_lattice
from ssl_seq.tagging.methods.base import TaggingMethod, TextPreparation
from ssl_seq.tagging.methods.generative import HmmState, SmoothingOptions, UntaggedOptions, count_hmm, recount_hmm
from ssl_seq.tagging.task import TaggingTask
from ssl_seq.training import config, option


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
