"""The work on a pool that needs no labels, done once for all the runs and methods that ask for the same."""

import dataclasses
from typing import Any, NamedTuple

from jax import Array

from ssl_seq.core.sequences import Sequences
from ssl_seq.features.fitting import fit_features
from ssl_seq.features.frames import FrameFeatures


class Prepared(NamedTuple):
    features: FrameFeatures  # To be applied to test sequences.
    pool: Sequences  # With the features applied.
    shared: Any = None  # For `Task.shared`.


@dataclasses.dataclass(frozen=True)
class Preparation:
    features: str

    def __call__(self, pool: Sequences, key: Array, has_unlabeled: bool = True) -> Prepared:
        """Needs a concrete pool. If every run will have all its labels, some of the work is left out."""
        features = fit_features(self.features, pool, key)
        return Prepared(features, features(pool))
