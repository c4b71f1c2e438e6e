"""Reads a user's labels: a class, a set of possible classes, or none, for each sequence."""

import functools
import numbers
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ssl_seq.core.labels import Marks
from ssl_seq.io.limits import check_model_size


class Targets(NamedTuple):
    classes: np.ndarray  # [C] sorted
    labels: np.ndarray  # [N] index into `classes`, or -1 where the class is not known
    allowed: np.ndarray  # [N, C]


def read_labels(y: Any, count: int, marks: Marks) -> np.ndarray:
    """[count] objects: a plain Python label, a frozenset of several, or None for an unlabeled sequence."""
    if not isinstance(y, Iterable) or isinstance(y, str | Mapping):
        raise ValueError(f"Expected one label for each sequence, with None for an unlabeled one, not {y!r:.40}.")
    y = np.asarray(y).ravel() if getattr(y, "shape", ())[1:] == (1,) else y
    labels = y.tolist() if hasattr(y, "tolist") else list(y)
    if len(labels) != count:
        raise ValueError(f"There are {count} sequences but {len(labels)} labels.")
    read = functools.lru_cache(None, typed=True)(functools.partial(_read_label, marks=marks))
    for row, label in enumerate(labels):
        try:
            labels[row] = read(frozenset(label) if isinstance(label, set) else label)
        except TypeError:  # It cannot be hashed.
            advice = "Give one class, or a set of possible classes."
            raise ValueError(f"Sequence {row} has the label {label!r:.40}. {advice}") from None
    return np.fromiter(labels, object, count)


def _read_label(label: Any, marks: Marks) -> Any:
    if isinstance(label, frozenset):
        possible = frozenset(_read_label(one, marks) for one in label) - {None}
        return possible if len(possible) > 1 else next(iter(possible), None)
    label = label.item() if isinstance(label, np.generic) else label
    return None if marks.is_unlabeled(label) else label


def possible_classes(label: Any) -> frozenset:
    """Those that a label from `read_labels` names."""
    return label if isinstance(label, frozenset) else frozenset([label]) - {None}


def class_array(classes: list[Any]) -> np.ndarray:
    """Of numbers or of text if the classes are all one or the other; else of the objects as they are."""
    if all(isinstance(c, str) for c in classes) or all(isinstance(c, numbers.Real) for c in classes):
        return np.array(classes)
    return np.fromiter(classes, object)


def encode_targets(labels: Sequence[Any] | np.ndarray) -> Targets:
    """Numbers the labels from `read_labels`."""
    distinct = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    possible = list(map(possible_classes, distinct))
    classes = sorted(frozenset().union(*possible), key=lambda c: (0, c) if isinstance(c, numbers.Real) else (1, str(c)))
    if not classes:
        raise ValueError(
            "There are no labels: at least two classes need a labeled sequence each. "
            "A table's are in the column `label`, or in the one that --label_column names."
        )
    if len(classes) == 1:
        hint = " The number -1 means unlabeled; to use it as a class, pass class_labels=[-1], or y.astype(str)."
        could_be_signs = isinstance(classes[0], numbers.Real) and not all(possible)
        raise ValueError(f"Only one class, {classes[0]!r}, has labels; at least two must.{hint * could_be_signs}")
    check_model_size(len(classes))
    codes = {label: code for code, label in enumerate(classes)}
    allowed = np.ones((len(distinct), len(classes)), bool)
    for row, options in enumerate(possible):
        if options:
            allowed[row] = False
            allowed[row, [codes[label] for label in options]] = True
    allowed = allowed[[distinct[label] for label in labels]]
    known = np.where(allowed.sum(1) == 1, allowed.argmax(1), -1)
    if missing := sorted(set(range(len(classes))) - set(known.tolist())):
        raise ValueError(f"The class {classes[missing[0]]!r} needs one sequence that is labeled with it alone.")
    return Targets(class_array(classes), known, allowed)
