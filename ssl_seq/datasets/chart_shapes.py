"""The chart patterns of Soullard et al. 2013, Section 6.1.1, and the frames that describe a stretch of prices."""

from typing import NamedTuple

import numpy as np

CHANNELS = ("slope", "height")

# The heights of each ideal shape's turning points, from the trough where it starts to the one where it ends.
IDEAL_SHAPES = {
    "head_and_shoulders": (0.0, 0.75, 0.35, 1.0, 0.35, 0.75, 0.0),
    "double_top": (0.0, 1.0, 0.55, 1.0, 0.0),
    "triple_top": (0.0, 1.0, 0.45, 1.0, 0.45, 1.0, 0.0),
    "ascending_triangle": (0.0, 1.0, 0.25, 1.0, 0.35, 1.0, 0.45),
}


class Pattern(NamedTuple):
    """One of the `IDEAL_SHAPES`, upright or upside down."""

    shape: str
    is_reverse: bool

    @property
    def label(self) -> str:
        return f"reverse_{self.shape}" if self.is_reverse else self.shape

    @property
    def states(self) -> int:
        """One state for each rise or fall."""
        return len(IDEAL_SHAPES[self.shape]) - 1


# CP4 is the first four, and CP8 all of them.
PATTERNS = tuple(Pattern(shape, is_reverse) for shape in IDEAL_SHAPES for is_reverse in (False, True))


def chart_frames(prices: np.ndarray) -> np.ndarray:
    """[T, 2] slope per day and height of two or more `prices` [T], scaled so that the lowest is 0 and the highest 1."""
    height = (prices - prices.min()) / (np.ptp(prices) or 1.0)
    return np.stack([np.gradient(height), height], axis=1)
