"""The classifier's strongest peer: aeon's MiniRocket, with self-training."""

import numpy as np
from sklearn.linear_model import RidgeClassifierCV
from sklearn.preprocessing import StandardScaler

import ssl_seq


class Rocket:
    """In each of five rounds, a further sixth of every predicted class joins the ridge classifier's labels."""

    def __init__(self, rounds: int = 5) -> None:
        self.rounds = rounds

    def _resampled(self, sequences: list[np.ndarray]) -> np.ndarray:
        def stretch(x: np.ndarray) -> list[np.ndarray]:
            return [np.interp(np.linspace(0, len(x) - 1, self.length), np.arange(len(x)), c) for c in x.T]

        return np.array([stretch((x - self.center) * self.scale) for x in sequences], np.float32)

    def fit(self, sequences: list[np.ndarray], labels: np.ndarray) -> "Rocket":
        from aeon.transformations.collection.convolution_based import MiniRocket

        self.length = max(16, int(np.median([len(x) for x in sequences])))
        self.center, self.scale, *_ = ssl_seq.fit_standardizer(np.concatenate(sequences))
        self.rocket, self.scaler = MiniRocket(random_state=0, n_jobs=-1), StandardScaler()
        features = self.scaler.fit_transform(self.rocket.fit_transform(self._resampled(sequences)))
        known = used = labels >= 0
        rounds = 0 if known.all() else self.rounds
        for share in np.arange(1, rounds + 2) / (rounds + 1):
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
