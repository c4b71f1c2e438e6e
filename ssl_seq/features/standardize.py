"""Standardises channels on the host, in float64, so that their offsets and units do not matter."""

from typing import NamedTuple

import numpy as np

_FENCE = 4.0  # Past this a value is wild. In spans of a channel's central 99%: 20 standard deviations, for a Gaussian.
_SAMPLE = 100_000


class Standardizer(NamedTuple):
    """Per channel [D]: the median, the reciprocal of the deviation, and the bounds to which results are clipped."""

    center: np.ndarray
    scale: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def __call__(self, frames: np.ndarray, dtype: type | np.dtype = np.float32) -> np.ndarray:
        """Standardised `frames` [F, D]. NaN becomes the median."""
        result = np.empty(frames.shape, dtype)
        block = max(1, 2**15 // frames.shape[1])  # Whole blocks as flat rows: numpy is slow along a short last axis.
        center, scale, low, high = (np.tile(x, min(block, len(frames))) for x in self)
        for start in range(0, len(frames), block):
            values = frames[start : start + block].reshape(-1)
            size = len(values)
            values = values - center[:size]
            values *= scale[:size]
            np.minimum(np.maximum(values, low[:size], out=values), high[:size], out=values)
            values[np.isnan(values)] = 0
            result[start : start + block] = values.reshape(-1, frames.shape[1])
        return result


def _fit_channel(values: np.ndarray) -> tuple[float, float, float, float]:
    values = values[~np.isnan(values)].astype(np.float64)
    if len(values) == 0 or values.min() == values.max():
        return 0.0, 0.0, 0.0, 0.0
    sample = np.sort(values[:: -(-len(values) // _SAMPLE)])
    cut = -(-len(sample) // 200) if len(sample) > 10 else 0
    low, high = sample[cut], sample[-1 - cut]
    if low == high:  # A channel that seldom moves: its rare values are the signal.
        low, high = values.min(), values.max()
    span = high - low
    values = values[(values >= low - _FENCE * span) & (values <= high + _FENCE * span)]
    low, high = values.min() - span / 2, values.max() + span / 2
    center = sample[len(sample) // 2]  # Unlike the mean, it leaves small sequences their digits beside large ones.
    unit = np.abs(values - center).max()  # Squares of very large or small values would overflow or vanish.
    scale = 1 / (unit * ((values - center) / unit).std())
    return center, scale, (low - center) * scale, (high - center) * scale


def fit_standardizer(frames: np.ndarray) -> Standardizer:
    """Fits to `frames` [F, D]. Wild values do not count and will be clipped; a constant channel becomes zero."""
    return Standardizer(*np.array([_fit_channel(channel) for channel in frames.T]).T)
