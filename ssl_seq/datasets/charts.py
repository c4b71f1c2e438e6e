"""Generated chart patterns: stand-ins for CP4 and CP8 (Soullard et al. 2013, Section 6.1.1), which are unpublished."""

from typing import NamedTuple

import numpy as np

from ssl_seq.datasets.dataset import Dataset, split
from ssl_seq.io.corpus import make_corpus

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


# This and the ideal shapes are set from the supervised HMM's accuracy alone; see docs/datasets.md.
NOISE = 0.1

_DAYS = (25, 60)
_SHORTEST_STROKE = 2
_STROKE_EVENNESS = 4.0
_WANDER_MEMORY = 0.7


def chart_patterns(
    classes: int = 8, train_per_class: int = 70, test_per_class: int = 20, noise: float = NOISE, seed: int = 0
) -> Dataset:
    """The first `classes` of the eight patterns; a class has the same sequences whatever `classes` is."""
    if not 2 <= classes <= len(PATTERNS):
        raise ValueError(f"classes must be from 2 to {len(PATTERNS)}, not {classes}")
    random = np.random.RandomState(seed)  # Unlike Generator's, its stream is frozen across numpy versions.
    per_class = train_per_class + test_per_class
    patterns = [pattern for pattern in PATTERNS[:classes] for _ in range(per_class)]
    sequences = [chart_frames(draw_prices(pattern, noise, random)) for pattern in patterns]
    labels = [pattern.label for pattern in patterns]
    corpus = make_corpus(np.concatenate(sequences), [len(frames) for frames in sequences], labels, channels=CHANNELS)
    is_test = np.arange(len(corpus)) % per_class >= train_per_class
    return split(f"cp{classes}", corpus, is_test, {pattern.label: pattern.states for pattern in patterns})


def draw_prices(pattern: Pattern, noise: float, random: np.random.RandomState) -> np.ndarray:
    """One occurrence, about 1 high: the ideal shape with uneven strokes and shifted turning points, plus wandering.

    `noise` is the deviation of the shifts, and twice that of the wandering. The length says nothing of the class.
    """
    spare_days = random.randint(_DAYS[0], _DAYS[1] + 1) - 1 - _SHORTEST_STROKE * pattern.states
    shares = random.dirichlet(np.full(pattern.states, _STROKE_EVENNESS))
    turning_days = np.cumsum([0, *(_SHORTEST_STROKE + random.multinomial(spare_days, shares))])
    heights = random.normal(IDEAL_SHAPES[pattern.shape], noise)
    prices = np.interp(np.arange(turning_days[-1] + 1), turning_days, heights)
    prices += noise / 2 * _wandering(len(prices), random)
    return -prices if pattern.is_reverse else prices


def _wandering(days: int, random: np.random.RandomState) -> np.ndarray:
    """A first-order autoregression of unit variance."""
    shocks = random.normal(size=days)
    shocks[1:] *= np.sqrt(1 - _WANDER_MEMORY**2)
    return np.convolve(shocks, _WANDER_MEMORY ** np.arange(days))[:days]
