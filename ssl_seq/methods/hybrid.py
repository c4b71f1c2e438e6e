"""`hybrid`: a generative and a discriminative set of HMM parameters, tied by a prior (Bishop and Lasserre 2007)."""

import jax.numpy as jnp
import optax
from jax import Array

from ssl_seq.methods.base import config, option
from ssl_seq.methods.state import State
from ssl_seq.methods.tradeoff import Blend
from ssl_seq.models.hmm import Hmm, displace, to_hcrf
from ssl_seq.training.losses import pull
from ssl_seq.training.task import Task


@config
class Hybrid(Blend):
    """Maximises log p(y | x, discriminative) + log p(x | generative) - coupling |difference|^2 / 2 (Eq. 3)."""

    reports = ("hmm", "hcrf")

    coupling: float = option(1.0, "Precision of the prior that ties the two sets. Infinity is generative training.")

    def init(self, task: Task, start: State) -> State:
        def pair(offsets: tuple[Hmm, Hmm]) -> tuple[Hmm, Hmm]:
            # A tight coupling scales the gap down instead of the penalty up, which keeps the problem well conditioned.
            shared, gap = offsets
            apart = optax.tree.add_scale(shared, jnp.maximum(self.coupling, 1) ** -0.5, gap)
            return displace(start.hmm, shared), displace(start.hmm, apart)

        def loss(offsets: tuple[Hmm, Hmm], key: Array) -> Array:
            generative, discriminative = pair(offsets)
            # A labeled sequence's log p(x) is its log p(x, y) less its log p(y | x).
            marginal = self.generative_loss(generative, start.prior, task, key)
            marginal -= self.discriminative_loss(generative, task, key)
            tie = pull(offsets[1], jnp.minimum(self.coupling, 1))
            return marginal + self.discriminative_loss(discriminative, task, key) + tie

        zeros = optax.tree.zeros_like(start.hmm)
        generative, discriminative = pair(self.descend(loss, (zeros, zeros), task.key, task.pool.count))
        return State(generative, to_hcrf(discriminative), start.prior)
