"""What a run costs in a sweep beside a single fit, and how often sweeps and predictions compile."""

import contextlib
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np

import ssl_seq
from experiments.benchmarks.timing import Row, timed
from ssl_seq.datasets import load_dataset
from ssl_seq.datasets.problems import encode
from ssl_seq.estimators import SequenceClassifier
from ssl_seq.sweeps.classification import Classification
from ssl_seq.training.making import make_methods

_RUNS, _CALLS = 60, 200


@contextlib.contextmanager
def _compilations() -> Iterator[list[str]]:
    """The names of the programs that are compiled within the block."""
    names: list[str] = []

    def listen(event: str, duration_secs: float, **details: Any) -> None:
        if event.endswith("backend_compile_duration"):
            names.append(details["fun_name"])

    jax.monitoring.register_event_duration_secs_listener(listen)
    yield names
    jax.monitoring.unregister_event_duration_listener(listen)


def _per_run(name: str, problem: Classification, states: int | tuple[int, ...]) -> Iterator[Row]:
    methods, key = make_methods([name], {}, ssl_seq.METHODS, {"states": states}), jax.random.key(0)
    subsets, task = ssl_seq.draw_subsets(np.asarray(problem.labels), 5, _RUNS), f"`{name}`, per run"
    with _compilations() as names:
        row = timed(task, "ssl_seq", lambda: ssl_seq.sweep(methods, problem, subsets, key), 1 / _RUNS)
    yield row._replace(note=f"compilations of stages: {names.count('jit(_train)')}")
    labels = np.where(np.isin(np.arange(problem.pool.count), subsets[0]), problem.labels, -1)
    pool, test, model = ssl_seq.unpack(problem.pool), ssl_seq.unpack(problem.test), SequenceClassifier(name)
    yield timed(task, "single fit and predict", lambda: model.fit(pool, labels).predict(test))


def _changing_sizes(name: str, problem: Classification) -> Row:
    model = SequenceClassifier(name).fit(ssl_seq.unpack(problem.pool), np.asarray(problem.labels))
    random, channels = np.random.default_rng(0), problem.pool.frames.shape[1]

    def predict() -> np.ndarray:
        lengths = random.integers(1, random.integers(10, 100), random.integers(1, 100))
        return model.predict([random.normal(size=(length, channels)) for length in lengths])

    with _compilations() as names:
        for _ in range(_CALLS):
            predict()
    row = timed(f"`{name}`, `predict` on new sizes", "ssl_seq", predict)
    return row._replace(cold_seconds=np.nan, note=f"{len(names)} compilations in {_CALLS} calls")


def benchmark() -> Iterator[Row]:
    problem, _, states = encode(load_dataset("japanese_vowels"))
    for name in "hmm", "iha", "auto":
        yield from _per_run(name, problem, states)
    yield from (_changing_sizes(name, problem) for name in ("hmm", "auto"))
