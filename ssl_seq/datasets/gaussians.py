"""The toy problem of Soullard et al. 2013, Section 5: two elongated Gaussians, as sequences of one frame."""

import numpy as np

from ssl_seq.datasets.dataset import Dataset, split
from ssl_seq.io.corpus import make_corpus

MEANS = np.array([[4.5, 2.0], [4.5, 4.5]])
DEVIATIONS = np.array([1.75, 0.8])


def toy(per_class: int = 200, seed: int = 0) -> Dataset:
    """Draws `per_class` training points and as many test points for each of the classes "0" and "1"."""
    if per_class < 1:
        raise ValueError(f"per_class must be at least 1, not {per_class}")
    classes = np.tile(np.repeat([0, 1], per_class), 2)
    points = np.random.RandomState(seed).normal(MEANS[classes], DEVIATIONS)
    corpus = make_corpus(points, np.ones_like(classes), classes.tolist(), channels=("x", "y"))
    return split("toy", corpus, np.arange(len(classes)) >= 2 * per_class, states=1)
