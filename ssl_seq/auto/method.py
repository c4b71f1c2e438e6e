"""`auto`, by the steps of docs/auto.md.

It runs as two stages, so that they compile at the same time.
"""

import math
from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from ssl_seq.auto.experts import Blend, fit_experts, hold_out, weigh_experts
from ssl_seq.auto.geometry import blend_geometries, measure_again
from ssl_seq.auto.pool_check import is_blind
from ssl_seq.auto.recipe import RECIPE
from ssl_seq.auto.self_training import confident_weights, self_train, self_train_both_ways, supervised_posteriors
from ssl_seq.auto.survey import survey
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
    features: Features = option("streams", FEATURES_DOC, check=_check_views)
    rounds: int = option(8, "Rounds of pseudo-labelling in each pass.")
    smoothing: float = option(0.8, "The neighbours' share in a sequence's pseudo-label.", high=1)
    skew_evidence: float = option(0.45, "The evidence that it takes to believe in unequal classes.", low=-math.inf)
    second_pass: bool = option(True, "Measure the pool again, along the directions that tell the classes apart.")


class Verdicts(NamedTuple):
    """Posteriors of the pool, and whether to use them."""

    pooled: Float[Array, "N C"]  # From everything. Self-training makes them too sure.
    cautious: Float[Array, "N C"]  # From the labeled sequences alone.
    is_blind: Bool[Array, ""]  # The pool's clusters have nothing to do with the classes.
    objective: Float[Array, " rounds"]


@config
class PseudoLabels(PseudoLabelOptions, Method):
    reports = ()

    @property
    def preparation(self) -> Preparation:
        """1. Features, and 2. geometry."""
        return Preparation(as_views(self.features), survey)

    def init(self, task: Task, start: None) -> Verdicts:
        if not task.has_unlabeled:
            known = task.allowed.astype(task.weights.dtype)
            return Verdicts(known, known, jnp.array(False), jnp.zeros(0, known.dtype))
        geometry = task.shared.geometry
        # 3. Pseudo-labels, under both readings of 4. the class sizes.
        guess, supervised = self_train_both_ways(task, geometry, self.rounds, self.smoothing, self.skew_evidence)
        misfits = guess.misfits
        # 5. A second pass.
        if self.second_pass:
            weights = confident_weights(task, guess.posteriors, RECIPE.second_kept_share, RECIPE.label_weight)
            both = blend_geometries(geometry, measure_again(task, guess.posteriors.argmax(1), weights))
            guess = self_train(task, both, guess.firmness, self.rounds, self.smoothing)
            misfits = jnp.append(misfits, guess.misfits)
        # 6. A check on the pool.
        cautious = supervised_posteriors(task, geometry.embedding, supervised)
        return Verdicts(guess.posteriors, cautious, is_blind(task, geometry.graph), -misfits)


class AutoState(NamedTuple):
    hmm: Hmm  # The first expert's, on its projection of the frames.
    blend: Blend
    # Minus the mean squared error of each round's ridge, and of the last.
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
        task = task._replace(weights=jnp.where(start.is_blind & ~task.is_labeled, 0, task.weights))
        labels = start.pooled.argmax(1)
        weights = confident_weights(task, start.pooled, 1.0, RECIPE.label_weight)
        # 7. HMMs, and 8. weights on whole sequences: for use, and for a trial without some probes.
        probes = hold_out(task, labels)
        experts, trial = fit_experts(task, labels, weights, probes, self.states, self.chains, self.em_steps)
        believed = (1 - RECIPE.caution) * start.pooled + RECIPE.caution * start.cautious
        blend = weigh_experts(task, experts, trial, probes.targets(task, believed), self.discriminative_share)
        return AutoState(experts.hmms[0], blend, jnp.append(start.objective, -experts.misfit))

    def models(self, state: AutoState) -> dict[str, Scorer | Blend]:
        return {"hmm": Scorer(state.blend.experts), "hcrf": state.blend}

    def size(self, class_count: int, channels: int) -> Size:
        cells = class_count * self.chains * RECIPE.states
        return Size(cells, cells * 2 * RECIPE.width)
