"""Joins the processes of a sweep that runs on several hosts."""

import os
import re

import jax
from absl import flags


def define_host_flags(values: flags.FlagValues) -> None:
    to: dict = {"flag_values": values}
    flags.DEFINE_boolean("distributed", False, "Join the other processes of a Slurm job or a TPU pod.", **to)
    flags.DEFINE_string("coordinator", None, "Elsewhere: the ADDRESS:PORT on which process 0 listens.", **to)
    flags.DEFINE_integer("processes", None, "With --coordinator, how many processes there are.", 1, **to)
    flags.DEFINE_integer("process", None, "With --coordinator, this one's number from 0.", 0, **to)


def _bind_address(coordinator: str) -> str | None:
    """The one interface that an IP address names; for a host's name, JAX's default of all.

    A host often resolves its own name to 127.0.1.1, which no other can reach.
    """
    host, _, port = coordinator.rpartition(":")
    if not host or not port.isdecimal():
        raise ValueError(f"--coordinator must be ADDRESS:PORT, not {coordinator!r}")
    is_address = host == "localhost" or re.fullmatch(r"[\d.]+|\[.*\]", host)
    return coordinator if is_address and "JAX_COORDINATOR_BIND_ADDRESS" not in os.environ else None


def join_hosts(values: flags.FlagValues) -> None:
    """Must come before any computation."""
    given = [values[name].value is not None for name in ("coordinator", "processes", "process")]
    if any(given) and not all(given):
        raise ValueError("--coordinator, --processes and --process go together")
    if all(given):
        jax.distributed.initialize(
            values.coordinator,
            values.processes,
            values.process,
            coordinator_bind_address=_bind_address(values.coordinator),
            cluster_detection_method="deactivate",  # Or JAX would probe for clusters.
        )
    elif values.distributed:
        jax.distributed.initialize()
