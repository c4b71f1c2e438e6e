"""The work on a pool that needs no labels, done once for all the runs and methods that ask for the same."""

import dataclasses
from typing import Any, NamedTuple

from jax import Array

from ssl_seq.core.sequences import Sequences
from ssl_seq.features.frames import FrameFeatures, fit_features


class Prepared(NamedTuple):
    features: FrameFeatures  # To be applied to test sequences.
    pool: Sequences  # With the features applied.
    shared: Any = None  # For `Task.shared`.


@dataclasses.dataclass(frozen=True)
class Preparation:
    features: str

    def __call__(self, pool: Sequences, key: Array) -> Prepared:
        return Prepared(*fit_features(self.features, pool, key))
