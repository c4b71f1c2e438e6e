"""`local_crf`: an HMM trained to discriminate, which Yakhnenko et al. call a CRF."""

from jax import Array

from ssl_seq.tagging.hmm import TagHmm, to_crf
from ssl_seq.tagging.methods.base import TaggingMethod
from ssl_seq.tagging.methods.discriminative import CrfState
from ssl_seq.tagging.methods.generative import HmmState, SmoothingOptions
from ssl_seq.tagging.methods.hmm import HmmTagger
from ssl_seq.tagging.methods.proper import ConstraintOptions, Hmms, discriminative_loss, fit_proper, moved
from ssl_seq.tagging.task import TaggingTask
from ssl_seq.training import config, option, options_of


@config
class LocalCrf(SmoothingOptions, ConstraintOptions, TaggingMethod):
    """Maximises log p(tags | words) under the HMM's prior."""

    preparation = HmmTagger.preparation
    reads_untagged = False

    rounds: int = option(5, "Rounds of EM on partly tagged sentences, for the HMM that it starts from.")

    @property
    def start(self) -> TaggingMethod:
        return HmmTagger(**options_of(self, SmoothingOptions), rounds=self.rounds, unlabeled_weight=0.0)

    def init(self, task: TaggingTask, start: HmmState) -> CrfState:
        tagged = task.tagged

        def place(move: TagHmm) -> Hmms:
            return (moved(start.hmm, start.counts, move),)

        def loss(hmms: Hmms) -> Array:
            return discriminative_loss(hmms[0], start, tagged)

        (hmm,), objective = fit_proper(self, task, loss, place, 1)
        return CrfState(to_crf(hmm, task.pool), objective)
