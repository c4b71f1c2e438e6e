"""`entropy_crf`: a CRF that is also made sure of the untagged sentences (Jiao et al. 2006)."""

from ssl_seq.tagging.methods.base import TaggingMethod
from ssl_seq.tagging.methods.crf import CrfOptions, CrfState, CrfTagger, fit_crf
from ssl_seq.tagging.task import TaggingTask
from ssl_seq.training import config, option


@config
class EntropyCrf(CrfOptions, TaggingMethod):
    starts_from = CrfTagger

    entropy_weight: float = option(0.1, "The weight of the mean entropy, beside that of the mean loss on tags.")

    def init(self, task: TaggingTask, start: CrfState) -> CrfState:
        return fit_crf(self, task, start.crf, self.entropy_weight) if task.has_untagged else start
