"""`auto`, by the steps of docs/auto.md.

It runs as two stages, so that they compile at the same time.
"""

import math
from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float

from ssl_seq.auto.blend import Blend, blend
from ssl_seq.auto.experts import fit_experts, hold_out
from ssl_seq.auto.pool_check import is_blind, overruled_share, supervised_posteriors
from ssl_seq.auto.recipe import RECIPE
from ssl_seq.auto.self_training import self_train
from ssl_seq.auto.survey import survey
from ssl_seq.auto.voices import Chorus, anchors_of, fit_chorus, supervised_scores
from ssl_seq.core.topology import check_states
from ssl_seq.features.preparation import Preparation
from ssl_seq.features.views import FEATURES_DOC, Features, as_views
from ssl_seq.models import Hmm, Scorer
from ssl_seq.training import Method, Size, Task, config, option


def _check_views(features: Features) -> None:
    if not as_views(features):
        raise ValueError(f"auto needs a view of the frames, so its features cannot be {features!r}.")


@config
class PseudoLabelOptions:
    features: Features = option("all", FEATURES_DOC, check=_check_views)
    rounds: int = option(20, "Rounds of pseudo-labelling.")
    smoothing: float = option(0.8, "The neighbours' share in a pseudo-label, with one label per class.", high=1)
    skew_evidence: float = option(0.3, "The evidence that it takes to believe in unequal classes.", low=-math.inf)


class Verdicts(NamedTuple):
    pooled: Float[Array, "N C"]  # Posteriors from everything. Self-training makes them too sure.
    believed: Float[Array, "N C"]  # Between those and the posteriors from the labels alone.
    weights: Float[Array, " N"]  # The task's; zero for the unlabeled sequences, if they would mislead.
    chorus: Chorus  # Fitted to the pooled posteriors.
    objective: Float[Array, " rounds+1"]  # Minus the voices' misfit in each round, and at the end.


@config
class PseudoLabels(PseudoLabelOptions, Method):
    reports = ()

    @property
    def preparation(self) -> Preparation:
        """1. Views, 2. the graph, and what 3. the voices share."""
        return Preparation(as_views(self.features), survey, keeps_vectors=True)

    def init(self, task: Task, start: None) -> Verdicts:
        if not task.has_unlabeled:
            known = task.allowed.astype(task.weights.dtype)
            chorus = fit_chorus(task, known, None)
            return Verdicts(known, known, task.weights, chorus, -chorus.misfit[None])
        anchors = anchors_of(task)
        supervised, left_out = supervised_scores(task, anchors)
        # 4. Pseudo-labels, under both readings of 5. the class sizes.
        pooled, misfits = self_train(task, anchors, supervised, self.rounds, self.smoothing, self.skew_evidence)
        # 6. A check on the pool. A few labels can seem blind by chance, so that alone does not set it aside.
        blind = is_blind(anchors, left_out)
        misleads = blind & (overruled_share(task, pooled, supervised) > RECIPE.most_overruled)
        weights = jnp.where(misleads & ~task.is_labeled, 0, task.weights)
        chorus = fit_chorus(task._replace(weights=weights), pooled, anchors)
        caution = jnp.where(blind, 1, RECIPE.caution)
        believed = (1 - caution) * pooled + caution * supervised_posteriors(task, anchors, supervised, left_out)
        return Verdicts(pooled, believed, weights, chorus, -jnp.append(misfits, chorus.misfit))


class AutoState(NamedTuple):
    hmm: Hmm  # The first expert's, on its projection of the frames.
    blend: Blend
    objective: Float[Array, " rounds+1"]


@config
class Auto(PseudoLabelOptions, Method):
    starts_from = PseudoLabels
    reports = ("hmm", "hcrf")
    is_calibrated = True

    states: int | tuple[int, ...] | None = option(
        None, "States per chain; the largest, if there is one for each class.", check=check_states
    )
    chains: int = option(12, "The most chains per class.", low=1, high=64)
    em_steps: int = option(1, "EM steps in each fit of the HMM.")
    discriminative_share: float = option(0.45, "The share of the discriminative weights, before any evidence.", high=1)

    def init(self, task: Task, start: Verdicts) -> AutoState:
        trusted, labels = task._replace(weights=start.weights), start.pooled.argmax(1)
        weights = start.weights * jnp.where(task.is_labeled, RECIPE.label_weight, start.pooled.max(1))
        # 7. HMMs: for use, and for a trial without some probes.
        probes = hold_out(trusted, labels)
        experts = fit_experts(task, labels, weights, probes, self.states, self.chains, self.em_steps)
        # 8. The blend of the HMMs and the voices. A pool that was set aside can still show how sure to be.
        believed = start.believed * (task.weights * (probes.is_held_out | (start.weights == 0)))[:, None]
        scorer = blend(trusted, experts, start.chorus, probes, start.pooled, believed, self.discriminative_share)
        return AutoState(experts.hmms[0], scorer, start.objective)

    def models(self, state: AutoState) -> dict[str, Scorer | Blend]:
        return {"hmm": Scorer(state.blend.experts), "hcrf": state.blend}

    def size(self, class_count: int, channels: int) -> Size:
        cells = class_count * self.chains * RECIPE.states
        return Size(cells, cells * 2 * RECIPE.width)
