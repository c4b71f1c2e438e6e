"""`hcrf`: the supervised HMM, mapped to an HCRF and then trained to discriminate (Soullard et al. 2013, Eq. 9)."""

from ssl_seq.methods.discriminative import fit_hcrf
from ssl_seq.methods.generative import Pair
from ssl_seq.methods.hmm import SupervisedHmm
from ssl_seq.methods.options import HcrfOptions, HmmOptions
from ssl_seq.training.method import Method
from ssl_seq.training.options import config, options_of
from ssl_seq.training.task import Task


@config
class SupervisedHcrf(HmmOptions, HcrfOptions, Method):
    @property
    def start(self) -> Method:
        return SupervisedHmm(**options_of(self, SupervisedHmm))

    def init(self, task: Task, start: Pair) -> Pair:
        hcrf, objective = fit_hcrf(self, start.hmm, task.labeled, task.key)
        return start._replace(hcrf=hcrf, objective=objective)
