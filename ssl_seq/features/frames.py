"""Frame features: pure transforms that are fitted on a pool, need no labels, and are kept in the fitted model."""

import dataclasses

import jax
import jax.numpy as jnp
from jax import Array, lax

from ssl_seq.core.sequences import Sequences, from_padded
from ssl_seq.features.streams import STREAMS, describe, sample_times
from ssl_seq.models.scorer import project

# "streams" is all three, and the sequence's length.
FEATURE_KINDS = ("none", *STREAMS, "streams")
_CPU_NUMBERS, _ACCELERATOR_NUMBERS = 2**20, 2**27  # In the largest array of one block of sequences.


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class FrameFeatures:
    """Maps sequences to sequences. Except for "none", the results all have one length, of at most 24 frames."""

    kind: str = dataclasses.field(metadata={"static": True})
    parameters: dict[str, Array]

    @property
    def streams(self) -> tuple[str, ...]:
        return STREAMS if self.kind == "streams" else (self.kind,)

    @property
    def widths(self) -> tuple[int, ...]:
        """How many of the result's channels each stream fills, in order."""
        return tuple(self.parameters[f"{name}_axes"].shape[1] for name in self.streams)

    def __call__(self, batch: Sequences) -> Sequences:
        return batch if self.kind == "none" else _transform(self, batch)


@jax.jit
def _transform(features: FrameFeatures, batch: Sequences) -> Sequences:
    parameters = features.parameters
    batch = project(batch, parameters["channels"])
    chosen = sample_times(parameters, batch)

    def transform_block(rows: Array) -> Array:
        block = batch.take(rows)
        streams = describe(parameters, block, chosen[rows]).streams
        parts = [
            jnp.matmul(streams[name] - parameters[f"{name}_mean"], parameters[f"{name}_axes"], precision="highest")
            for name in features.streams
        ]
        if features.kind == "streams":
            center, scale = parameters["log_length"]
            length = jnp.clip((jnp.log(jnp.maximum(block.lengths, 1)) - center) * scale, -4, 4)
            parts.append(jnp.broadcast_to(length[:, None, None], (*parts[0].shape[:2], 1)).astype(parts[0].dtype))
        return jnp.concatenate(parts, -1)

    numbers = parameters["windows"].shape[1] * max(512, 64 * batch.frames.shape[1])
    most = max(1, (_CPU_NUMBERS if jax.default_backend() == "cpu" else _ACCELERATOR_NUMBERS) // numbers)
    blocks = -(-batch.count // most)
    rows = jnp.minimum(jnp.arange(blocks * -(-batch.count // blocks)), batch.count - 1).reshape(blocks, -1)
    empty = jax.eval_shape(transform_block, rows[0])

    def unless_padding(rows: Array) -> Array:
        return lax.cond(batch.lengths[rows].any(), transform_block, lambda _: jnp.zeros_like(empty), rows)

    frames = lax.map(unless_padding, rows).reshape(-1, *empty.shape[1:])[: batch.count]
    return from_padded(frames, jnp.where(batch.lengths > 0, frames.shape[1], 0))
