"""Step 8: the HMMs and the voices, weighed against each other on sequences that neither has seen."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from ssl_seq.auto.experts import Experts, Probes
from ssl_seq.auto.recipe import RECIPE
from ssl_seq.auto.summary import SummaryWeights
from ssl_seq.auto.voices import Chorus, Scores, scaled, unit_of
from ssl_seq.core import Sequences
from ssl_seq.features.vectors import described, vectors_of
from ssl_seq.models import Expert, Scorer, per_frame, to_hcrf
from ssl_seq.training import Task
from ssl_seq.training.calibration import sharpness_for
from ssl_seq.training.ridge import Linear

_LEAST_ERROR = 0.5  # Half a wrong probe, so that a few probes decide little.


class Blend(NamedTuple):
    """What `auto` scores with: summary + sum linears + vote softmax(experts).

    The experts vote with their posteriors, which are bounded: a log-likelihood is not, and one odd
    frame would outshout all else. Without a `vote`, their scores are simply added.
    """

    experts: tuple[Expert, ...]
    summary: SummaryWeights
    linears: tuple[Linear, ...] = ()  # One for each of a batch's vectors.
    vote: Float[Array, ""] | None = None

    def __call__(self, batch: Sequences) -> Scores:
        vectors, batch = vectors_of(batch), described(batch, ())
        scores = Scorer(self.experts)(batch)
        if self.vote is not None:
            scores = self.vote * jax.nn.softmax(per_frame(scores, batch))
        parts = (linear(x) for linear, x in zip(self.linears, vectors, strict=True))
        return sum(parts, scores + self.summary(batch))


def blend(
    task: Task, experts: Experts, chorus: Chorus, probes: Probes, pooled: Scores, believed: Scores, usual_share: float
) -> Blend:
    """The scorer whose scores per frame are logits.

    The voices' odds against the HMMs are those of `usual_share`, times a power of the ratio of
    their Brier scores on the probes. The `pooled` posteriors judge those, and the `believed` ones
    how sure to be; these are zero for a sequence that the trial HMMs have seen.
    """
    voiced = (jnp.where(task.weights[:, None] > 0, chorus.left_out, chorus.corrected) + chorus.mean)[probes.rows]
    length, is_tried = task.pool.max_length, probes.is_held_out[probes.rows]
    hmm_unit = jnp.where(is_tried.any(), unit_of(experts.trial, is_tried), RECIPE.untried_sharpness / length)
    hmm_votes = jax.nn.softmax(hmm_unit * experts.trial)

    def error(posteriors: Array) -> Array:
        misses = jnp.square(posteriors - pooled[probes.rows]).sum(1)
        return (is_tried * misses).sum() + _LEAST_ERROR

    odds = usual_share * (error(hmm_votes) / error(jax.nn.softmax(scaled(voiced, is_tried)))) ** RECIPE.error_power
    share = odds / (odds + 1 - usual_share)
    sharpness = sharpness_for(share * voiced + (1 - share) * hmm_votes, believed[probes.rows])

    pairs = zip(experts.hmms, experts.projections, strict=True)
    hcrfs = tuple(Expert(to_hcrf(hmm), length * hmm_unit, axes) for hmm, axes in pairs)
    summary, *linears = chorus.linears(task.shared.ridges)
    summary = summary._replace(bias=summary.bias + chorus.mean)
    summary, *linears = jax.tree.map(lambda x: length * sharpness * share * x, [summary, *linears])
    return Blend(hcrfs, task.shared.summary_weights(summary), tuple(linears), length * sharpness * (1 - share))
