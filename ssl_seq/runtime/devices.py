"""Which devices and hosts there are, and how work is spread over them."""

import contextlib
import os
import re
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.experimental.multihost_utils import broadcast_one_to_all
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

SEQUENCE_AXIS = "sequences"
_RUN_AXIS = "runs"
_USUAL_MEMORY = 2**33  # Bytes, of an accelerator that does not say.


def on_cpu() -> bool:
    return jax.default_backend() == "cpu"


def device_count() -> int:
    """Of all hosts."""
    return jax.device_count()


def device_name() -> str:
    return jax.devices()[0].device_kind


def device_memory() -> int:
    """The bytes of one accelerator."""
    return (jax.local_devices()[0].memory_stats() or {}).get("bytes_limit", _USUAL_MEMORY)


def device_mesh(axis: str = SEQUENCE_AXIS) -> Mesh:
    """All devices of all hosts. Under `jax.set_mesh(device_mesh())` every fit uses them all."""
    # Not jax.make_mesh, which refuses the devices of several GPU hosts.
    return Mesh(np.array(jax.devices()), (axis,), axis_types=(AxisType.Auto,))


def on_all_devices() -> contextlib.AbstractContextManager:
    """Within it, the chain kernel splits its sequences among the devices."""
    return jax.set_mesh(device_mesh()) if device_count() > 1 else contextlib.nullcontext()


def over_runs(function: Callable, shared: Any, *per_run: Any) -> Any:
    """`function(shared, *run)` for every run, by `vmap`, with the runs split among the devices."""
    mapped = jax.vmap(function, in_axes=(None, *[0] * len(per_run)))
    if device_count() > 1:
        mesh, split = device_mesh(_RUN_AXIS), P(_RUN_AXIS)
        specs = (P(), *[split] * len(per_run))
        mapped = jax.shard_map(mapped, mesh=mesh, in_specs=specs, out_specs=split, check_vma=False)
    return mapped(shared, *per_run)


def gathered(per_run: jax.Array) -> jax.Array:
    """A result of `over_runs`, whole on every device, so that every host can read it."""
    if device_count() == 1:
        return per_run
    return jax.lax.with_sharding_constraint(per_run, NamedSharding(device_mesh(_RUN_AXIS), P()))


def is_first_host() -> bool:
    return jax.process_index() == 0


def is_only_host() -> bool:
    return jax.process_count() == 1


def from_first_host(values: np.ndarray) -> np.ndarray:
    """The first host's `values`, on every host."""
    return values if is_only_host() else broadcast_one_to_all(values)


def join_cluster() -> None:
    """Joins the other processes of a Slurm job or a TPU pod. Must come before any computation."""
    jax.distributed.initialize()


def join_hosts(coordinator: str, processes: int, process: int) -> None:
    """Likewise anywhere else. Process 0 listens on the `coordinator`'s ADDRESS:PORT."""
    host = coordinator.rpartition(":")[0]
    # A host often resolves its own name to 127.0.1.1, which no other can reach. So only an address
    # is bound.
    is_address = host == "localhost" or re.fullmatch(r"[\d.]+|\[.*\]", host)
    is_bound = is_address and "JAX_COORDINATOR_BIND_ADDRESS" not in os.environ
    jax.distributed.initialize(
        coordinator,
        processes,
        process,
        coordinator_bind_address=coordinator if is_bound else None,
        cluster_detection_method="deactivate",  # Or JAX would probe for clusters.
    )
