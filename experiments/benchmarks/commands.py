"""Whole commands, each in a new process: first with an empty compilation cache, then again."""

import tempfile
from collections.abc import Iterator

import numpy as np

from experiments.benchmarks.timing import Row, timed_process
from experiments.benchmarks.workloads import Shape, draw_sequences, save_sequences
from ssl_seq.datasets import load_dataset
from ssl_seq.estimators import SequenceClassifier


def _command(task: str, *arguments: str) -> Row:
    return timed_process(task, ["-m", "ssl_seq", *arguments], again=3)


def benchmark() -> Iterator[Row]:
    yield _command("`sweep` of `hmm,iha`, 20 runs", "sweep", "--methods", "hmm,iha", "--labels_per_class", "2")
    with tempfile.TemporaryDirectory() as folder:
        data, path, model = load_dataset("japanese_vowels").train, f"{folder}/data.csv", f"{folder}/model"
        save_sequences(path, data.sequences(), np.where(np.arange(len(data)) % 6 == 0, data.labels, ""))
        yield _command("`fit` of `auto`", "fit", "--train", path, "--model", model)
        yield _command(task := "`predict` with it", "predict", "--model", model, "--input", path)
        yield timed_process(task, ["-c", "import jax, pandas"], floor := "importing jax and pandas, and reading", 3)

        _, sequences, labels = draw_sequences(Shape(125_000, 40, 3, 5, 8))
        save_sequences(path, sequences, np.full(len(labels), ""))
        SequenceClassifier("hmm").fit(sequences[:100], labels[:100]).save(model)
        yield _command(task := "`predict` of `hmm`, 5,000,000 rows", "predict", "--model", model, "--input", path)
        yield timed_process(task, ["-c", "import jax, pandas, sys; pandas.read_csv(sys.argv[1])", path], floor)


def table4() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        arguments = ["-m", "experiments.table4", "--dataset", "sampled", "--output", folder]
        yield timed_process("Table 4's 20 runs at the paper's shape", arguments)
