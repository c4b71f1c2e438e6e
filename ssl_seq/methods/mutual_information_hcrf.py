"""`mutual_information_hcrf`: Eq. 2 with the information between sequences and classes (Wang et al. 2009)."""

import math

import jax
import jax.numpy as jnp
from jax import Array

from ssl_seq.methods.base import config, option
from ssl_seq.methods.entropy_hcrf import PenalizedHcrf
from ssl_seq.training.losses import entropy


@config
class MutualInformationHcrf(PenalizedHcrf):
    information_weight: float = option(
        1.0, "Reward for the mutual information, beside the labels' mean loss. Negative penalises it.", low=-math.inf
    )

    def penalty(self, logits: Array, weights: Array) -> Array:
        votes = (weights[:, None] * jax.nn.softmax(logits)).sum(0)
        information = weights.sum() * entropy(jnp.log(votes + 1e-9)) - (weights * entropy(logits)).sum()
        return -self.information_weight * information
