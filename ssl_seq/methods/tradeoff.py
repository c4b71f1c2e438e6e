"""`tradeoff`: one HMM, trained on a blend of its conditional and joint likelihoods (Bouchard 2007)."""

import jax
import jax.numpy as jnp
import optax
from jax import Array

from ssl_seq.methods.base import config, option
from ssl_seq.methods.ssl_hcrf import SslHcrf
from ssl_seq.methods.state import State
from ssl_seq.models.hcrf import class_scores
from ssl_seq.models.hmm import Hmm, displace, to_hcrf
from ssl_seq.training.em import Prior, blur, log_prior
from ssl_seq.training.task import Task


@config
class Blend(SslHcrf):
    """Descends from the semi-supervised HMM on an objective with a generative and a discriminative part."""

    def generative_loss(self, hmm: Hmm, prior: Prior, task: Task, key: Array) -> Array:
        """Minus the objective of mixture EM (Eq. 1), per frame of a mean sequence, like the conditional loss."""
        rows, batch, scale = task.minibatch(key, self.minibatch_size(task.pool.count))
        scores = task.constrain(class_scores(blur(to_hcrf(hmm), prior.floor), batch), rows)
        likelihood = scale * (self.weights(task)[rows] * jax.nn.logsumexp(scores, 1)).sum()
        return -self.sharpness * (likelihood + log_prior(hmm, prior)) / task.labeled.sequences.lengths.mean()

    def discriminative_loss(self, hmm: Hmm, task: Task, key: Array) -> Array:
        lengths = task.labeled.sequences.lengths
        weights = self.weights(task)[task.rows] * lengths / jnp.mean(lengths)
        return self.labeled_loss(to_hcrf(hmm), task.labeled._replace(weights=weights), key)


@config
class Tradeoff(Blend):
    reports = ("hmm",)

    discriminative_weight: float = option(0.9, "The conditional likelihood's share of the objective.", high=1)

    def init(self, task: Task, start: State) -> State:
        def loss(offset: Hmm, key: Array) -> Array:
            hmm, share = displace(start.hmm, offset), self.discriminative_weight
            generative = self.generative_loss(hmm, start.prior, task, key)
            return share * self.discriminative_loss(hmm, task, key) + (1 - share) * generative

        hmm = displace(start.hmm, self.descend(loss, optax.tree.zeros_like(start.hmm), task.key, task.pool.count))
        return State(hmm, to_hcrf(hmm), start.prior)
