"""A sweep's accuracies, with their means, intervals and paired differences."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

# (method, model) -> [runs, rounds + 1] test accuracies from 0 to 1. The last column is the result.
Results = dict[tuple[str, str], np.ndarray]


class Finished(NamedTuple):
    """One method's results on one chunk of runs."""

    method: str
    runs: np.ndarray  # [R]
    # For each reported model, [R, rounds + 1], or [R, 1] for the last round alone.
    accuracies: dict[str, np.ndarray]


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


def interval(values: np.ndarray) -> Interval:
    """Student's, of one value per run.

    For a paired difference, pass the difference of two methods' values.
    """
    from scipy.special import stdtrit  # It takes a tenth of a second to import.

    count = len(values)
    error = np.std(values, ddof=1) / math.sqrt(count) if count > 1 else math.nan
    return Interval(float(np.mean(values)), float(stdtrit(count - 1, 0.975) * error))


def summarize(results: Results) -> dict[tuple[str, str], tuple[Interval, Interval]]:
    """Each row's final accuracy, and its paired difference from the first row."""
    baseline = next(iter(results.values()))[:, -1]
    return {name: (interval(rows[:, -1]), interval(rows[:, -1] - baseline)) for name, rows in results.items()}
