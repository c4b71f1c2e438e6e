"""Timing, in this process or in a new one, and the row that every benchmark reports."""

import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import NamedTuple

import jax
import numpy as np

_BUDGET = 1.0  # Seconds of warm calls, after which no more are made.
_MOST_CALLS = 100

# A child starts with its parent's peak memory, so a small process stands between us and the one that is measured.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Row(NamedTuple):
    task: str
    tool: str
    cold_seconds: float  # The first call, with any compilation.
    seconds: float  # The median of the later calls.
    note: str = ""


def seconds_for(function: Callable[[], object]) -> float:
    start = time.perf_counter()
    jax.block_until_ready(function())
    return time.perf_counter() - start


def timed(task: str, tool: str, function: Callable[[], object], scale: float = 1, note: str = "") -> Row:
    """`scale` extrapolates from a subset."""
    cold, warm = seconds_for(function), [seconds_for(function)]
    while sum(warm) < _BUDGET and len(warm) < _MOST_CALLS:
        warm.append(seconds_for(function))
    return Row(task, tool, scale * cold, scale * float(np.median(warm)), note)


def timed_process(task: str, arguments: list[str], tool: str = "ssl_seq", again: int = 1) -> Row:
    """Runs Python with an empty compilation cache, and then `again` times with what that left. Notes the memory."""
    with tempfile.TemporaryDirectory() as cache:
        command, environment = [sys.executable, "-c", _LAUNCHER, *arguments], {"JAX_COMPILATION_CACHE_DIR": cache}
        printed = [subprocess.check_output(command, env=os.environ | environment).split() for _ in range(1 + again)]
    seconds, peaks = np.array(printed, float).T
    peak = peaks.max() * (1 if sys.platform == "darwin" else 1024) / 1e9
    return Row(task, tool, seconds[0], np.median(seconds[1:]) if again else math.nan, f"{peak:.1f} GB")
