"""`hybrid`: a generative and a discriminative set of HMM parameters, tied by a prior (Bishop and Lasserre 2007)."""

import jax.numpy as jnp
import optax
from jax import Array

from ssl_seq.methods.discriminative import blend_losses, descend
from ssl_seq.methods.hmm import Pair
from ssl_seq.methods.options import DescentOptions, HmmOptions, PoolOptions
from ssl_seq.methods.ssl_hmm import SslHmm
from ssl_seq.models import Hmm, displace, to_hcrf
from ssl_seq.training import Method, Task, config, option
from ssl_seq.training.losses import pull


@config
class Hybrid(HmmOptions, PoolOptions, DescentOptions, Method):
    """Maximises log p(y | x, discriminative) + log p(x | generative) - coupling |difference|^2 / 2 (Eq. 3)."""

    starts_from = SslHmm
    reports = ("hmm", "hcrf")

    coupling: float = option(1.0, "Precision of the prior that ties the two sets. Infinity is generative training.")

    def init(self, task: Task, start: Pair) -> Pair:
        joint_loss, conditional_loss = blend_losses(self, task, self.unlabeled_weight, start.prior)

        def both(shared: Hmm, gap: Hmm) -> tuple[Hmm, Hmm]:
            # A tight coupling scales the gap down instead of the penalty up, which keeps the
            # problem well conditioned.
            apart = optax.tree.add_scale(shared, jnp.maximum(self.coupling, 1) ** -0.5, gap)
            return displace(start.hmm, shared), displace(start.hmm, apart)

        def loss(offsets: tuple[Hmm, Hmm], key: Array) -> Array:
            generative, discriminative = both(*offsets)
            # A labeled sequence's log p(x) is its log p(x, y) less its log p(y | x).
            marginal_loss = joint_loss(generative, key) - conditional_loss(generative, key)
            tie = pull(offsets[1], jnp.minimum(self.coupling, 1))
            return marginal_loss + conditional_loss(discriminative, key) + tie

        zeros = optax.tree.zeros_like(start.hmm)
        offsets, objective = descend(self, loss, (zeros, zeros), task.key, task.pool.count)
        generative, discriminative = both(*offsets)
        return Pair(generative, to_hcrf(discriminative), start.prior, objective)
