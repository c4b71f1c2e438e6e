"""Runs a planned sweep for a person: a progress bar, a table, and a folder that it can resume from."""

import hashlib
import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from tqdm import tqdm

from ssl_seq.io.sweep_folder import open_folder, save_results, save_summary
from ssl_seq.predictor.progress import PATIENCE, showing_progress
from ssl_seq.runtime.devices import device_count, device_name, from_first_host, is_first_host
from ssl_seq.runtime.programs import make_room
from ssl_seq.runtime.threads import ticking
from ssl_seq.sweeps.results import Interval, Results, collect, summarize
from ssl_seq.sweeps.runner import Data, prepare, run_chunks
from ssl_seq.training import Method


class Plan(NamedTuple):
    title: str
    methods: Mapping[str, Method]
    data: Data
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
            "devices": min(device_count(), len(self.subsets)),
            "device": device_name(),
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
    key, folder = jax.random.key(plan.seed), folder if is_first_host() else None
    with showing_progress("Preparing the pool"):
        problems = prepare(plan.methods, plan.data, key, plan.subsets.shape[1])
    finished = open_folder(folder, plan.settings() | {"curves": curves}) if folder else []
    done = {(chunk.method, run) for chunk in finished for run in chunk.runs.tolist()}
    fits = list(itertools.product(plan.methods, range(len(plan.subsets))))
    # Every host must leave out the same runs.
    done = set(itertools.compress(fits, from_first_host(np.array([fit in done for fit in fits]))))
    bar = tqdm(
        total=len(fits), initial=len(done), unit="fit", desc=plan.title, leave=False, disable=not is_first_host()
    )
    with bar, ticking(bar.refresh, PATIENCE):
        for chunk in run_chunks(plan.methods, problems, plan.subsets, key, curves, done):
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
