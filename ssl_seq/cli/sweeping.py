"""Runs a planned sweep for a person: a progress bar, a table, and a folder that it can resume from."""

import hashlib
import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.experimental.multihost_utils import broadcast_one_to_all
from tqdm import tqdm

from ssl_seq.io.sweep_folder import open_folder, save_results, save_summary
from ssl_seq.methods.base import Method
from ssl_seq.predictor.programs import make_room
from ssl_seq.predictor.progress import ticking
from ssl_seq.sweeps.results import Interval, Results, collect, summarize
from ssl_seq.sweeps.runner import Problem, run_chunks


class Plan(NamedTuple):
    title: str
    methods: Mapping[str, Method]
    problems: Mapping[str, Problem]
    subsets: np.ndarray
    seed: int
    fingerprint: str  # Of the data, so that a folder is never resumed on other data.

    def settings(self) -> dict[str, Any]:
        return {
            "data": self.title,
            "data_fingerprint": self.fingerprint,
            "runs": len(self.subsets),
            "labels": self.subsets.shape[1],
            "seed": self.seed,
            "methods": {name: vars(method) for name, method in self.methods.items()},
            "precision": jax.dtypes.canonicalize_dtype(float).name,
            "devices": min(jax.device_count(), len(self.subsets)),
            "device": jax.devices()[0].device_kind,
        }


def fingerprint(arrays: Any) -> str:
    """A digest of a pytree of arrays."""
    digest = hashlib.sha256()
    for array in jax.tree.leaves(arrays):
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def run_plan(plan: Plan, folder: Path | None = None, curves: bool = True) -> Results:
    """The results. With a `folder`, runs are saved as they finish, and those found there are not run again."""
    make_room()
    folder = folder if jax.process_index() == 0 else None
    finished = open_folder(folder, plan.settings() | {"curves": curves}) if folder else []
    done = {(chunk.method, run) for chunk in finished for run in chunk.runs.tolist()}
    if jax.process_count() > 1:  # Every process must leave out the same runs.
        pairs = list(itertools.product(plan.methods, range(len(plan.subsets))))
        done = set(itertools.compress(pairs, broadcast_one_to_all(np.array([pair in done for pair in pairs]))))
    total = len(plan.methods) * len(plan.subsets)
    bar = tqdm(
        total=total, initial=len(done), unit="fit", desc=plan.title, leave=False, disable=jax.process_index() > 0
    )
    with bar, ticking(bar.refresh):
        for chunk in run_chunks(plan.methods, plan.problems, plan.subsets, jax.random.key(plan.seed), curves, done):
            finished.append(chunk)
            bar.update(sum((chunk.method, run) not in done for run in chunk.runs.tolist()))
            if folder:
                save_results(folder, collect(finished))
    results = collect(finished)
    if folder:
        from ssl_seq import plots  # matplotlib takes half a second to import.

        save_results(folder, results)
        save_summary(folder, results)
        plots.save_figure(folder / "results.png", plots.sweep_figure(results, plan.title))
    return results


def percent(value: Interval, sign: str = "") -> str:
    spread = "" if np.isnan(value.half_width) else f" ± {100 * value.half_width:.1f}"
    return f"{100 * value.mean:{sign}.1f}{spread}"


def format_table(results: Results) -> str:
    """Accuracies in percent, and paired differences from the first row, each with its 95% interval."""
    width = max(len("method"), *(len(method) for method, _ in results)) + 2
    lines = [f"{'method':{width}}{'model':7}{'accuracy %':>12}{'vs first row':>16}"]
    for row, ((method, model), (own, gain)) in enumerate(summarize(results).items()):
        lines.append(f"{method:{width}}{model:7}{percent(own):>12}{percent(gain, '+') if row else '':>16}".rstrip())
    return "\n".join(lines)
