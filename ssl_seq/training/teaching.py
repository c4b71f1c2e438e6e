"""Training pools that grow as one model hands its surest sequences to another."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from ssl_seq.training.pseudo_labels import lead, rank_within
from ssl_seq.training.task import Labeled, Task


class Lessons(NamedTuple):
    """The part of a task's pool that one model learns from."""

    labels: Array  # [N]
    included: Array  # [N]

    @staticmethod
    def given(task: Task) -> "Lessons":
        return Lessons(jnp.zeros(task.pool.count, int).at[task.rows].set(task.labels), task.is_labeled)

    def add_surest(self, task: Task, logits: Array, per_class: int) -> "Lessons":
        """With the `per_class` new sequences of each class that a teacher's `logits` [N, C] are surest of."""
        logits = task.constrain(logits)
        labels = jnp.where(self.included | (task.weights == 0), -1, logits.argmax(1))
        added = (labels >= 0) & (rank_within(labels, lead(logits)) < per_class)
        return Lessons(jnp.where(added, labels, self.labels), self.included | added)

    def merge(self, other: "Lessons") -> "Lessons":
        """What either includes, less the sequences on which they disagree."""
        clash = self.included & other.included & (self.labels != other.labels)
        return Lessons(jnp.where(self.included, self.labels, other.labels), (self.included | other.included) & ~clash)

    def labeled(self, task: Task, weights: Array, most_added: int) -> Labeled:
        """As a training set with `weights` [N], given a static bound on how many sequences were added."""
        rows = jnp.argsort(~self.included)[: len(task.rows) + most_added]
        return Labeled(task.pool.take(rows, distinct=True), self.labels[rows], (weights * self.included)[rows])
