"""Times ssl_seq beside the peers that are installed: `pip install ".[benchmark]"` brings them all.

Every measurement goes to benchmark.csv, and the tables of docs/speed.md to benchmark.md.
"""

import logging
import sys
from collections.abc import Callable, Iterator

import jax
from absl import flags

from experiments import runner
from experiments.benchmarks import commands, default_method, estimators, kernel, methods, pools, sweeps, tagging
from experiments.benchmarks.report import tables
from experiments.benchmarks.timing import Row
from ssl_seq.io import atomic_write
from ssl_seq.runtime.programs import is_crowded

PARTS: dict[str, Callable[[flags.FlagValues], Iterator[Row]]] = {
    "kernel": lambda given: kernel.benchmark(given.shapes),
    "estimators": lambda given: estimators.benchmark(given.shapes),
    "auto": lambda given: default_method.benchmark(given.dataset),
    "tagging": lambda given: tagging.benchmark(given.conll),
    "methods": lambda given: methods.benchmark(given.methods),
    "sweeps": lambda given: sweeps.benchmark(),
    "commands": lambda given: commands.benchmark(),
    "table4": lambda given: commands.table4(),
    "pools": lambda given: pools.benchmark(),
}


def main(experiment: runner.Experiment) -> None:
    if unknown := set(experiment.flags.parts) - set(PARTS):
        raise ValueError(f"unknown part {unknown.pop()!r}; choose from {', '.join(PARTS)}")
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    jax.config.update("jax_enable_compilation_cache", False)  # Cold means cold.
    experiment.record.append({"device": jax.devices()[0].device_kind, "jax": jax.__version__})
    measured: dict[str, list[Row]] = {}
    for part in experiment.flags.parts:
        for row in PARTS[part](experiment.flags):
            print(
                f"{row.task}: {row.tool} {row.cold_seconds:.3g} s, then {row.seconds:.3g} s. {row.note}",
                file=sys.stderr,
            )
            measured.setdefault(part, []).append(row)
            if is_crowded():  # The benchmarks and the peers compile programs of their own too.
                jax.clear_caches()
    experiment.save_table(["part", *Row._fields], [[part, *row] for part, rows in measured.items() for row in rows])
    with atomic_write(experiment.path(".md")) as file:
        file.write(tables(measured).encode())


if __name__ == "__main__":
    flags.DEFINE_list("parts", list(PARTS), "Which benchmarks to run.")
    flags.DEFINE_list("shapes", [], "For kernel and estimators: only these, such as `paper` or `wide`.")
    flags.DEFINE_list("methods", [], "For methods: only these.")
    flags.DEFINE_list("conll", [], "For tagging: also this training file, test file and CRF++ template.")
    runner.run(main)
