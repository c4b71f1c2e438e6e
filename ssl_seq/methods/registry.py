"""The classifier's methods, by name."""

from typing import Any

from ssl_seq.auto.method import Auto
from ssl_seq.methods.cascade import Cascade
from ssl_seq.methods.cotraining import Cotraining
from ssl_seq.methods.entropy_hcrf import EntropyHcrf
from ssl_seq.methods.hcrf import SupervisedHcrf
from ssl_seq.methods.hmm import SupervisedHmm
from ssl_seq.methods.hybrid import Hybrid
from ssl_seq.methods.iha import Iha
from ssl_seq.methods.mutual_information_hcrf import MutualInformationHcrf
from ssl_seq.methods.ssl_hcrf import SslHcrf
from ssl_seq.methods.ssl_hmm import SslHmm
from ssl_seq.methods.tradeoff import Tradeoff
from ssl_seq.methods.two_view_cotraining import TwoViewCotraining
from ssl_seq.methods.weighted_hcrf import WeightedHcrf
from ssl_seq.training import Method, make_methods

METHODS: dict[str, type[Method]] = {
    "auto": Auto,
    "hmm": SupervisedHmm,
    "hcrf": SupervisedHcrf,
    "ssl_hmm": SslHmm,
    "ssl_hcrf": SslHcrf,
    "iha": Iha,
    "entropy_hcrf": EntropyHcrf,
    "weighted_hcrf": WeightedHcrf,
    "cotraining": Cotraining,
    "hybrid": Hybrid,
    "tradeoff": Tradeoff,
    "mutual_information_hcrf": MutualInformationHcrf,
    "two_view_cotraining": TwoViewCotraining,
    "cascade": Cascade,
}


def make_method(name: str, **options: Any) -> Method:
    """The classifier's method of that name."""
    return make_methods([name], options, METHODS)[name]
