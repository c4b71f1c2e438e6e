"""Random labeled subsets."""

from collections.abc import Sequence

import numpy as np


def draw_subsets(
    labels: np.ndarray, per_class: int | None, runs: int, seed: int = 0, names: Sequence[object] | None = None
) -> np.ndarray:
    """[runs, C * per_class] rows of the pool, `per_class` from each class; None takes every labeled row.

    A run's subset depends on the seed and its own number alone, and grows with `per_class` by
    adding rows.

    Args:
      labels: [N] classes from 0, or -1 for a row that has no label to reveal.
      names: the classes' names, for errors.
    """
    labels = np.asarray(labels)
    if runs < 1 or (per_class is not None and per_class < 1):
        raise ValueError(f"There must be at least one run and one label per class, not {runs} and {per_class}.")
    members = [np.flatnonzero(labels == c) for c in range(labels.max() + 1)]
    for c, rows in enumerate(members):
        if len(rows) < (per_class or 1):
            name = c if names is None else names[c]
            raise ValueError(f"Asked for {per_class} labels per class, but class {name!r} has only {len(rows)}.")
    if per_class is None:
        return np.tile(np.flatnonzero(labels >= 0), (runs, 1))
    randoms = (np.random.RandomState([seed, run]) for run in range(runs))
    return np.array([np.concatenate([random.permutation(rows)[:per_class] for rows in members]) for random in randoms])
