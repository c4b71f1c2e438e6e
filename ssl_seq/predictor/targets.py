"""Reads a user's labels: a class, a set of possible classes, or none, for each sequence."""

import numbers
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ssl_seq.io.limits import check_model_size


class Targets(NamedTuple):
    classes: np.ndarray  # [C] sorted
    labels: np.ndarray  # [N] index into `classes`, or -1 where the class is not known
    allowed: np.ndarray  # [N, C]


def is_unlabeled(label: Any) -> bool:
    """None, the number -1, or a missing value such as NaN or pandas' NA."""
    if isinstance(label, numbers.Real):
        return bool(label == -1 or label != label)
    return label is None or type(label).__name__ in ("NAType", "NaTType")


def label_list(y: Any, count: int) -> list[Any]:
    """One plain Python label for each of `count` sequences."""
    if not isinstance(y, Iterable) or isinstance(y, str | Mapping):
        raise ValueError(f"Expected one label for each sequence, with None for an unlabeled one, not {y!r:.40}.")
    y = np.asarray(y).ravel() if getattr(y, "shape", ())[1:] == (1,) else y
    labels = [x.item() if isinstance(x, np.generic) else x for x in (y.tolist() if hasattr(y, "tolist") else y)]
    if len(labels) != count:
        raise ValueError(f"There are {count} sequences but {len(labels)} labels.")
    return labels


def _possible(label: Any, row: int) -> frozenset:
    if isinstance(label, list | np.ndarray | dict):
        raise ValueError(f"Sequence {row} has the label {label!r:.40}. Give one class, or a set of possible classes.")
    return frozenset(x for x in (label if isinstance(label, set | frozenset) else [label]) if not is_unlabeled(x))


def class_array(classes: list[Any]) -> np.ndarray:
    """Of numbers or of text if the classes are all one or the other; else of the objects as they are."""
    if all(isinstance(c, str) for c in classes) or all(isinstance(c, numbers.Real) for c in classes):
        return np.array(classes)
    return np.fromiter(classes, object)


def encode_targets(y: Any, count: int) -> Targets:
    labels = label_list(y, count)
    possible = [_possible(label, row) for row, label in enumerate(labels)]
    classes = sorted(frozenset().union(*possible), key=lambda c: (0, c) if isinstance(c, numbers.Real) else (1, str(c)))
    if not classes:
        raise ValueError("There are no labels: at least two classes need a labeled sequence each.")
    if len(classes) == 1:
        hint = " The number -1 means unlabeled; to use it as a class, pass the labels as text, y.astype(str)."
        has_minus_one = any(isinstance(label, numbers.Real) and label == -1 for label in labels)
        raise ValueError(f"Only one class, {classes[0]!r}, has labels; at least two must.{hint * has_minus_one}")
    check_model_size(len(classes))
    codes = {label: code for code, label in enumerate(classes)}
    allowed = np.ones((count, len(classes)), bool)
    for row, options in enumerate(possible):
        if options:
            allowed[row] = False
            allowed[row, [codes[label] for label in options]] = True
    known = np.where(allowed.sum(1) == 1, allowed.argmax(1), -1)
    if missing := sorted(set(range(len(classes))) - set(known.tolist())):
        raise ValueError(f"The class {classes[missing[0]]!r} needs one sequence that is labeled with it alone.")
    return Targets(class_array(classes), known, allowed)
