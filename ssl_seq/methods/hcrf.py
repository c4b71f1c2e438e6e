"""`hcrf`: the supervised HMM, mapped to an HCRF and then trained to discriminate (Soullard et al. 2013, Eq. 9)."""

from ssl_seq.methods.discriminative import fit_hcrf
from ssl_seq.methods.hmm import Pair, SupervisedHmm
from ssl_seq.methods.options import HcrfOptions, HmmOptions
from ssl_seq.training import Method, Task, config


@config
class SupervisedHcrf(HmmOptions, HcrfOptions, Method):
    starts_from = SupervisedHmm

    def init(self, task: Task, start: Pair) -> Pair:
        hcrf, objective = fit_hcrf(self, start.hmm, task.labeled, task.key)
        return start._replace(hcrf=hcrf, objective=objective)
