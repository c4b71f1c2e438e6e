"""Whole commands, each in a new process: first with an empty compilation cache, then again."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from experiments.benchmarks.timing import Row
from experiments.sampled import sampled_dataset
from ssl_seq.io.checks import join_corpora
from ssl_seq.io.npz import save_corpus


def run_twice(task: str, arguments: list[str], tool: str = "ssl_seq", times: int = 2) -> Row:
    """Runs Python with `arguments`. The note has the peak resident memory."""
    seconds, peak = [], 0
    with tempfile.TemporaryDirectory() as cache:
        for _ in range(times):
            start, environment = time.perf_counter(), os.environ | {"JAX_COMPILATION_CACHE_DIR": cache}
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            process = subprocess.Popen([sys.executable, *arguments], env=environment, **quiet)  # type: ignore[call-overload]
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                raise ChildProcessError(f"python {' '.join(arguments)} failed")
            seconds.append(time.perf_counter() - start)
            peak = max(peak, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
    return Row(task, tool, seconds[0], seconds[-1] if times > 1 else float("nan"), f"peak memory {peak / 1e9:.2f} GB")


def _sweep(data: str, methods: str, labels: int) -> list[str]:
    return ["-m", "ssl_seq", "sweep", "--dataset", data, "--methods", methods, "--labels_per_class", str(labels)]


def small() -> Iterator[Row]:
    yield run_twice("sweep hmm,iha on japanese_vowels, 20 runs", _sweep("japanese_vowels", "hmm,iha", 2))
    yield run_twice("sweep hmm,iha,auto on japanese_vowels, 20 runs", _sweep("japanese_vowels", "hmm,iha,auto", 2))


def large() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        data, path = sampled_dataset(), Path(folder) / "sampled.npz"
        is_test = np.arange(len(data.train) + len(data.test)) >= len(data.train)
        save_corpus(path, join_corpora([data.train, data.test]), is_test=is_test)
        yield run_twice("sweep iha on sampled, 20 runs", [*_sweep(str(path), "iha", 5), "--states", "8"], times=1)
        table = ["-m", "experiments.table4", "--dataset", "sampled", "--output", folder]
        yield run_twice("table 4 on sampled, 20 runs", table, times=1)
