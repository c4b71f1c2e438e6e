"""`mutual_information_hcrf`: Eq. 2 with the information between sequences and classes (Wang et al. 2009)."""

import math

import jax
import jax.numpy as jnp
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
class MutualInformationHcrf(HmmOptions, PoolOptions, HcrfOptions, Method):
    starts_from = SslHmm

    information_weight: float = option(
        1.0, "Reward for the mutual information, beside the labels' mean loss. Negative penalises it.", low=-math.inf
    )

    def init(self, task: Task, start: Pair) -> Pair:
        hcrf, objective = fit_hcrf(self, start.hmm, task.labeled, task.key, Partial(_ignorance, self, task))
        return start._replace(hcrf=hcrf, objective=objective)


def _ignorance(method: MutualInformationHcrf, task: Task, hcrf: Hcrf, key: Array) -> Float[Array, ""]:
    """-information_weight sum_n w_n (H(y) - H(y | x_n))."""
    logits, weights = unlabeled_minibatch(method, task, method.unlabeled_weight, hcrf, key)
    votes = (weights[:, None] * jax.nn.softmax(logits)).sum(0)
    information = weights.sum() * entropy(jnp.log(votes + 1e-9)) - (weights * entropy(logits)).sum()
    return -method.information_weight * information
