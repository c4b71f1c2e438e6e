"""Three descriptions of a sequence, each a few frames long: its shape, its local patterns and its energy.

These are the streams before they are centred and projected. `parameters` are those that `fit_features` finds.
"""

from collections.abc import Mapping
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from ssl_seq.core.sequences import Sequences
from ssl_seq.features.sampling import choose_frames, interpolate, neighborhoods, shorten

STREAMS = ("shape", "patterns", "energy")
TAPS = 5
_RAMP = 500.0  # A steep ramp for a threshold: a step would let rounding flip a feature.


class Described(NamedTuple):
    streams: dict[str, Array]  # Each [N, T, anything].
    # What fitting measures its scales and thresholds on.
    slopes: Array  # [N, T, D]
    responses: Array  # [N, groups, filters], each at a time of its own
    energies: Array  # [N, T, bands, D]


def band_filters(bands: int) -> np.ndarray:
    """[bands, taps] differences of successive smoothings by (1, 2, 1) / 4, twice as wide each time."""
    smooth = [np.eye(2 ** (bands + 1) - 1)[2**bands - 1]]
    for band in range(bands):
        smooth.append((np.roll(smooth[-1], 2**band) + 2 * smooth[-1] + np.roll(smooth[-1], -(2**band))) / 4)
    return -np.diff(smooth, axis=0)


def _slope(frames: Array) -> Array:
    padded = jnp.pad(frames, [(0, 0), (1, 1), (0, 0)], mode="reflect", reflect_type="odd")
    return (padded[:, 2:] - padded[:, :-2]) / 2


def _shape(parameters: Mapping[str, Array], samples: Array) -> tuple[Array, Array]:
    """The values, their direction of travel, and how that turns."""
    values = shorten(samples, parameters["windows"])
    slopes = _slope(values)
    scaled = slopes * parameters["slope_scale"]
    direction = scaled / jnp.sqrt(jnp.square(scaled).mean(-1, keepdims=True) + 0.05)
    return jnp.concatenate([values * parameters["value_scale"], direction, _slope(direction)], -1), slopes


def _patterns(parameters: Mapping[str, Array], batch: Sequences, chosen: Array, samples: Array) -> tuple[Array, Array]:
    """How often random filters pass their thresholds, once each sequence is centred and scaled."""
    count, length, _ = samples.shape
    groups, _, filters = parameters["filters"].shape
    moved = samples - samples[:, :1]  # Exactly zero for a constant sequence, whatever its level.
    center, spread = samples[:, 0] + moved.mean(1), jnp.sqrt(moved.var(1).mean(1)) + 1e-9
    offsets = parameters["dilations"][:, None] * (np.arange(TAPS) - TAPS // 2)
    patches = (neighborhoods(batch, chosen, offsets) - center[:, None, None, None]) / spread.reshape(-1, 1, 1, 1, 1)
    patches = patches.reshape(count, length, groups, -1).transpose(2, 1, 0, 3)
    responses = jnp.einsum("glnp,gpf->glnf", patches, parameters["filters"], precision="highest")
    passed = jnp.clip(_RAMP * (responses - parameters["thresholds"][:, None, None]), 0, 1)
    # As a batched product with time leading, the largest array is never transposed.
    windows = jnp.broadcast_to(parameters["windows"], (groups, *parameters["windows"].shape))
    shares = jnp.matmul(windows, passed.reshape(groups, length, -1), precision="highest")
    shares = shares.reshape(groups, -1, count, filters).transpose(2, 1, 0, 3).reshape(count, -1, groups * filters)
    return shares, responses[:, np.arange(filters) * 37 % length, :, np.arange(filters)].transpose(2, 1, 0)


def _energy(parameters: Mapping[str, Array], batch: Sequences, chosen: Array, samples: Array) -> tuple[Array, Array]:
    """The mean log energy of octave bands, the differences between bands, and the values' ranks in the pool."""
    filters = jnp.asarray(band_filters(len(parameters["energy_floor"])), samples.dtype)
    middle = filters.shape[1] // 2
    patches = neighborhoods(batch, chosen, np.arange(-middle, middle + 1))
    bands = jnp.einsum("nlpd,bp->nlbd", patches - patches[:, :, middle, None], filters, precision="highest")
    energies = shorten(jnp.square(bands), parameters["windows"])
    logs = jnp.log(energies + parameters["energy_floor"])
    edges = parameters["quantiles"]
    widths = jnp.diff(edges, axis=0) + 1e-5 * jnp.abs(edges[1:]) + 1e-12
    ranks = shorten(jnp.clip((samples[:, :, None] - edges[:-1]) / widths, 0, 1).mean(2), parameters["windows"])
    parts = jnp.concatenate([logs.mean(2, keepdims=True), jnp.diff(logs, axis=2), ranks[:, :, None]], 2)
    return parts.reshape(*parts.shape[:2], -1), energies


def sample_times(parameters: Mapping[str, Array], batch: Sequences) -> Array:
    """[N, samples] where `describe` reads each sequence. Models of format version 1 read the middles throughout."""
    return choose_frames(batch, parameters["windows"].shape[1], parameters.get("outstanding"))


def describe(parameters: Mapping[str, Array], batch: Sequences, chosen: Array) -> Described:
    samples = interpolate(batch, chosen)
    shape, slopes = _shape(parameters, samples)
    patterns, responses = _patterns(parameters, batch, chosen, samples)
    energy, energies = _energy(parameters, batch, chosen, samples)
    return Described({"shape": shape, "patterns": patterns, "energy": energy}, slopes, responses, energies)
