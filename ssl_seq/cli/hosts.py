"""The flags of a sweep that runs on several hosts."""

from absl import flags

from ssl_seq.runtime.devices import join_cluster, join_hosts


def define_host_flags(values: flags.FlagValues) -> None:
    to: dict = {"flag_values": values}
    flags.DEFINE_boolean("distributed", False, "Join the other processes of a Slurm job or a TPU pod.", **to)
    flags.DEFINE_string("coordinator", None, "Elsewhere: the ADDRESS:PORT on which process 0 listens.", **to)
    flags.DEFINE_integer("processes", None, "With --coordinator, how many processes there are.", 1, **to)
    flags.DEFINE_integer("process", None, "With --coordinator, this one's number from 0.", 0, **to)


def join_as_flagged(values: flags.FlagValues) -> None:
    given = [values[name].value is not None for name in ("coordinator", "processes", "process")]
    if any(given) and not all(given):
        raise ValueError("--coordinator, --processes and --process go together")
    if all(given):
        host, _, port = values.coordinator.rpartition(":")
        if not host or not port.isdecimal():
            raise ValueError(f"--coordinator must be ADDRESS:PORT, not {values.coordinator!r}")
        join_hosts(values.coordinator, values.processes, values.process)
    elif values.distributed:
        join_cluster()
