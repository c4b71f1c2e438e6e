"""Splits a batch's sequences among the devices of the caller's mesh."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.sharding import PartitionSpec as P

from ssl_seq.core.sequences import Sequences
from ssl_seq.runtime.devices import SEQUENCE_AXIS as AXIS


def over_sequences(function: Callable, shared: Any, sequences: Sequences, per_sequence: Array | None) -> Array:
    """`function(shared, sequences, per_sequence)` [N, ...], split along the mesh's `AXIS` if there is one.

    Each device holds all the frames. The gradient with respect to `shared` is summed over the
    devices.
    """
    mesh = jax.sharding.get_abstract_mesh()
    if AXIS not in mesh.auto_axes:
        return function(shared, sequences, per_sequence)
    count, longest = sequences.count, sequences.max_length

    def on_device(shared: Any, frames: Array, starts: Array, lengths: Array, own: Array | None) -> Array:
        bound = min(sequences.max_frames, len(starts) * longest)
        return function(shared, Sequences(frames, starts, lengths, longest, bound, sequences.is_loose), own)

    padding = 0, -count % mesh.shape[AXIS]
    rows = jax.tree.map(lambda x: jnp.pad(x, padding), (sequences.starts, sequences.lengths, per_sequence))
    specs = P(), P(), P(AXIS), P(AXIS), P(AXIS)
    sharded = jax.shard_map(on_device, in_specs=specs, out_specs=P(AXIS), axis_names={AXIS}, check_vma=False)
    return sharded(shared, sequences.frames, *rows)[:count]
