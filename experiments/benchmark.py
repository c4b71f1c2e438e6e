"""Times ssl_seq beside the peers that are installed: `pip install ".[benchmark]"` brings them all.

`times_slower` is a row's warm time over that of ssl_seq on the same task.
"""

import itertools
import logging
import sys
from collections.abc import Iterator

import jax
from absl import flags

from experiments import runner
from experiments.benchmarks import commands, default_method, kernel, pools
from experiments.benchmarks.timing import Row

_ALL = ("kernel", "shapes", "auto", "commands", "csv", "large", "pools")
_PARTS = flags.DEFINE_list("parts", "kernel,auto,commands,large", f"Which benchmarks to run, of {', '.join(_ALL)}.")


def _rows(part: str, datasets: list[str]) -> Iterator[Row]:
    if part in ("kernel", "shapes"):
        return itertools.chain(*map(kernel.benchmark, kernel.OTHERS if part == "shapes" else [kernel.PAPER]))
    if part == "auto":
        return itertools.chain(
            *map(default_method.benchmark, datasets or ["japanese_vowels", "spoken_digits", "mnist"])
        )
    return {"commands": commands.small, "csv": commands.big_file, "large": commands.large, "pools": pools.benchmark}[
        part
    ]()


def main(experiment: runner.Experiment) -> None:
    if unknown := set(_PARTS.value) - set(_ALL):
        raise ValueError(f"unknown part {unknown.pop()!r}; choose from {', '.join(_ALL)}")
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    jax.config.update("jax_enable_compilation_cache", False)  # Cold means cold.
    experiment.record.append({"device": jax.devices()[0].device_kind, "jax": jax.__version__})
    rows = []
    ours: dict[str, float] = {}
    for part in _PARTS.value:
        for task, tool, cold, warm, note in _rows(part, experiment.flags.dataset):
            print(f"{task}: {tool} {warm:.4f} s", file=sys.stderr)
            ours.setdefault(task, warm)
            rows.append([task, tool, round(cold, 2), float(f"{warm:.3g}"), round(warm / ours[task], 1), note])
    experiment.save_table(["task", "tool", "cold_seconds", "seconds", "times_slower", "note"], rows)


if __name__ == "__main__":
    runner.run(main)
