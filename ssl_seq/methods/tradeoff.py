"""`tradeoff`: one HMM, trained on a blend of its conditional and joint likelihoods (Bouchard 2007)."""

import optax
from jax import Array

from ssl_seq.methods.discriminative import blend_losses, descend
from ssl_seq.methods.hmm import Pair
from ssl_seq.methods.options import DescentOptions, HmmOptions, PoolOptions
from ssl_seq.methods.ssl_hmm import SslHmm
from ssl_seq.models import Hmm, displace, to_hcrf
from ssl_seq.training import Method, Task, config, option


@config
class Tradeoff(HmmOptions, PoolOptions, DescentOptions, Method):
    """Maximises d log p(y | x) + (1 - d) log p(x, y), where d is `discriminative_weight`."""

    starts_from = SslHmm
    reports = ("hmm",)

    discriminative_weight: float = option(0.9, "The conditional likelihood's share of the objective.", high=1)

    def init(self, task: Task, start: Pair) -> Pair:
        joint_loss, conditional_loss = blend_losses(self, task, self.unlabeled_weight, start.prior)
        share = self.discriminative_weight

        def loss(offset: Hmm, key: Array) -> Array:
            hmm = displace(start.hmm, offset)
            return share * conditional_loss(hmm, key) + (1 - share) * joint_loss(hmm, key)

        offset, objective = descend(self, loss, optax.tree.zeros_like(start.hmm), task.key, task.pool.count)
        hmm = displace(start.hmm, offset)
        return Pair(hmm, to_hcrf(hmm), start.prior, objective)
