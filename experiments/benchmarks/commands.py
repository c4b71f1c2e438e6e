"""Whole commands, each in a new process: first with an empty compilation cache, then again."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas
import pyarrow.csv

from experiments.benchmarks.timing import Row, timed
from experiments.sampled import FRAMES, draw, sampled_dataset, source
from ssl_seq.datasets import load_dataset
from ssl_seq.estimators import SequenceClassifier
from ssl_seq.io.checks import join_corpora
from ssl_seq.io.npz import save_corpus

# A child starts with its parent's peak memory, so a small process stands between us and the one that is measured.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def run_twice(task: str, arguments: list[str], tool: str = "ssl_seq", times: int = 2) -> Row:
    """Runs Python with `arguments`. The note has the peak resident memory."""
    with tempfile.TemporaryDirectory() as cache:
        command, environment = [sys.executable, "-c", _LAUNCHER, *arguments], {"JAX_COMPILATION_CACHE_DIR": cache}
        printed = [subprocess.check_output(command, env=os.environ | environment).split() for _ in range(times)]
    seconds, peaks = np.array(printed, float).T
    peak = peaks.max() * (1 if sys.platform == "darwin" else 1024) / 1e9
    return Row(task, tool, seconds[0], seconds[-1] if times > 1 else np.nan, f"peak memory {peak:.2f} GB")


def _sweep(data: str, methods: str, labels: int) -> list[str]:
    return ["-m", "ssl_seq", "sweep", "--dataset", data, "--methods", methods, "--labels_per_class", str(labels)]


def small() -> Iterator[Row]:
    yield run_twice("sweep hmm,iha on japanese_vowels, 20 runs", _sweep("japanese_vowels", "hmm,iha", 2))
    with tempfile.TemporaryDirectory() as folder:
        data, (train, model) = load_dataset("japanese_vowels").train, (f"{folder}/{x}" for x in ("train.csv", "model"))
        _save_table(train, data.frames, data.lengths, np.where(np.arange(len(data)) % 6 == 0, data.labels, ""))
        yield run_twice("fit auto on japanese_vowels", ["-m", "ssl_seq", "fit", "--train", train, "--model", model])
        yield run_twice("predict on japanese_vowels", ["-m", "ssl_seq", "predict", "--model", model, "--input", train])
        yield run_twice("predict on japanese_vowels", ["-c", "import jax, pandas"], "import jax, pandas")


def _save_table(path: str, frames: np.ndarray, lengths: np.ndarray, labels: np.ndarray) -> None:
    columns = {"sequence": np.repeat(np.arange(len(lengths)), lengths), "label": np.repeat(labels, lengths)}
    pyarrow.csv.write_csv(pyarrow.table(columns | {f"x{n}": x.round(4) for n, x in enumerate(frames.T)}), path)


def big_file() -> Iterator[Row]:
    task, count = "predict on a CSV of 5,000,000 rows", 125_000
    sequences, labels = draw(source(classes=5, channels=3), count)
    with tempfile.TemporaryDirectory() as folder:
        path, model = f"{folder}/big.csv", f"{folder}/model"
        _save_table(path, sequences.reshape(-1, 3), np.full(count, FRAMES), np.full(count, ""))
        fitted = SequenceClassifier("hmm").fit(sequences[:100], labels[:100])
        fitted.save(model)
        yield run_twice(task, ["-m", "ssl_seq", "predict", "--model", model, "--input", path])
        yield timed(task, "pandas.read_csv", lambda: pandas.read_csv(path).shape, 1)
        yield timed(task, "warm predict", lambda: fitted.predict(sequences), 1)


def large() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        data, path = sampled_dataset(), Path(folder) / "sampled.npz"
        is_test = np.arange(len(data.train) + len(data.test)) >= len(data.train)
        save_corpus(path, join_corpora([data.train, data.test]), is_test=is_test)
        yield run_twice("sweep iha on sampled, 20 runs", [*_sweep(str(path), "iha", 5), "--states", "8"], times=1)
        table = ["-m", "experiments.table4", "--dataset", "sampled", "--output", folder]
        yield run_twice("table 4 on sampled, 20 runs", table, times=1)
