"""`ssl_hcrf`: a supervised HCRF that is anchored at the semi-supervised HMM. It is IHA's first round."""

from ssl_seq.methods.base import Method, config, option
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


@config
class Alternating(SslHcrf):
    """Trains the pair in rounds, from the supervised HCRF unless a subclass names another start."""

    rounds: int = option(5, "Rounds of training the pair.")

    @property
    def start(self) -> Method | None:
        return self.narrowed(SupervisedHcrf)

    @property
    def step_count(self) -> int:
        return self.rounds
