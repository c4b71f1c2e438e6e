"""How well classes were predicted, and how well the confidence in them was judged."""

from collections.abc import Sequence
from typing import Any

import numpy as np


def confusion(truth: Sequence[Any], predicted: Sequence[Any]) -> tuple[list[Any], np.ndarray]:
    """The classes of either list, and [true, predicted] counts."""
    classes = sorted({*truth, *predicted}, key=str)
    codes, counts = {label: code for code, label in enumerate(classes)}, np.zeros((len(classes),) * 2, int)
    np.add.at(counts, ([codes[x] for x in truth], [codes[x] for x in predicted]), 1)
    return classes, counts


def calibration_error(confidence: np.ndarray, is_right: np.ndarray, bins: int = 10) -> float:
    """The expected gap between confidence and accuracy, over equally wide bins of confidence (Naeini et al. 2015)."""
    place = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(place, confidence - is_right)).sum() / len(confidence))
