"""`auto` beside MiniRocket with self-training, with 5 labels in each class of at most 150 sequences."""

import functools
import importlib.util
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import ssl_seq
from experiments.benchmarks.timing import Row, timed
from experiments.rocket_peer import Rocket
from ssl_seq.datasets import load_dataset
from ssl_seq.datasets.problems import cut
from ssl_seq.estimators import SequenceClassifier


def benchmark(names: list[str]) -> Iterator[Row]:
    for name in names or ["japanese_vowels", "spoken_digits", "mnist"]:
        yield from _compare(name)


def _compare(name: str) -> Iterator[Row]:
    data = cut(load_dataset(name), 150, 100)
    classes, truth = np.unique(data.train.labels, return_inverse=True)
    labels = np.where(np.isin(np.arange(len(truth)), ssl_seq.draw_subsets(truth, 5, 1)), truth, -1)
    pool, test, name = data.train.sequences(), data.test.sequences(), Path(name).stem
    tools: dict[str, Any] = {"ssl_seq": SequenceClassifier()}
    if importlib.util.find_spec("aeon"):
        tools["MiniRocket"] = Rocket()
    for tool, model in tools.items():
        yield timed(f"{name}: fit", tool, functools.partial(model.fit, pool, labels))
        row = timed(f"{name}: predict", tool, functools.partial(model.predict, test))
        yield row._replace(note=f"error {np.mean(classes[model.predict(test)] != data.test.labels):.1%}")
