"""Frame features: pure transforms that are fitted on a pool, need no labels, and are kept in the fitted model."""

import dataclasses

import jax
from jax import Array

from ssl_seq.core.sequences import Sequences

FEATURE_KINDS = ("none",)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class FrameFeatures:
    kind: str = dataclasses.field(metadata={"static": True})
    parameters: dict[str, Array]

    def __call__(self, batch: Sequences) -> Sequences:
        return batch


def fit_features(kind: str, pool: Sequences, key: Array) -> tuple[FrameFeatures, Sequences]:
    return FrameFeatures(kind, {}), pool
