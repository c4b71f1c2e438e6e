"""Splits a batch's sequences among the devices of the caller's mesh."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.sharding import AxisType
from jax.sharding import PartitionSpec as P

from ssl_seq.core.sequences import Sequences

AXIS = "sequences"


def device_mesh(axis: str = AXIS) -> jax.sharding.Mesh:
    """All devices of all hosts, along one axis. Under `jax.set_mesh(device_mesh())` every fit uses them all."""
    # Not jax.make_mesh, which refuses the devices of several GPU hosts.
    return jax.sharding.Mesh(np.array(jax.devices()), (axis,), axis_types=(AxisType.Auto,))


def over_sequences(function: Callable, shared: Any, sequences: Sequences, per_sequence: Array | None) -> Array:
    """`function(shared, sequences, per_sequence)` [N, ...], split along the mesh's `AXIS` if there is one.

    Each device holds all the frames. The gradient with respect to `shared` is summed over the devices.
    """
    mesh = jax.sharding.get_abstract_mesh()
    if AXIS not in mesh.auto_axes:
        return function(shared, sequences, per_sequence)
    count, longest = sequences.count, sequences.max_length

    def on_device(shared: Any, frames: Array, starts: Array, lengths: Array, own: Array | None) -> Array:
        bound = min(sequences.max_frames, len(starts) * longest)
        return function(shared, Sequences(frames, starts, lengths, longest, bound, sequences.is_loose), own)

    rows = jax.tree.map(
        lambda x: jnp.pad(x, (0, -count % mesh.shape[AXIS])), (sequences.starts, sequences.lengths, per_sequence)
    )
    specs = P(), P(), P(AXIS), P(AXIS), P(AXIS)
    sharded = jax.shard_map(on_device, in_specs=specs, out_specs=P(AXIS), axis_names={AXIS}, check_vma=False)
    return sharded(shared, sequences.frames, *rows)[:count]
