"""Sweeps of classifiers."""

import dataclasses
import functools
from collections.abc import Mapping

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from ssl_seq.core.sequences import Sequences
from ssl_seq.methods.base import Method
from ssl_seq.methods.classifier import ClassifierMethod
from ssl_seq.methods.preparation import Preparation
from ssl_seq.models.scorer import Scorer
from ssl_seq.sweeps.results import Results, collect
from ssl_seq.sweeps.runner import run_chunks
from ssl_seq.training.task import Task, make_task


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Classification:
    """A pool with all its labels [N], of which a run sees a few, and a test set."""

    pool: Sequences
    labels: Array
    test: Sequences
    test_labels: Array
    class_count: int = dataclasses.field(metadata={"static": True})
    shared: object = None

    def task(self, rows: Array, key: Array) -> Task:
        return make_task(self.pool, rows, self.labels[rows], self.class_count, key, shared=self.shared)

    def accuracy(self, model: Scorer) -> Array:
        return jnp.mean(model(self.test).argmax(1) == self.test_labels, dtype=self.test.frames.dtype)

    def cells(self, method: Method) -> int:
        assert isinstance(method, ClassifierMethod)
        return max(self.pool.max_frames, self.test.max_frames) * method.cells_per_frame(self.class_count)


def make_classification(pool: Sequences, labels: ArrayLike, test: Sequences, test_labels: ArrayLike) -> Classification:
    """From concrete labels, numbered from 0. A pool label of -1 is never revealed; a test label of -1 is never met."""
    return Classification(pool, jnp.asarray(labels), test, jnp.asarray(test_labels), int(np.max(labels)) + 1)


def prepare(
    methods: Mapping[str, ClassifierMethod], problem: Classification, key: Array, labeled: int = 0
) -> dict[str, Classification]:
    """The problem in the form that each method needs. Methods with the same preparation share one.

    Args:
      labeled: how many of the pool each run has labels for.
    """

    @functools.cache
    def prepared(preparation: Preparation) -> Classification:
        features, pool, shared = preparation(problem.pool, key, labeled < problem.pool.count)
        return dataclasses.replace(problem, pool=pool, test=features(problem.test), shared=shared)

    return {name: prepared(method.preparation) for name, method in methods.items()}


def sweep(
    methods: Mapping[str, ClassifierMethod],
    problem: Classification,
    subsets: ArrayLike,
    key: Array,
    curves: bool = False,
) -> Results:
    """Test accuracies of every method on every one of `subsets` [runs, L]; after every round, if `curves`."""
    subsets = np.asarray(subsets)
    return collect(run_chunks(methods, prepare(methods, problem, key, subsets.shape[1]), subsets, key, curves))
