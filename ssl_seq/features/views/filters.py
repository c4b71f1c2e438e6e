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
from jaxtyping import Array, Float, Int

from ssl_seq.features.sampling import Sampled
from ssl_seq.features.view import View, draw_sample, like_frames, pool_lengths
from ssl_seq.runtime.programs import jit

_DILATIONS = 8
_TAPS, _TAPS_ON_SEVERAL_CHANNELS = 9, 5
_RIVALS, _GROUPS = 8, 8  # Their product is the number of filters at each dilation.
_THRESHOLDS = 4
_MOST_MIXED_CHANNELS = 9
_DONORS = 512  # Thresholds are responses at so many random frames.
_FLAT = 1e-4  # Less than this is rounding, as where a sequence is constant.
_STEP = 16  # Frames that are read at once.


class _Tally(NamedTuple):
    """Axes: values or differences, dilation, rival, group, sequence."""

    passes: Float[Array, "2 G R K thresholds N"]
    wins: Float[Array, "2 G R K N"]  # The sum of its responses where it was highest.
    losses: Float[Array, "2 G R K N"]
    highest: Float[Array, "G R K N"]  # Of the values alone.
    lowest: Float[Array, "G R K N"]


def _random_filters(random: np.random.Generator, length: int, channels: int) -> Float[np.ndarray, "2 G R*K taps*D"]:
    """Gaussian taps that sum to zero, on a random mixture of a few channels."""
    filters = 2, _DILATIONS, _RIVALS * _GROUPS
    taps = random.normal(size=(*filters, length, 1))
    taps -= taps.mean(-2, keepdims=True)
    if channels > 1:
        mixed = np.floor((min(channels, _MOST_MIXED_CHANNELS) + 1) ** random.random((*filters, 1, 1)))
        is_read = random.random((*filters, 1, channels)).argsort(-1) < mixed
        taps = taps * is_read * random.normal(size=is_read.shape)
    return taps.reshape(*filters, -1)


def _responses(params: dict, batch: Sampled, first: Int[Array, " N"], count: int) -> Float[Array, "2 G R K S N"]:
    """At S = `count` times from each sequence's `first`; zero at a time past its end.

    Values and differences are zero outside their sequence. Sequences are the last axis, so that
    all later work is on whole rows.
    """
    own = (np.arange(count + 1)[:, None] + first)[..., None]
    times = own + params["offsets"][:, None, None]
    frames = jnp.take(batch.frames, batch.starts[:, None] + times, axis=0, mode="clip")
    is_inside = ((times >= 0) & (times < batch.lengths[:, None]))[..., None]
    has_value = is_inside[:, :-1] & (own[:-1] < batch.lengths[:, None])[..., None]
    values = jnp.where(has_value, frames[:, :-1], 0)
    differences = jnp.where(has_value & is_inside[:, 1:], jnp.diff(frames, axis=1), 0)
    patches = jnp.stack([values, differences]).reshape(2, len(times), count * batch.count, -1)
    responses = jnp.einsum("agkp,agnp->agkn", params["filters"], patches, precision="highest")
    return responses.reshape(2, len(times), _RIVALS, -1, count, batch.count)


@jit
def _donated(params: dict, pool: Sampled, rows: Array, times: Array) -> Float[Array, "2 G R K M"]:
    return _responses(params, pool.take(rows), times, 1)[..., 0, :]


def _fit(pool: Sampled, key: Array) -> dict:
    rows, random = draw_sample(pool, key)
    channels = pool.frames.shape[1]
    taps = _TAPS if channels == 1 else _TAPS_ON_SEVERAL_CHANNELS
    widest = max(1, (np.median(pool_lengths(pool)) - 1) / (taps - 1))
    dilations = np.floor(np.geomspace(1, widest, _DILATIONS) + 1e-6).astype(np.int32)
    offsets = np.outer(dilations, np.arange(taps, dtype=np.int32) - taps // 2)
    params = like_frames(pool, {"offsets": offsets, "filters": _random_filters(random, taps, channels)})
    rows = np.resize(rows, _DONORS)
    responses = np.asarray(_donated(params, pool, rows, random.integers(np.asarray(pool.lengths)[rows])))
    donors = random.integers(_DONORS, size=(*responses.shape[:-1], _THRESHOLDS))
    return params | {"thresholds": np.take_along_axis(responses, donors, -1) + _FLAT}


def _tallied(tally: _Tally, responses: Float[Array, "2 G R K S N"], thresholds: Array) -> _Tally:
    """A slice at a time, since a CPU adds whole arrays far faster than it reduces an axis."""
    rivals = [responses[:, :, rival, None] for rival in range(_RIVALS)]
    best = functools.reduce(_higher, rivals, jnp.asarray(_FLAT))
    worst = functools.reduce(_lower, rivals, jnp.asarray(-_FLAT))
    for time in range(responses.shape[-2]):
        response = responses[..., time, :]
        tally = _Tally(
            tally.passes + (response[..., None, :] > thresholds[..., None]),
            tally.wins + jnp.where(response >= best[..., time, :], response, 0),
            tally.losses + (response <= worst[..., time, :]),
            _higher(tally.highest, response[0]),
            _lower(tally.lowest, response[0]),
        )
    return tally


def _higher(a: Array, b: Array) -> Array:
    """`maximum` without its care for NaN, which is slow."""
    return jnp.where(b > a, b, a)


def _lower(a: Array, b: Array) -> Array:
    return jnp.where(b < a, b, a)


def _apply(params: dict, batch: Sampled) -> tuple[Float[Array, "N W"], ...]:
    thresholds, step = params["thresholds"], min(_STEP, batch.max_length)
    steps = -(-batch.lengths.max() // step)

    def read(index: Array, tally: _Tally) -> _Tally:
        return _tallied(tally, _responses(params, batch, jnp.full(batch.count, index * step), step), thresholds)

    # The zeros past a sequence's end pass every negative threshold.
    passes = ((thresholds[..., None] < 0) * (batch.lengths - steps * step)).astype(batch.frames.dtype)
    zeros = jnp.zeros_like(passes[..., 0, :])
    tally = lax.fori_loop(0, steps, read, _Tally(passes, zeros, zeros, zeros[0], zeros[0]))

    lengths = jnp.maximum(batch.lengths, 1)
    shares = tally.passes / lengths
    winners = jnp.sqrt(jnp.stack([tally.wins, tally.losses], 1) / lengths)
    peaks = jnp.stack([tally.highest, tally.lowest])
    return tuple(x.reshape(-1, batch.count).T for x in (*shares, *winners, peaks))


FILTERS = View("filters", _fit, _apply)
