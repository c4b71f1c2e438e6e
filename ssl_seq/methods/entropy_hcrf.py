"""`entropy_hcrf`: an HCRF that is also asked to be sure of the unlabeled sequences (Soullard et al. 2013, Eq. 2)."""

from jax.tree_util import Partial
from jaxtyping import Array, Float

from ssl_seq.methods.discriminative import fit_hcrf, unlabeled_minibatch
from ssl_seq.methods.hmm import Pair
from ssl_seq.methods.options import HcrfOptions, HmmOptions, PoolOptions
from ssl_seq.methods.ssl_hmm import SslHmm
from ssl_seq.models import Hcrf
from ssl_seq.training import Method, Task, config, option
from ssl_seq.training.losses import entropy


@config
class EntropyHcrf(HmmOptions, PoolOptions, HcrfOptions, Method):
    starts_from = SslHmm

    entropy_weight: float = option(0.1, "Weight of the pool's mean entropy, beside the labels' mean loss.")

    def init(self, task: Task, start: Pair) -> Pair:
        hcrf, objective = fit_hcrf(self, start.hmm, task.labeled, task.key, Partial(_doubt, self, task))
        return start._replace(hcrf=hcrf, objective=objective)


def _doubt(method: EntropyHcrf, task: Task, hcrf: Hcrf, key: Array) -> Float[Array, ""]:
    """entropy_weight sum_n w_n H(y | x_n)."""
    logits, weights = unlabeled_minibatch(method, task, method.unlabeled_weight, hcrf, key)
    return method.entropy_weight * (weights * entropy(logits)).sum()
