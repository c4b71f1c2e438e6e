"""`ssl_hcrf`: a supervised HCRF that is anchored at the semi-supervised HMM.

It is IHA's first round.
"""

from ssl_seq.methods.discriminative import fit_hcrf
from ssl_seq.methods.hmm import Pair
from ssl_seq.methods.options import HcrfOptions, HmmOptions, PoolOptions
from ssl_seq.methods.ssl_hmm import SslHmm
from ssl_seq.training import Method, Task, config


@config
class SslHcrf(HmmOptions, PoolOptions, HcrfOptions, Method):
    starts_from = SslHmm

    @property
    def can_stream(self) -> bool:
        return self.unlabeled_weight is None

    def init(self, task: Task, start: Pair) -> Pair:
        hcrf, objective = fit_hcrf(self, start.hmm, task.labeled, task.key)
        return start._replace(hcrf=hcrf, objective=objective)
