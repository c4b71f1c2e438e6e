"""Every method's fit through each interface on a small input, and through the estimator on a large one."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np

import ssl_seq
from experiments.benchmarks.timing import Row, timed, timed_process
from experiments.benchmarks.workloads import Shape, draw_sentences, draw_sequences, save_sequences
from ssl_seq import tagging
from ssl_seq.estimators import SequenceClassifier, SequenceTagger
from ssl_seq.training.making import make_methods

_SMALL, _LARGE, _PER_CLASS = Shape(200, 25, 4, 4, 5), Shape(3000, 60, 8, 12, 8, uneven=True), 5
_SMALL_TEXT, _LARGE_TEXT = (200, 12, 40), (3000, 30, 500)  # Sentences, tags and tagged sentences.


def _few_labels(shape: Shape) -> tuple[Any, np.ndarray]:
    _, sequences, labels = draw_sequences(shape)
    return sequences, np.where(np.arange(len(labels)) < _PER_CLASS * shape.classes, labels, -1)


def _few_tags(count: int, tag_count: int, tagged: int) -> tuple[list, list]:
    sentences, tags = draw_sentences(count, tag_count)
    return sentences, tags[:tagged] + [None] * (count - tagged)


def _classifier_functions(name: str, sequences: Any, labels: np.ndarray) -> Callable[[], Any]:
    method, key = make_methods([name], {}, ssl_seq.METHODS, {"states": 8})[name], jax.random.key(0)
    batch, rows = ssl_seq.pack(sequences), np.flatnonzero(labels >= 0)

    def fit() -> Any:
        _, pool, shared = method.preparation(batch, key)
        return ssl_seq.fit(method, ssl_seq.make_task(pool, rows, labels[rows], labels.max() + 1, key, shared=shared))

    return fit


def _tagger_functions(name: str, sentences: list, known: list) -> Callable[[], Any]:
    method, text = tagging.make_tagger(name), tagging.as_text(sentences)
    tags = tagging.as_tags(known, text)

    def fit() -> Any:
        _, pool = tagging.fit_featurizer(text, method.needs)
        return tagging.fit(method, tagging.make_task(pool, text, tags, method.scheme(tags, text), jax.random.key(0)))

    return fit


def _save_sentences(path: Path, sentences: list, known: list) -> None:
    rows = (zip(words, tags or ["?"] * len(words), strict=True) for words, tags in zip(sentences, known, strict=True))
    path.write_text("\n".join("".join(f"{word} {tag}\n" for (word,), tag in row) for row in rows))


def _interfaces(task: str, functions: Callable, model: Any, small: tuple, large: tuple, train: Path) -> Iterator[Row]:
    jax.clear_caches()
    yield timed(task, "functions", functions(model.method, *small))
    jax.clear_caches()
    yield timed(task, "estimator", lambda: model.fit(*small))
    flags = ["--method", model.method, "--train", str(train), "--model", f"{train}.model"]
    yield timed_process(task, ["-m", "ssl_seq", "fit", *flags], "command")._replace(note="")
    yield timed(task, "estimator, large", lambda: model.fit(*large))
    yield timed(task, "its predict", lambda: model.predict(large[0]))


def benchmark(names: list[str]) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        small, large, path = _few_labels(_SMALL), _few_labels(_LARGE), Path(folder, "train.csv")
        save_sequences(str(path), small[0], np.where(small[1] >= 0, small[1].astype(str), ""))
        for name in (name for name in ssl_seq.METHODS if name in names or not names):
            yield from _interfaces(f"`{name}`", _classifier_functions, SequenceClassifier(name), small, large, path)
        few, many, path = _few_tags(*_SMALL_TEXT), _few_tags(*_LARGE_TEXT), Path(folder, "train.conll")
        _save_sentences(path, *few)
        for name in (name for name in tagging.TAGGERS if name in names or not names):
            yield from _interfaces(f"tagger `{name}`", _tagger_functions, SequenceTagger(name), few, many, path)
