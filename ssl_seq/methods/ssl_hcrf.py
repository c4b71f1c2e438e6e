"""`ssl_hcrf`: a supervised HCRF that is anchored at the semi-supervised HMM. It is IHA's first round."""

from ssl_seq.methods.base import Method, config
from ssl_seq.methods.hcrf import SupervisedHcrf
from ssl_seq.methods.ssl_hmm import SslHmm


@config
class SslHcrf(SupervisedHcrf, SslHmm):
    @property
    def start(self) -> Method | None:
        return self.narrowed(SslHmm)

    @property
    def step_count(self) -> int:
        return 0
