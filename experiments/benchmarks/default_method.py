"""`auto` beside MiniRocket with self-training, with 5 labels in each class of at most 150 sequences."""

import functools
import importlib.util
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import RidgeClassifierCV
from sklearn.preprocessing import StandardScaler

import ssl_seq
from experiments.benchmarks.timing import Row, timed
from ssl_seq.datasets import load_dataset
from ssl_seq.datasets.problems import cut
from ssl_seq.estimators import SequenceClassifier


class SelfTrainedRocket:
    """Five rounds, in each of which a further sixth of every predicted class joins the ridge classifier's labels."""

    def _resampled(self, sequences: list[np.ndarray]) -> np.ndarray:
        def stretch(x: np.ndarray) -> list[np.ndarray]:
            return [np.interp(np.linspace(0, len(x) - 1, self.length), np.arange(len(x)), c) for c in x.T]

        return np.array([stretch((x - self.center) * self.scale) for x in sequences], np.float32)

    def fit(self, sequences: list[np.ndarray], labels: np.ndarray) -> "SelfTrainedRocket":
        from aeon.transformations.collection.convolution_based import MiniRocket

        self.length = max(16, int(np.median([len(x) for x in sequences])))
        self.center, self.scale, *_ = ssl_seq.fit_standardizer(np.concatenate(sequences))
        self.rocket, self.scaler = MiniRocket(random_state=0, n_jobs=-1), StandardScaler()
        features = self.scaler.fit_transform(self.rocket.fit_transform(self._resampled(sequences)))
        known = used = labels >= 0
        for share in np.arange(1, 7) / 6:
            self.ridge = RidgeClassifierCV(alphas=np.logspace(-2, 5, 8)).fit(features[used], labels[used])
            if share < 1:
                scores = self.ridge.decision_function(features)
                scores = np.c_[-scores, scores] if scores.ndim == 1 else scores
                labels, lead = np.where(known, labels, scores.argmax(1)), np.diff(np.sort(scores))[:, -1]
                used = known.copy()
                for rows in (np.flatnonzero((labels == c) & ~known) for c in np.unique(labels)):
                    used[rows[np.argsort(-lead[rows])[: int(share * len(rows))]]] = True
        return self

    def predict(self, sequences: list[np.ndarray]) -> np.ndarray:
        return self.ridge.predict(self.scaler.transform(self.rocket.transform(self._resampled(sequences))))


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
        tools["MiniRocket"] = SelfTrainedRocket()
    for tool, model in tools.items():
        yield timed(f"{name}: fit", tool, functools.partial(model.fit, pool, labels))
        row = timed(f"{name}: predict", tool, functools.partial(model.predict, test))
        yield row._replace(note=f"error {np.mean(classes[model.predict(test)] != data.test.labels):.1%}")
