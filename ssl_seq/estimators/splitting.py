"""Cross-validation when only some rows have labels."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator, GroupKFold
from sklearn.utils import check_random_state

from ssl_seq.core.labels import Marks
from ssl_seq.predictor.targets import possible_classes, read_labels
from ssl_seq.training.folds import deal_rows

_TAGGED = "tagged"


class LabeledKFold(BaseCrossValidator):
    """Folds that test on labeled rows only. Every training fold has all the unlabeled rows.

    Pass it as `cv` to scikit-learn. The classes are spread evenly over the folds; a class's only label is never
    tested, nor is a set of possible classes. With `groups`, a group's labeled rows are tested together. For a tagger,
    a labeled row is a sentence with any tag.

    Args:
      n_splits: how many folds.
      random_state: the seed that deals the rows.
      missing_labels, class_labels: as for the estimator.
    """

    __metadata_request__split = {"groups": True}

    def __init__(
        self, n_splits: int = 5, random_state: Any = 0, missing_labels: Any = (), class_labels: Any = ()
    ) -> None:
        self.n_splits = n_splits
        self.random_state = random_state
        self.missing_labels = missing_labels
        self.class_labels = class_labels

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits

    def _iter_test_indices(self, X: Any = None, y: Any = None, groups: Any = None) -> Iterator[np.ndarray]:
        classes = self._class_numbers(y)
        sizes = np.bincount(classes + 1)[classes + 1]
        rows = check_random_state(self.random_state).permutation(np.flatnonzero((classes >= 0) & (sizes > 1)))
        if not 2 <= self.n_splits <= len(rows):
            raise ValueError(
                f"n_splits must be from 2 to {len(rows)}, the number of labels that are not their class's only one."
            )
        if groups is None:
            yield from deal_rows(classes, rows, self.n_splits)
        else:
            yield from (rows[test] for _, test in GroupKFold(self.n_splits).split(rows, None, np.asarray(groups)[rows]))

    def _class_numbers(self, y: Any) -> np.ndarray:
        """[N] -1 for a row that cannot be tested."""
        if y is None:
            raise ValueError("LabeledKFold needs the labels y.")
        marks = Marks(self.missing_labels, self.class_labels)
        y = np.asarray(y).ravel() if getattr(y, "shape", ())[1:] == (1,) else y
        rows = [_as_one_label(row, marks) for row in y]
        labels = read_labels(rows, len(rows), marks)
        classes = [label for label in dict.fromkeys(labels) if len(possible_classes(label)) == 1]
        numbers = {label: number for number, label in enumerate(classes)}
        return np.array([numbers.get(label, -1) for label in labels])


def _as_one_label(row: Any, marks: Marks) -> Any:
    """A sentence's list of tags counts as one class, or as unlabeled if none is known."""
    if not (isinstance(row, list) or getattr(row, "ndim", 0) == 1):
        return row
    return None if all(map(marks.is_unlabeled, row)) else _TAGGED
