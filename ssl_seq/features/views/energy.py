"""The view `energy`: the mean log energy of octave bands, their differences, and the values' ranks."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from ssl_seq.features.sampling import Sampled, shorten
from ssl_seq.features.view import FIRST_LOOK, View, draw_sample, like_frames, measure_sample, pool_lengths, samples_of

_FEWEST_BANDS, _MOST_BANDS = 2, 5
_RANK_STEPS = 16
_RANKED_FRAMES = 8192
_SILENCE = 1e-20


def band_filters(bands: int) -> Float[np.ndarray, "bands taps"]:
    """Differences of successive smoothings by (1, 2, 1) / 4, twice as wide each time."""
    smooth = [np.eye(2 ** (bands + 1) - 1)[2**bands - 1]]
    for band in range(bands):
        last, step = smooth[-1], 2**band
        smooth.append((np.roll(last, step) + 2 * last + np.roll(last, -step)) / 4)
    return -np.diff(smooth, axis=0)


def _energies(filters: Float[Array, "bands taps"], batch: Sampled) -> Float[Array, "N T bands D"]:
    middle = filters.shape[1] // 2
    patches = batch.around(np.arange(-middle, middle + 1))
    bands = jnp.einsum("nlpd,bp->nlbd", patches - patches[:, :, middle, None], filters, precision="highest")
    return shorten(jnp.square(bands), batch.windows)


def _floor(energies: Float[np.ndarray, "N T bands D"]) -> Float[np.ndarray, "bands D"]:
    """The 10th percentile of the energies that are not zero, so that silence has a moderate logarithm."""
    ordered = np.sort(energies.reshape(-1, *energies.shape[2:]), axis=0)
    silent = (ordered < _SILENCE).sum(0, keepdims=True)
    tenth = np.minimum(silent + (len(ordered) - silent) // 10, len(ordered) - 1)
    return np.take_along_axis(ordered, tenth, 0)[0] + 1e-16


def _fit(pool: Sampled, key: Array) -> dict:
    rows, _ = draw_sample(pool, key)
    octaves = np.log2(int(np.median(pool_lengths(pool))))
    filters = like_frames(pool, band_filters(int(np.clip(octaves - 2, _FEWEST_BANDS, _MOST_BANDS))))
    frames = np.random.default_rng(0).permutation(samples_of(pool, rows))[:_RANKED_FRAMES]
    return {
        "energy_floor": _floor(measure_sample(_energies, filters, pool, rows[:FIRST_LOOK])),
        "quantiles": np.quantile(frames, np.linspace(0, 1, _RANK_STEPS + 1), axis=0, method="nearest"),
    }


def _apply(params: dict, batch: Sampled) -> Float[Array, "N T (bands+1)*D"]:
    floor, edges = params["energy_floor"], params["quantiles"]
    logs = jnp.log(_energies(jnp.asarray(band_filters(len(floor)), floor.dtype), batch) + floor)
    widths = jnp.diff(edges, axis=0) + 1e-5 * jnp.abs(edges[1:]) + 1e-12
    ranks = jnp.clip((batch.samples[:, :, None] - edges[:-1]) / widths, 0, 1).mean(2)
    parts = logs.mean(2, keepdims=True), jnp.diff(logs, axis=2), shorten(ranks, batch.windows)[:, :, None]
    return jnp.concatenate(parts, 2).reshape(*logs.shape[:2], -1)


ENERGY = View("energy", _fit, _apply)
