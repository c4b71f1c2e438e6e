"""Finds chart patterns by rules on the extrema of smoothed prices, after Lo, Mamaysky and Wang (2000).

Their tolerances are shares of the price and their bandwidth is cross-validated in each window. Here tolerances are
shares of the pattern's own height, at a few fixed bandwidths, so that calm and wild markets are treated alike.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ssl_seq.datasets.charts import PATTERNS, Pattern

BANDWIDTHS = (1.0, 2.0, 4.0)
TOLERANCE = 0.2


class Occurrence(NamedTuple):
    """A pattern that runs over `prices[first : last + 1]`."""

    first: int
    last: int
    pattern: Pattern


def find_patterns(
    prices: np.ndarray, bandwidths: Sequence[float] = BANDWIDTHS, tolerance: float = TOLERANCE
) -> list[Occurrence]:
    """The patterns in a series, in time order. No two share more than an end point.

    Args:
      prices: [T] positive prices at even steps.
      bandwidths: deviations, in steps, of the Gaussian kernels that smooth the log prices.
      tolerance: how far apart two level points may be, as a share of the pattern's height.
    """
    if not len(bandwidths) or not all(0 < bandwidth < np.inf for bandwidth in bandwidths):
        raise ValueError(f"the bandwidths must be positive, not {list(bandwidths)}")
    if not 0 < tolerance < 0.5:
        raise ValueError(f"the tolerance must be between 0 and 0.5, not {tolerance}")
    heights = np.log(prices)
    candidates = [found for bandwidth in bandwidths for found in _matches(heights, bandwidth, tolerance)]
    taken, kept = np.zeros(len(prices), bool), []
    # Six-stroke patterns choose first, since a triple top contains double tops; then the shortest.
    for found in sorted(candidates, key=lambda found: (-found.pattern.states, found.last - found.first)):
        if not taken[found.first : found.last].any():
            taken[found.first : found.last] = True
            kept.append(found)
    return sorted(kept)


def turning_points(heights: np.ndarray, bandwidth: float) -> np.ndarray:
    """Alternating peaks and troughs of the smoothed series, each moved to the series' own extreme nearby."""
    steps = np.diff(_smooth(heights, bandwidth))
    moving = np.flatnonzero(np.abs(steps) > 1e-12)
    rising = steps[moving] > 0
    turns = np.flatnonzero(rising[1:] != rising[:-1])
    centres = moving[turns + 1]
    bounds = np.concatenate([[0], (centres[1:] + centres[:-1] + 1) // 2, [len(heights)]])[: len(centres) + 1]
    stretches = zip(bounds[:-1], bounds[1:], np.where(rising[turns], 1, -1), strict=True)
    return np.array([start + np.argmax(sign * heights[start:stop]) for start, stop, sign in stretches], int)


def _smooth(heights: np.ndarray, bandwidth: float) -> np.ndarray:
    reach = min(int(np.ceil(4 * bandwidth)), len(heights))
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / bandwidth) ** 2)
    return np.convolve(np.pad(heights, reach, mode="edge"), kernel / kernel.sum(), mode="valid")


def _matches(heights: np.ndarray, bandwidth: float, tolerance: float) -> Iterator[Occurrence]:
    turns = turning_points(heights, bandwidth)
    for pattern in PATTERNS:
        if len(turns) <= pattern.states:
            continue
        windows = np.lib.stride_tricks.sliding_window_view(turns, pattern.states + 1)
        points = -heights[windows].T if pattern.is_reverse else heights[windows].T
        points = points / np.maximum(np.ptp(points, axis=0), 1e-12)
        tops, troughs = points[1::2], points[::2]
        has_clear_tops = tops.min(0) - troughs.max(0) > tolerance / 2
        for window in windows[has_clear_tops & _RULES[pattern.shape](tops, troughs, tolerance)]:
            yield Occurrence(int(window[0]), int(window[-1]), pattern)


# Each rule takes `tops` [2 or 3, windows] and the `troughs` [3 or 4, windows] around them, in units of the height.


def _has_neckline(troughs: np.ndarray, tolerance: float) -> np.ndarray:
    """The inner troughs are level, and the pattern starts and ends below them."""
    inner = troughs[1:-1]
    return (np.ptp(inner, axis=0) < tolerance) & (np.maximum(troughs[0], troughs[-1]) < inner.min(0))


def _is_head_and_shoulders(tops: np.ndarray, troughs: np.ndarray, tolerance: float) -> np.ndarray:
    left, head, right = tops
    has_head = head - np.maximum(left, right) > tolerance
    return has_head & (np.abs(left - right) < tolerance) & _has_neckline(troughs, tolerance)


def _is_double_top(tops: np.ndarray, troughs: np.ndarray, tolerance: float) -> np.ndarray:
    has_valley = tops.min(0) - troughs[1] > 1.5 * tolerance
    return has_valley & (np.ptp(tops, axis=0) < tolerance / 2) & _has_neckline(troughs, tolerance)


def _is_triple_top(tops: np.ndarray, troughs: np.ndarray, tolerance: float) -> np.ndarray:
    has_valleys = tops.min(0) - troughs.max(0) > tolerance
    return has_valleys & (np.ptp(tops, axis=0) < tolerance) & _has_neckline(troughs, tolerance)


def _is_ascending_triangle(tops: np.ndarray, troughs: np.ndarray, tolerance: float) -> np.ndarray:
    is_rising = (np.diff(troughs, axis=0) > 0).all(0) & (troughs[-1] - troughs[1] > tolerance / 2)
    return is_rising & (np.ptp(tops, axis=0) < tolerance)


_RULES: dict[str, Callable[[np.ndarray, np.ndarray, float], np.ndarray]] = {
    "head_and_shoulders": _is_head_and_shoulders,
    "double_top": _is_double_top,
    "triple_top": _is_triple_top,
    "ascending_triangle": _is_ascending_triangle,
}
