"""Joins the processes of a sweep that runs on several hosts."""

import jax
from absl import flags


def define_host_flags(values: flags.FlagValues) -> None:
    to: dict = {"flag_values": values}
    flags.DEFINE_boolean("distributed", False, "Join the other processes of a Slurm job or a TPU pod.", **to)
    flags.DEFINE_string("coordinator", None, "Elsewhere: the ADDRESS:PORT on which process 0 listens.", **to)
    flags.DEFINE_integer("processes", None, "With --coordinator, how many processes there are.", 1, **to)
    flags.DEFINE_integer("process", None, "With --coordinator, this one's number from 0.", 0, **to)


def join_hosts(values: flags.FlagValues) -> None:
    """Must come before any computation."""
    given = [values[name].value is not None for name in ("coordinator", "processes", "process")]
    if any(given) and not all(given):
        raise ValueError("--coordinator, --processes and --process go together")
    if all(given):
        # By default JAX would listen on every interface, and probe for clusters.
        jax.distributed.initialize(
            values.coordinator,
            values.processes,
            values.process,
            coordinator_bind_address=values.coordinator,
            cluster_detection_method="deactivate",
        )
    elif values.distributed:
        jax.distributed.initialize()
