"""`ssl_hcrf`: a supervised HCRF that is anchored at the semi-supervised HMM. It is IHA's first round."""

from ssl_seq.methods.discriminative import fit_hcrf
from ssl_seq.methods.generative import Pair
from ssl_seq.methods.options import HcrfOptions, HmmOptions, PoolOptions
from ssl_seq.methods.ssl_hmm import SslHmm
from ssl_seq.training.method import Method
from ssl_seq.training.options import config, options_of
from ssl_seq.training.task import Task


@config
class SslHcrf(HmmOptions, PoolOptions, HcrfOptions, Method):
    @property
    def start(self) -> Method:
        return SslHmm(**options_of(self, SslHmm))

    @property
    def can_stream(self) -> bool:
        return self.start.can_stream

    def init(self, task: Task, start: Pair) -> Pair:
        hcrf, objective = fit_hcrf(self, start.hmm, task.labeled, task.key)
        return start._replace(hcrf=hcrf, objective=objective)
