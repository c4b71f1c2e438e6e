"""The work on a pool that needs no labels, done once for all the runs and methods that ask for the same."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

from jax import Array

from ssl_seq.core import Sequences
from ssl_seq.features.fitting import fit_views
from ssl_seq.features.vectors import described, vectors_of
from ssl_seq.features.view import View


class Prepared(NamedTuple):
    """What every job's preparation gives."""

    features: Any  # To be applied to test data.
    pool: Any  # With the features applied.
    shared: Any = None  # Whatever else the runs share.


@dataclasses.dataclass(frozen=True)
class Preparation:
    """For sequences of frames. `survey(pool, widths, has_unlabeled)` gives a task's `shared`."""

    views: tuple[View, ...] = ()
    survey: Callable[[Sequences, tuple[int, ...], bool], Any] | None = None
    keeps_vectors: bool = False  # Else a view's vectors become frames that never change.

    def __call__(self, pool: Sequences, key: Array, has_unlabeled: bool = True) -> Prepared:
        """Needs a concrete pool.

        If every run will have all its labels, some of the work is left out.
        """
        features, vectors = fit_views(self.views, pool, key, self.keeps_vectors)
        frames = features._replace(vector_views=())(described(pool, ()))
        pool = described(frames, vectors + vectors_of(pool))
        return Prepared(features, pool, self.survey and self.survey(pool, features.widths, has_unlabeled))
