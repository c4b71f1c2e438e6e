"""A labeled corpus split for an experiment."""

import dataclasses

import numpy as np

from ssl_seq.io.corpus import Corpus

States = int | dict[str, int] | None


@dataclasses.dataclass(frozen=True)
class Dataset:
    """Training and test sequences.

    Attributes:
      states: the chain length that suits the data, for all classes or by label; None where nothing is known.
    """

    name: str
    train: Corpus
    test: Corpus
    states: States = None


def split(name: str, corpus: Corpus, is_test: np.ndarray, states: States = None) -> Dataset:
    """The data set whose test sequences are those marked in `is_test` [N]."""
    if is_test.all() or not is_test.any():
        raise ValueError(f"there are too few sequences: none is left for {'training' if is_test.any() else 'testing'}")
    return Dataset(name, corpus.take(~is_test), corpus.take(is_test), states)


def fixed_test_mask(labels: np.ndarray, test_share: float = 0.2) -> np.ndarray:
    """Marks a random share of each class, the same every time. A class of two or more is on both sides."""
    random = np.random.RandomState(0)  # Unlike Generator's, its stream is frozen across numpy versions.
    is_test = np.zeros(len(labels), bool)
    for label in sorted(set(labels) - {None}):
        rows = random.permutation(np.flatnonzero(labels == label))
        is_test[rows[: min(max(round(test_share * len(rows)), 1), len(rows) - 1)]] = True
    return is_test
