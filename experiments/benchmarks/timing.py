"""Timing, and the row that every benchmark reports."""

import time
from collections.abc import Callable
from typing import NamedTuple

import jax
import numpy as np


class Row(NamedTuple):
    task: str
    tool: str
    cold_seconds: float  # The first call, with any compilation.
    seconds: float  # The median of the later calls.
    note: str = ""


def timed(
    task: str, tool: str, function: Callable[[], object], repeats: int = 7, scale: float = 1, note: str = ""
) -> Row:
    """`scale` extrapolates from a subset."""
    times = []
    for _ in range(1 + repeats):
        start = time.perf_counter()
        jax.block_until_ready(function())
        times.append(scale * (time.perf_counter() - start))
    return Row(task, tool, times[0], float(np.median(times[1:])), note)
