"""The time between frames: measured from a clock, kept by a model, and restored by resampling."""

import dataclasses
import re
from typing import NamedTuple

import numpy as np

from ssl_seq.io.corpus import Corpus
from ssl_seq.io.limits import check_size

_SECONDS = {
    "ms|msecs?|millis|milliseconds?": 1e-3,
    "us|[µμ]s|usecs?|micros|microseconds?": 1e-6,
    "ns|nanos|nanoseconds?": 1e-9,
    "s|secs?|seconds?": 1.0,
    "min|mins|minutes?": 60.0,
    "h|hours?": 3600.0,
}
UNITS = "|".join(_SECONDS)
_FEWEST_FRAMES = 5  # With fewer, one gap would pass for another rate.
_SAME_STEP = 1.15  # Steps within this factor are one rate, on a clock that wavers.
_SURELY_A_RATE = 4.5  # Past this factor, the difference could as well be one of units.


class Timing(NamedTuple):
    """Of a model's training data: the `step` between frames, if its clock was even, and the median `length`."""

    step: float | None
    length: float


def seconds_per_unit(name: str) -> float:
    """From a column's name, such as `time_ms` or `Time (s)`; 1 where it has no unit."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())[-1:]
    return next((size for unit, size in _SECONDS.items() if words and re.fullmatch(unit, words[0])), 1.0)


def even_steps(times: np.ndarray, lengths: np.ndarray, leeway: float = 1.6, share: float = 0.75) -> np.ndarray:
    """[N] each sequence's usual step between its `times` [F]; NaN where its clock is not even.

    A clock is even if a `share` of its steps lie within the factor `leeway` of their geometric mean.
    """
    steps = np.diff(times, prepend=times[:1])
    steps = steps / np.timedelta64(1, "s") if steps.dtype.kind == "m" else steps.astype(np.float64)
    starts = np.cumsum(lengths) - lengths
    steps[starts] = 0
    is_forward = steps > 0
    logs = np.log(steps, where=is_forward, out=np.zeros_like(steps))
    typical = np.add.reduceat(logs, starts) / np.maximum(np.add.reduceat(is_forward, starts), 1)
    is_usual = is_forward & (np.abs(logs - np.repeat(typical, lengths)) < np.log(leeway))
    counts = np.add.reduceat(is_usual, starts)
    means = np.add.reduceat(np.where(is_usual, steps, 0), starts) / np.maximum(counts, 1)
    return np.where(counts >= np.maximum(share * (lengths - 1), 1), means, np.nan)


def fit_timing(corpus: Corpus) -> Timing:
    """The median step, if most frames that have times are evenly spaced, and the median length at that step."""
    lengths = corpus.lengths - corpus.padding
    is_even = corpus.steps > 0
    if 2 * lengths[is_even].sum() <= lengths[corpus.steps != 0].sum():
        return Timing(None, float(np.median(lengths)))
    step = float(np.quantile(corpus.steps[is_even], 0.5, method="lower"))
    return Timing(step, float(np.median(lengths[_is_near(corpus.steps / step)])))


def _is_near(ratios: np.ndarray) -> np.ndarray:
    return (ratios < _SAME_STEP) & (ratios > 1 / _SAME_STEP)


def _stretches(corpus: Corpus, timing: Timing) -> np.ndarray:
    """[N] how many of the model's steps lie in one step of each sequence."""
    if timing.step is None:
        return np.ones(len(corpus))
    ratios = np.where((corpus.steps > 0) & (corpus.lengths >= _FEWEST_FRAMES), corpus.steps / timing.step, 1)
    unit = 1000.0 ** np.round(np.log10(ratios) / 3)  # One rate, in seconds and in milliseconds.
    ratios = np.where(_is_near(ratios / unit), 1, ratios)
    misfit = np.log((corpus.lengths - corpus.padding) / timing.length)
    is_doubtful = (np.abs(np.log(ratios)) > np.log(_SURELY_A_RATE)) & (np.abs(misfit + np.log(ratios)) > np.abs(misfit))
    if is_doubtful.any():
        row = is_doubtful.argmax()
        raise ValueError(
            f"the times of sequence {corpus.ids[row]} step by {corpus.steps[row]:.4g}, but those of the training data "
            f"by {timing.step:.4g}; give both in one unit, or pass --time_step {timing.step:.4g} if the rate is equal"
        )
    return ratios


def retimed(corpus: Corpus, timing: Timing) -> Corpus:
    """The corpus without its padding, and interpolated to the model's step where its own is clearly another."""
    stretches = _stretches(corpus, timing)
    if (stretches == 1).all() and not corpus.padding.any():
        return corpus
    last = corpus.lengths - corpus.padding - 1
    lengths = np.round(last * stretches).astype(np.int64) + 1
    check_size(lengths.sum(), corpus.frames.shape[1])
    owners = np.repeat(np.arange(len(corpus)), lengths)
    times = np.arange(len(owners)) - (np.cumsum(lengths) - lengths)[owners]
    places = np.minimum(times / stretches[owners], last[owners])
    before = corpus.frames[corpus.starts[owners] + np.floor(places).astype(np.int64)]
    after = corpus.frames[corpus.starts[owners] + np.ceil(places).astype(np.int64)]
    frames = before + (places % 1)[:, None].astype(before.dtype) * (after - before)
    steps = corpus.steps / stretches
    return dataclasses.replace(corpus, frames=frames, lengths=lengths, steps=steps, padding=0 * lengths, whole=None)
