"""`iha`: the Iterative Hybrid Algorithm (Soullard et al. 2013, Section 4.2), carried over to tagging."""

import optax

from ssl_seq.features.tokens.featurizer import Needs
from ssl_seq.methods.base import Method, config, option
from ssl_seq.methods.tagging.base import TaggerState
from ssl_seq.methods.tagging.crf import CrfTagger
from ssl_seq.methods.tagging.hmm import HmmTagger
from ssl_seq.models.crf import lattice
from ssl_seq.training.tagging.task import TaggingTask


@config
class IhaTagger(CrfTagger, HmmTagger):
    """Each round the CRF tags the pool, the HMM is refitted to it, and a new CRF is anchored at that HMM."""

    reports = ("hmm", "crf")
    needs = Needs(words=True, features=True)
    reads_untagged = True
    decodes_marginals = False

    unlabeled_weight: float = option(1.0, "How much an untagged sentence counts, beside a tagged one.")
    unlabeled_cap: float = option(1000.0, "The most that all untagged sentences count, beside all tagged ones.")
    rounds: int = option(3, "Rounds of training the pair.")
    anchor_scale: float = option(0.5, "What the HMM's weights are multiplied by, as the CRF's anchor.")

    @property
    def start(self) -> Method | None:
        return self.narrowed(CrfTagger)

    def init(self, task: TaggingTask, start: TaggerState | None) -> TaggerState:
        assert start is not None
        return HmmTagger.init(self, task, None)._replace(crf=start.crf)

    def step(self, task: TaggingTask, state: TaggerState) -> TaggerState:
        if not task.has_untagged:
            return state
        state = self.refit(task, state.extra.prior, lattice(state.crf, task.pool))
        return state._replace(crf=self.fit_crf(task, optax.tree.scale(self.anchor_scale, state.hmm)))
