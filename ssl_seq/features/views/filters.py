"""The view `filters`: what random dilated filters make of every frame, in any order.

The filters read the values, and apart from those their differences. Three kinds of vector sum up
the responses:

    shares: how often a response passes a threshold (MiniRocket; Dempster et al. 2021)
    winners: how often a filter has the highest or the lowest response of its group (Hydra; 2023)
    peaks: the highest and the lowest response (Rocket; 2020), which no short event escapes
"""

import functools
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from ssl_seq.core import matmul
from ssl_seq.features.sampling import Sampled
from ssl_seq.features.view import View, draw_sample, like_frames, pool_lengths
from ssl_seq.runtime.devices import on_cpu
from ssl_seq.runtime.programs import jit

_DILATIONS, _TAPS = 8, 9
_RIVALS, _GROUPS = 8, 8  # Their product is the number of filters at each dilation.
_THRESHOLDS = 4
_MOST_MIXED_CHANNELS = 9
_DONORS = 512  # Thresholds are responses at so many random frames.
_FLAT = 1e-4  # Less than this is rounding, as where a sequence is constant.
_CPU_STEP, _ACCELERATOR_STEP = 16, 32  # Frames that are read at once.


class _Tally(NamedTuple):
    """Axes: values or differences, dilation, sequence, filter."""

    passes: Float[Array, "thresholds 2 G N K"]
    wins: Float[Array, "2 G N K"]  # The sum of its responses where it was highest.
    losses: Float[Array, "2 G N K"]
    highest: Float[Array, "2 G N K"]
    lowest: Float[Array, "2 G N K"]


def _random_filters(random: np.random.Generator, channels: int) -> Float[np.ndarray, "2 G taps*D K"]:
    """Gaussian taps that sum to zero, on a random mixture of a few channels."""
    count = _RIVALS * _GROUPS
    taps = random.normal(size=(2, _DILATIONS, _TAPS, 1, count))
    taps -= taps.mean(2, keepdims=True)
    shape = 2, _DILATIONS, 1, channels, count
    most = min(channels, _MOST_MIXED_CHANNELS)
    mixed = np.floor((most + 1) ** random.random((2, _DILATIONS, 1, 1, count)))
    mixture = random.normal(size=shape) * (random.random(shape).argsort(3) < mixed)
    if channels == 1:
        mixture = np.ones(shape)
    return (taps * mixture).reshape(2, _DILATIONS, -1, count)


def _responses(
    params: dict, batch: Sampled, first: Int[Array, " N"], count: int
) -> tuple[Float[Array, "2 G S N K"], Bool[Array, "S N 1"]]:
    """At S = `count` times from each sequence's `first`, and which of those times it has.

    Values and differences are zero outside their sequence.
    """
    offsets = params["dilations"][:, None] * (np.arange(_TAPS) - _TAPS // 2)
    times = (np.arange(count + 1)[:, None] + first)[:, :, None] + offsets[:, None, None]
    is_inside = ((times >= 0) & (times < batch.lengths[:, None]))[..., None]
    frames = jnp.take(batch.frames, batch.starts[:, None] + times, axis=0, mode="clip")
    values = jnp.where(is_inside, frames, 0)
    differences = jnp.where(is_inside[:, 1:] & is_inside[:, :-1], jnp.diff(values, axis=1), 0)
    patches = jnp.stack([values[:, :-1], differences]).reshape(2, len(offsets), count * batch.count, -1)
    responses = matmul(patches, params["filters"]).reshape(2, len(offsets), count, batch.count, -1)
    return responses, (np.arange(count)[:, None] + first < batch.lengths)[..., None]


@jit
def _donated(params: dict, pool: Sampled, rows: Array, times: Array) -> Float[Array, "2 G M K"]:
    return _responses(params, pool.take(rows), times, 1)[0][:, :, 0]


def _fit(pool: Sampled, key: Array) -> dict:
    rows, random = draw_sample(pool, key)
    widest = max(1, (np.median(pool_lengths(pool)) - 1) / (_TAPS - 1))
    dilations = np.floor(np.geomspace(1, widest, _DILATIONS) + 1e-6).astype(np.int32)
    params = like_frames(pool, {"dilations": dilations, "filters": _random_filters(random, pool.frames.shape[1])})
    rows = np.resize(rows, _DONORS)
    responses = np.asarray(_donated(params, pool, rows, random.integers(np.asarray(pool.lengths)[rows])))
    donors = random.integers(_DONORS, size=(_THRESHOLDS, 2, _DILATIONS, 1, responses.shape[-1]))
    return params | {"thresholds": np.take_along_axis(responses[None], donors, 3) + _FLAT}


def _tallied(tally: _Tally, responses: Float[Array, "2 G S N K"], is_frame: Array, thresholds: Array) -> _Tally:
    """A time at a time, since a CPU adds whole arrays far faster than it reduces an axis."""
    rivals = responses.reshape(*responses.shape[:-1], _RIVALS, _GROUPS)
    each = [rivals[..., rival, :] for rival in range(_RIVALS)]
    best, worst = (
        jnp.tile(functools.reduce(extreme, each, bound), _RIVALS)
        for extreme, bound in ((jnp.maximum, _FLAT), (jnp.minimum, -_FLAT))
    )
    for time in range(responses.shape[2]):
        response = jnp.where(is_frame[time], responses[:, :, time], jnp.nan)  # NaN fails every comparison.
        tally = _Tally(
            tally.passes + (response > thresholds),
            tally.wins + jnp.where(response >= best[:, :, time], response, 0),
            tally.losses + (response <= worst[:, :, time]),
            jnp.where(response > tally.highest, response, tally.highest),
            jnp.where(response < tally.lowest, response, tally.lowest),
        )
    return tally


def _apply(params: dict, batch: Sampled) -> tuple[Float[Array, "N W"], ...]:
    step = min(_CPU_STEP if on_cpu() else _ACCELERATOR_STEP, batch.max_length)

    def read(index: Array, tally: _Tally) -> _Tally:
        responses, is_frame = _responses(params, batch, jnp.full(batch.count, index * step), step)
        return _tallied(tally, responses, is_frame, params["thresholds"])

    thresholds, _, dilations, _, filters = params["thresholds"].shape
    zeros = jnp.zeros((2, dilations, batch.count, filters), batch.frames.dtype)
    start = _Tally(jnp.stack([zeros] * thresholds), zeros, zeros, zeros, zeros)
    tally = lax.fori_loop(0, -(-batch.lengths.max() // step), read, start)

    def as_vectors(*parts: Array) -> Array:
        return jnp.moveaxis(jnp.stack(parts), -2, 0).reshape(batch.count, -1)

    lengths = jnp.maximum(batch.lengths, 1)[:, None]
    shares = [as_vectors(tally.passes[:, source]) / lengths for source in range(2)]
    winners = [jnp.sqrt(as_vectors(tally.wins[source], tally.losses[source]) / lengths) for source in range(2)]
    return *shares, *winners, as_vectors(tally.highest[0], tally.lowest[0])


FILTERS = View("filters", _fit, _apply)
