"""Large pools: `auto` on ten times the sequences, and `iha` on a million that stay on disk."""

import sys
import tempfile
from collections.abc import Iterator

import numpy as np

from experiments import sampled
from experiments.benchmarks.timing import Row, timed_process
from ssl_seq.estimators import SequenceClassifier

_CLASSES, _CHANNELS, _LABELED, _DRAWN = 5, 3, 25, 50_000
_AUTO_CHANNELS = 9


def _fit(method: str, path: str, count: str) -> None:
    pool, labels = np.load(path, "r")[: int(count)], np.arange(_LABELED) % _CLASSES
    if method == "auto":
        SequenceClassifier().fit(pool, np.pad(labels, (0, len(pool) - _LABELED), constant_values=-1))
    else:
        SequenceClassifier(method).fit(pool[:_LABELED], labels, unlabeled=pool[_LABELED:])


def benchmark() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for method, count in ("auto", 5_000), ("auto", _DRAWN), ("iha", 20 * _DRAWN):
            source = sampled.source(_CLASSES, channels=_AUTO_CHANNELS if method == "auto" else _CHANNELS)
            sequences, _ = sampled.draw(source, _DRAWN)
            np.save(path := f"{folder}/pool.npy", np.tile(sequences, (-(-count // _DRAWN), 1, 1)))
            task = f"`{method}` on {count:,} sequences"
            yield timed_process(task, ["-m", __name__, method, path, str(count)], again=int(method == "auto"))


if __name__ == "__main__":
    _fit(*sys.argv[1:])
