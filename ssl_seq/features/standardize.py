"""Standardises channels on the host, in float64, so that their offsets and units do not matter."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int, Real

# The bulk ends here. In spans of a channel's central 99%: 20 standard deviations, for a Gaussian.
_FENCE = 4.0
_SAMPLE = 100_000
_MANY = 0.05  # What this share of the sequences hold is signal, however few frames it fills.
_TAIL_ROOM = 2.0  # How far past the bulk's bound such signal may lie, in multiples of that bound.
_STAND_INS = 100  # Where the lengths are not given, the frames are cut into so many sequences.


class Standardizer(NamedTuple):
    """Maps a channel to z = (x - center) * scale, and gives z a gentler slope past the bulk's bounds.

    Attributes:
      center, scale: the median, and the reciprocal of the bulk's deviation.
      low, high: the bulk's bounds, as values of z.
      low_slope, high_slope: the slopes past them. They are 0, which clips, unless many sequences go
        there.
    """

    center: Float[np.ndarray, " D"]
    scale: Float[np.ndarray, " D"]
    low: Float[np.ndarray, " D"]
    high: Float[np.ndarray, " D"]
    low_slope: Float[np.ndarray, " D"]
    high_slope: Float[np.ndarray, " D"]

    def __call__(
        self, frames: Real[np.ndarray, "F D"], dtype: type | np.dtype = np.float32
    ) -> Float[np.ndarray, "F D"]:
        """The standardised `frames`. NaN becomes the median."""
        result = np.empty(frames.shape, dtype)
        # Whole blocks as flat rows: numpy is slow along a short last axis.
        block = max(1, 2**15 // frames.shape[1])
        tiled = np.tile(np.stack(self), min(block, len(frames)))
        has_tails = np.any([self.low_slope, self.high_slope])
        for start in range(0, len(frames), block):
            values = frames[start : start + block].reshape(-1)
            center, scale, low, high, low_slope, high_slope = tiled[:, : len(values)]
            values = values - center
            values *= scale
            tails = _tail(values, high, high_slope) - _tail(-values, -low, low_slope) if has_tails else None
            np.minimum(np.maximum(values, low, out=values), high, out=values)
            if tails is not None:
                values += tails
            values[np.isnan(values)] = 0
            result[start : start + block] = values.reshape(-1, frames.shape[1])
        return result


def _tail(values: np.ndarray, bound: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """What is kept of the excess over `bound` >= 0.

    New sequences may reach twice as far as training ones.
    """
    return np.clip(slope * (values - bound), 0, 2 * _TAIL_ROOM * bound)


def _central_range(values: np.ndarray) -> tuple[float, float, float]:
    """The median, and the ends of the central 99%, of a random sample: a strided one would alias with any period."""
    if len(values) > _SAMPLE:
        values = values[np.random.default_rng(0).integers(len(values), size=_SAMPLE)]
    values = np.sort(values)
    cut = -(-len(values) // 200) if len(values) > 10 else 0
    return values[len(values) // 2], values[cut], values[-1 - cut]


def _tail_slope(peaks: np.ndarray, bound: float) -> float:
    """The slope that fits into the tail's room what many of the sequences' `peaks` [N] reach past `bound` > 0."""
    excesses = np.sort(peaks[peaks > bound] - bound)
    if len(excesses) < max(2, _MANY * len(peaks)):
        return 0.0
    # One value, such as -9999 for a failed reading, loses nothing by clipping.
    if excesses[0] == excesses[-1]:
        return 0.0
    # The very highest may be wild all the same.
    reach = excesses[-1 - int(np.ceil(_MANY * len(excesses)))]
    return min(1.0, _TAIL_ROOM * bound / reach)


def _fit_channel(channel: np.ndarray, starts: np.ndarray) -> tuple[float, ...]:
    channel = channel.astype(np.float64)
    values = channel[~np.isnan(channel)]
    if len(values) == 0 or values.min() == values.max():
        return (0.0,) * len(Standardizer._fields)
    # Unlike the mean, the median leaves small sequences their digits.
    center, low, high = _central_range(values)
    if low == high:  # A channel that seldom moves: its rare values are the signal.
        _, low, high = _central_range(values[values != center])
        low, high = min(low, center), max(high, center)
    span = high - low
    values = values[(values >= low - _FENCE * span) & (values <= high + _FENCE * span)]
    # Squares of very large or small values would overflow or vanish.
    unit = np.abs(values - center).max()
    scale = 1 / (unit * ((values - center) / unit).std())
    low = (values.min() - span / 2 - center) * scale
    high = (values.max() + span / 2 - center) * scale
    troughs = (np.fmin.reduceat(channel, starts) - center) * scale
    peaks = (np.fmax.reduceat(channel, starts) - center) * scale
    return center, scale, low, high, _tail_slope(-troughs, -low), _tail_slope(peaks, high)


def fit_standardizer(frames: Real[np.ndarray, "F D"], lengths: Int[np.ndarray, " N"] | None = None) -> Standardizer:
    """Fits to `frames`, which are sequences of these `lengths` laid end to end.

    A constant channel becomes zero.

    Wild values that few sequences hold do not count, and will be clipped.
    """
    if lengths is None:
        starts = np.unique(np.arange(_STAND_INS) * len(frames) // _STAND_INS)
    else:
        starts = np.cumsum(lengths) - lengths
    return Standardizer(*np.array([_fit_channel(channel, starts) for channel in frames.T]).T)
