"""`iha`: the Iterative Hybrid Algorithm (Soullard et al. 2013, Section 4.2), carried over to tagging."""

from typing import NamedTuple

import optax
from jaxtyping import Array, Float

from ssl_seq.tagging.crf import Crf, lattice
from ssl_seq.tagging.features.featurizer import Needs
from ssl_seq.tagging.hmm import TagHmm
from ssl_seq.tagging.methods.base import TaggingMethod, TextPreparation
from ssl_seq.tagging.methods.crf import CrfOptions, CrfState, CrfTagger, fit_crf
from ssl_seq.tagging.methods.hmm import SmoothingOptions, UntaggedOptions, count_hmm, recount_hmm
from ssl_seq.tagging.task import TaggingTask
from ssl_seq.training import config, option, option_like
from ssl_seq.training.minimize import last


class IhaTaggerState(NamedTuple):
    crf: Crf
    hmm: Crf  # Mapped.
    prior: TagHmm
    objective: Float[Array, "*rounds"]  # The CRF's, as the round's fit ends.


@config
class IhaTagger(CrfOptions, SmoothingOptions, UntaggedOptions, TaggingMethod):
    """Each round the CRF tags the pool, the HMM is refitted to it, and a new CRF is anchored at that HMM."""

    starts_from = CrfTagger
    reports = ("hmm", "crf")
    preparation = TextPreparation(Needs(words=True, features=True))

    unlabeled_weight: float = option_like(UntaggedOptions, "unlabeled_weight", 1.0)
    unlabeled_cap: float = option_like(UntaggedOptions, "unlabeled_cap", 1000.0)
    rounds: int = option(3, "Rounds of training the pair.")
    anchor_scale: float = option(0.5, "What the HMM's weights are multiplied by, as the CRF's anchor.")

    @property
    def step_count(self) -> int:
        return self.rounds

    def init(self, task: TaggingTask, start: CrfState) -> IhaTaggerState:
        counted = count_hmm(self, task)
        return IhaTaggerState(start.crf, counted.crf, counted.prior, start.objective)

    def step(self, task: TaggingTask, state: IhaTaggerState) -> IhaTaggerState:
        if not task.has_untagged:
            return state
        hmm = recount_hmm(self, task, state.prior, lattice(state.crf, task.pool)).crf
        crf, objective = fit_crf(self, task, optax.tree.scale(self.anchor_scale, hmm))
        return IhaTaggerState(crf, hmm, state.prior, last(objective))
