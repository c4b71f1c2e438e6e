"""`cotraining`: an HMM and an HCRF teach each other on the same view (Wang and Zhou 2007)."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from ssl_seq.methods.discriminative import fit_hcrf, logits_of
from ssl_seq.methods.hcrf import SupervisedHcrf
from ssl_seq.methods.hmm import Pair, fit_hmm
from ssl_seq.methods.options import HcrfOptions, HmmOptions, PoolOptions
from ssl_seq.methods.pool import sequence_weights, unless_supervised
from ssl_seq.models import Hcrf, Hmm, to_hcrf
from ssl_seq.training import Labeled, Method, Task, config, option, option_like
from ssl_seq.training.calibration import lead
from ssl_seq.training.folds import rank_within
from ssl_seq.training.minimize import last


class Lessons(NamedTuple):
    """The part of a task's pool that one model learns from."""

    labels: Int[Array, " N"]
    included: Bool[Array, " N"]

    @staticmethod
    def given(task: Task) -> "Lessons":
        labels = jnp.zeros(task.pool.count, int).at[task.rows].set(task.labels)
        return Lessons(labels, task.is_labeled)

    def add_surest(self, task: Task, logits: Float[Array, "N C"], per_class: int) -> "Lessons":
        """With the `per_class` new sequences of each class that a teacher's `logits` are surest of."""
        logits = task.constrain(logits)
        labels = jnp.where(self.included | (task.weights == 0), -1, logits.argmax(1))
        is_added = (labels >= 0) & (rank_within(labels, lead(logits)) < per_class)
        return Lessons(jnp.where(is_added, labels, self.labels), self.included | is_added)

    def merge(self, other: "Lessons") -> "Lessons":
        """What either includes, less the sequences on which they disagree."""
        clash = self.included & other.included & (self.labels != other.labels)
        labels = jnp.where(self.included, self.labels, other.labels)
        return Lessons(labels, (self.included | other.included) & ~clash)

    def labeled(self, task: Task, unlabeled_weight: float | None, most_per_class: int) -> Labeled:
        """As a training set, given a static bound on how many sequences were added to each class."""
        rows = jnp.argsort(~self.included)[: len(task.rows) + most_per_class * task.class_count]
        weights = sequence_weights(task, unlabeled_weight) * self.included
        return Labeled(task.pool.take(rows, distinct=True), self.labels[rows], weights[rows])


class CotrainingState(NamedTuple):
    hmm: Hmm
    hcrf: Hcrf
    objective: Float[Array, "*rounds"]  # Eq. 9 on the HCRF's training set, as the round's fit ends.
    lessons: tuple[Lessons, Lessons]


@config
class Cotraining(HmmOptions, HcrfOptions, Method):
    """Each model has a pool of its own and adds its surest sequences to the other's.

    The HCRF starts each round from a second HMM, fitted on the HCRF's pool.
    """

    starts_from = SupervisedHcrf
    reports = ("hmm", "hcrf")

    unlabeled_weight: float | None = option_like(PoolOptions, "unlabeled_weight")
    rounds: int = option(5, "Rounds of training the pair.")
    additions: int = option(5, "Sequences per class that each model hands to the other in a round.")

    @property
    def step_count(self) -> int:
        return self.rounds

    def init(self, task: Task, start: Pair) -> CotrainingState:
        return CotrainingState(start.hmm, start.hcrf, start.objective, (Lessons.given(task),) * 2)

    def step(self, task: Task, state: CotrainingState) -> CotrainingState:
        if not task.has_unlabeled:
            return state
        hmm_lessons, hcrf_lessons = state.lessons
        hmm_lessons = hmm_lessons.add_surest(task, logits_of(self, state.hcrf, task.pool), self.additions)
        hcrf_lessons = hcrf_lessons.add_surest(task, logits_of(self, to_hcrf(state.hmm), task.pool), self.additions)
        for_hmm = hmm_lessons.labeled(task, self.unlabeled_weight, self.rounds * self.additions)
        for_hcrf = hcrf_lessons.labeled(task, self.unlabeled_weight, self.rounds * self.additions)
        hmm = fit_hmm(self, for_hmm, task.class_count).hmm
        anchor = fit_hmm(self, for_hcrf, task.class_count).hmm
        hcrf, objective = fit_hcrf(self, anchor, for_hcrf, task.key)
        new = CotrainingState(hmm, hcrf, last(objective), (hmm_lessons, hcrf_lessons))
        return unless_supervised(task, self.unlabeled_weight, new, state)
