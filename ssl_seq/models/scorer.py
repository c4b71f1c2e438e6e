"""What a fitted classifier scores with: a weighted sum of HCRFs, for most methods of just one."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from ssl_seq.core.sequences import Sequences
from ssl_seq.models.hcrf import Hcrf, class_scores
from ssl_seq.models.summary import SummaryWeights


def project(batch: Sequences, projection: Array | None) -> Sequences:
    """The frames times `projection` [D, D'], if there is one."""
    return batch if projection is None else batch.with_frames(jnp.matmul(batch.frames, projection, precision="highest"))


class Expert(NamedTuple):
    weights: Hcrf
    share: Array  # What its class scores are multiplied by.
    projection: Array | None = None


class Scorer(NamedTuple):
    experts: tuple[Expert, ...]
    summary: SummaryWeights | None = None

    @staticmethod
    def of(weights: Hcrf) -> "Scorer":
        return Scorer((Expert(weights, jnp.ones((), weights.bias.dtype)),))

    def __call__(self, batch: Sequences) -> Array:
        """[N, C] class scores."""
        scores = [share * class_scores(weights, project(batch, matrix)) for weights, share, matrix in self.experts]
        if self.summary is not None:
            scores.append(self.summary(batch))
        return sum(scores[1:], scores[0])
