"""What a sweep needs to know of classification."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Int

from ssl_seq.core import Sequences
from ssl_seq.features.preparation import Preparation
from ssl_seq.models import Scorer
from ssl_seq.training import Method, Task, make_task


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Classification:
    """A pool with all its labels, of which a run sees a few, and a test set."""

    pool: Sequences
    labels: Int[Array, " N"]
    test: Sequences
    test_labels: Int[Array, " M"]
    class_count: int = dataclasses.field(metadata={"static": True})
    shared: object = None

    def prepared(self, preparation: Preparation, key: Array, labeled: int) -> "Classification":
        features, pool, shared = preparation(self.pool, key, labeled < self.pool.count)
        return dataclasses.replace(self, pool=pool, test=features(self.test), shared=shared)

    def task(self, rows: Int[Array, " L"], key: Array) -> Task:
        return make_task(self.pool, rows, self.labels[rows], self.class_count, key, shared=self.shared)

    def accuracy(self, model: Scorer) -> Float[Array, ""]:
        return jnp.mean(model(self.test).argmax(1) == self.test_labels, dtype=self.test.frames.dtype)

    def cells(self, method: Method) -> int:
        size = method.size(self.class_count, self.pool.frames.shape[1])
        return max(self.pool.max_frames, self.test.max_frames) * size.cells_per_frame


def make_classification(pool: Sequences, labels: ArrayLike, test: Sequences, test_labels: ArrayLike) -> Classification:
    """From concrete labels, numbered from 0.

    A pool label of -1 is never revealed; a test label of -1 is never met.
    """
    return Classification(pool, jnp.asarray(labels), test, jnp.asarray(test_labels), int(np.max(labels)) + 1)
