"""How well the confidence in predicted classes was judged."""

import numpy as np


def calibration_error(confidence: np.ndarray, is_right: np.ndarray, bins: int = 10) -> float:
    """The expected gap between confidence and accuracy, over equally wide bins of confidence (Naeini et al. 2015)."""
    place = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(place, confidence - is_right)).sum() / len(confidence))
