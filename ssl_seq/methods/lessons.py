"""Training pools that grow as one model hands its surest sequences to another."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float, Int

from ssl_seq.methods.pool import sequence_weights
from ssl_seq.models import Hcrf, Hmm
from ssl_seq.training import Labeled, Task
from ssl_seq.training.calibration import lead
from ssl_seq.training.folds import rank_within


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
