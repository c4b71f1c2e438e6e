"""The first half of `auto`: pseudo-labels for the pool, from its geometry."""

import dataclasses
import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from ssl_seq.core.sequences import Sequences
from ssl_seq.features.frames import FEATURE_KINDS
from ssl_seq.features.sampling import shorten, triangular_windows
from ssl_seq.methods.base import config, option
from ssl_seq.methods.classifier import ClassifierMethod
from ssl_seq.methods.preparation import Preparation, Prepared
from ssl_seq.models.summary import as_block
from ssl_seq.training.discriminant import discriminant
from ssl_seq.training.geometry import Geometry, blend, measure
from ssl_seq.training.propagation import (
    choose,
    confident_weights,
    firmness_choices,
    is_blind,
    propagate,
    supervised_posteriors,
    supervised_scores,
)
from ssl_seq.training.survey import survey
from ssl_seq.training.task import Task

_SECOND_PASS_FRAMES = 12
_SECOND_PASS_WIDTH = 24


class Verdicts(NamedTuple):
    """Posteriors [N, C] of the pool, and whether to use them."""

    pooled: Array  # From everything. Self-training makes them too sure.
    cautious: Array  # From the labeled sequences alone.
    is_blind: Array  # The pool's clusters have nothing to do with the classes.


@dataclasses.dataclass(frozen=True)
class SurveyPreparation(Preparation):
    def __call__(self, pool: Sequences, key: Array, has_unlabeled: bool = True) -> Prepared:
        features, pool, _ = super().__call__(pool, key)
        return Prepared(features, pool, survey(pool, features.widths, has_unlabeled))


@config
class GraphLabels(ClassifierMethod):
    """Its state is `Verdicts`."""

    features: str = option("streams", "What the frames are turned into first.", FEATURE_KINDS[1:])
    rounds: int = option(8, "Rounds of pseudo-labelling in each pass.")
    smoothing: float = option(0.8, "The neighbours' share in a sequence's pseudo-label.", high=1)
    skew_evidence: float = option(
        0.45, "How much evidence it takes to believe that the classes are of unequal sizes.", low=-math.inf
    )
    second_pass: bool = option(True, "Measure the pool again, along the directions that tell the classes apart.")

    @property
    def preparation(self) -> Preparation:
        return SurveyPreparation(self.features)

    def init(self, task: Task, start: None) -> Verdicts:
        if not task.has_unlabeled:
            return Verdicts(known := task.allowed.astype(task.weights.dtype), known, jnp.array(False))
        geometry = task.shared.geometry
        supervised = supervised_scores(task, geometry.embedding)
        guesses = lax.map(
            lambda firmness: propagate(task, geometry, supervised, firmness, self.rounds, self.smoothing),
            firmness_choices(task),
        )
        guess = choose(task, guesses, supervised, self.skew_evidence)
        cautious = supervised_posteriors(task, geometry.embedding, supervised)
        blind = is_blind(task, geometry.graph)
        if not self.second_pass:
            return Verdicts(guess.posteriors, cautious, blind)
        geometry = blend(geometry, _measure_again(task, guess.posteriors), 0.5, 0.3)
        supervised = supervised_scores(task, geometry.embedding)
        guess = propagate(task, geometry, supervised, guess.firmness, self.rounds, self.smoothing)
        return Verdicts(guess.posteriors, cautious, blind)


def _measure_again(task: Task, posteriors: Array) -> Geometry:
    frames, length = as_block(task.pool), min(task.pool.max_length, _SECOND_PASS_FRAMES)
    weights = confident_weights(task, posteriors, 0.8, 2.0)
    members = weights[:, None] * jax.nn.one_hot(posteriors.argmax(1), task.class_count, dtype=weights.dtype)
    axes, spreads = discriminant(frames, members, length, _SECOND_PASS_WIDTH, 0.05)
    projected = jnp.matmul(frames, axes * spreads**0.375, precision="highest")
    return measure(shorten(projected, triangular_windows(frames.shape[1], length)), projected.shape[2:])
