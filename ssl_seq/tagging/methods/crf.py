"""`crf`: the ordinary linear-chain CRF (Lafferty et al. 2001)."""

from ssl_seq.tagging.methods.base import TaggingMethod
from ssl_seq.tagging.methods.discriminative import CrfOptions, CrfState, fit_crf
from ssl_seq.tagging.task import TaggingTask
from ssl_seq.training import config


@config
class CrfTagger(CrfOptions, TaggingMethod):
    reads_untagged = False

    def init(self, task: TaggingTask, start: None) -> CrfState:
        return fit_crf(self, task)
