"""The view `patterns`: how often random filters pass their thresholds (Dempster et al. 2021)."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from ssl_seq.core import matmul
from ssl_seq.features.sampling import Sampled
from ssl_seq.features.view import FIRST_LOOK, View, draw_sample, like_frames, measure_sample, pool_lengths

_FILTERS, _TAPS = 512, 5
_DILATIONS = 4
_WIDEST_DILATION = 1 / 16  # Of the typical length.
_MOST_MIXED_CHANNELS = 4
_ZERO_SUM_SHARE = 0.75
_THRESHOLD_STRIDE = 37  # Each filter takes its threshold at a time of its own.
_RAMP = 500.0  # A steep ramp for a threshold: a step would let rounding flip a feature.
_WHITENING = 1 / 8


def _random_filters(random: np.random.Generator, groups: int, channels: int) -> Float[np.ndarray, "G taps*D M"]:
    """M Gaussian filters for each of G dilations.

    Each reads a few channels, and most sum to zero.
    """
    count = _FILTERS // groups
    taps = random.normal(size=(groups, _TAPS, channels, count))
    taps -= taps.mean(1, keepdims=True) * (random.random((groups, 1, 1, count)) < _ZERO_SUM_SHARE)
    place = random.random((groups, 1, channels, count)).argsort(2)
    is_read = place < random.integers(1, _MOST_MIXED_CHANNELS + 1, (groups, 1, 1, count))
    return (taps * is_read).reshape(groups, -1, count)


def _patches(params: dict, batch: Sampled) -> Float[Array, "G L N taps*D"]:
    """What the filters read, once each sequence is centred and scaled."""
    samples = batch.samples
    moved = samples - samples[:, :1]  # Exactly zero for a constant sequence, whatever its level.
    center = samples[:, 0] + moved.mean(1)
    spread = jnp.sqrt(moved.var(1).mean(1)) + 1e-9
    offsets = params["dilations"][:, None] * (np.arange(_TAPS) - _TAPS // 2)
    patches = (batch.around(offsets) - center[:, None, None, None]) / spread.reshape(-1, 1, 1, 1, 1)
    return patches.reshape(*patches.shape[:3], -1).transpose(2, 1, 0, 3)


def _some_responses(params: dict, batch: Sampled) -> Float[Array, "N G M"]:
    times = np.arange(params["filters"].shape[2]) * _THRESHOLD_STRIDE % batch.times.shape[1]
    patches = _patches(params, batch)[:, times]
    return (patches * params["filters"].mT[:, :, None]).sum(-1).transpose(2, 0, 1)


def _fit(pool: Sampled, key: Array) -> dict:
    rows, random = draw_sample(pool, key)
    widest = max(1, int(np.median(pool_lengths(pool))) * _WIDEST_DILATION)
    dilations = np.unique(np.geomspace(1, widest, _DILATIONS).round().astype(np.int32))
    filters = _random_filters(random, len(dilations), pool.frames.shape[1])
    params = like_frames(pool, {"dilations": dilations, "filters": filters})
    responses = measure_sample(_some_responses, params, pool, rows[:FIRST_LOOK])
    donors = random.integers(len(responses), size=(1, *responses.shape[1:]))
    return params | {"thresholds": np.take_along_axis(responses, donors, 0)[0]}


def _apply(params: dict, batch: Sampled) -> Float[Array, "N T G*M"]:
    responses = jnp.einsum("glnp,gpm->glnm", _patches(params, batch), params["filters"], precision="highest")
    groups, length, count, filters = responses.shape
    passed = jnp.clip(_RAMP * (responses - params["thresholds"][:, None, None]), 0, 1)
    # As a batched product with time leading, the largest array is never transposed.
    windows = jnp.broadcast_to(batch.windows, (groups, *batch.windows.shape))
    shares = matmul(windows, passed.reshape(groups, length, -1)).reshape(groups, -1, count, filters)
    return shares.transpose(2, 1, 0, 3).reshape(count, -1, groups * filters)


PATTERNS = View("patterns", _fit, _apply, standardize=False, whitening=_WHITENING)
