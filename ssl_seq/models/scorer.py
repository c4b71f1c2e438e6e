"""What a fitted classifier scores with: a weighted sum of HCRFs, for most methods of just one."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float

from ssl_seq.core import Sequences, matmul
from ssl_seq.models.hcrf import Hcrf, class_scores
from ssl_seq.models.hmm import Hmm, to_hcrf


def project(batch: Sequences, projection: Float[Array, "D W"] | None) -> Sequences:
    """The frames times the `projection`, if there is one."""
    return batch if projection is None else batch.with_frames(matmul(batch.frames, projection))


class Expert(NamedTuple):
    weights: Hcrf
    share: Float[Array, ""]  # What its class scores are multiplied by.
    projection: Float[Array, "D W"] | None = None

    def __call__(self, batch: Sequences) -> Float[Array, "N C"]:
        return self.share * class_scores(self.weights, project(batch, self.projection))


class Scorer(NamedTuple):
    experts: tuple[Expert, ...]

    @staticmethod
    def of(model: Hmm | Hcrf) -> "Scorer":
        weights = to_hcrf(model) if isinstance(model, Hmm) else model
        return Scorer((Expert(weights, jnp.ones((), weights.bias.dtype)),))

    def __call__(self, batch: Sequences) -> Float[Array, "N C"]:
        first, *others = (expert(batch) for expert in self.experts)
        return sum(others, first)
