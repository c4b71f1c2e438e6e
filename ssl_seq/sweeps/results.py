"""A sweep's accuracies, with their means, intervals and paired differences."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ssl_seq.sweeps.runner import Finished

# (method, model) -> [runs, rounds + 1] test accuracies from 0 to 1. The last column is the result.
Results = dict[tuple[str, str], np.ndarray]


class Interval(NamedTuple):
    """A mean, and the half-width of its 95% confidence interval: NaN for a single run."""

    mean: float
    half_width: float


def collect(finished: Iterable[Finished]) -> Results:
    """Joins chunks, in the order of their runs."""
    by_run: dict[tuple[str, str], dict[int, np.ndarray]] = {}
    for chunk in finished:
        for model, accuracies in chunk.accuracies.items():
            by_run.setdefault((chunk.method, model), {}).update(zip(chunk.runs.tolist(), accuracies, strict=True))
    return {name: np.stack([runs[run] for run in sorted(runs)]) for name, runs in by_run.items()}


def student_quantile(freedom: int) -> float:
    """The 97.5% point of Student's t, whose density is cos(a)^(freedom - 1) in a = arctan(t / sqrt(freedom))."""
    edges = np.linspace(0, np.pi / 2, 20_001)
    mass = np.cumsum(np.cos((edges[1:] + edges[:-1]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(0.95 * mass[-1], mass, edges[1:]))


def interval(values: np.ndarray) -> Interval:
    """Of one value per run. For a paired difference, pass the difference of two methods' values."""
    count = len(values)
    spread = student_quantile(count - 1) * np.std(values, ddof=1) / math.sqrt(count) if count > 1 else math.nan
    return Interval(float(np.mean(values)), float(spread))


def summarize(results: Results) -> dict[tuple[str, str], tuple[Interval, Interval]]:
    """Each row's final accuracy, and its paired difference from the first row."""
    baseline = next(iter(results.values()))[:, -1]
    return {name: (interval(rows[:, -1]), interval(rows[:, -1] - baseline)) for name, rows in results.items()}
