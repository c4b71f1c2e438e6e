"""Fits frame features on a sample of a concrete pool."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ssl_seq.core.sequences import Sequences, round_up
from ssl_seq.features.frames import FEATURE_KINDS, FrameFeatures
from ssl_seq.features.sampling import choose_frames, interpolate, triangular_windows
from ssl_seq.features.streams import TAPS, describe
from ssl_seq.models.scorer import project

_FRAMES = 24
_MOST_SAMPLES = 16 * _FRAMES  # Per sequence, so that a long one costs no more than that.
_FILTERS = 512
_WIDTH = 32
_MOST_CHANNELS = 64
_SAMPLE_SEQUENCES = 256
_FIRST_LOOK = 128
_BLOCK = 32
_QUANTILE_FRAMES = 8192
_OUTSTANDING = 5.0  # In deviations. A frame past this is never skipped for an ordinary one.

_project = jax.jit(project)
_choose_frames = jax.jit(choose_frames, static_argnums=1)
_sample_frames = jax.jit(lambda pool, chosen, rows: interpolate(pool.take(rows), chosen[rows]))
_describe_block = jax.jit(lambda parameters, pool, chosen, rows: describe(parameters, pool.take(rows), chosen[rows]))


def _describe(parameters: dict[str, Array], pool: Sequences, chosen: Array, rows: np.ndarray) -> Any:
    """A `Described` of numpy arrays."""
    blocks = [_describe_block(parameters, pool, chosen, block) for block in rows.reshape(-1, _BLOCK)]
    return jax.tree.map(lambda *parts: np.concatenate(parts), *blocks)


def _principal_axes(values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The leading variances and axes of centred `values` [M, D]."""
    variances, axes = np.linalg.eigh((values.T @ values).astype(np.float64) / len(values))
    variances, axes = variances[::-1][:count], axes[:, ::-1][:, :count]
    return np.maximum(variances, 1e-6 * variances[0] + 1e-12), axes * np.sign(
        axes[np.abs(axes).argmax(0), range(axes.shape[1])]
    )


def _channel_matrix(frames: np.ndarray) -> np.ndarray:
    """[D, D'] drops constant and repeated channels, and takes principal axes if there are still too many."""
    centered = frames - frames.mean(0)
    gram = (centered.T @ centered).astype(np.float64)
    norms = np.sqrt(np.diag(gram))
    repeats = np.tril(np.abs(gram) > (1 - 1e-5) * np.outer(norms, norms), -1).any(1)
    kept = np.flatnonzero((norms > 0) & ~repeats)
    selection = np.eye(frames.shape[1])[:, kept if len(kept) else [0]]
    return (
        selection @ _principal_axes(centered[:, kept], _MOST_CHANNELS)[1] if len(kept) > _MOST_CHANNELS else selection
    )


def _random_filters(random: np.random.Generator, groups: int, channels: int) -> np.ndarray:
    """[groups, taps x channels, filters] Gaussian filters on one to four channels each; most sum to zero."""
    count = _FILTERS // groups
    taps = random.normal(size=(groups, TAPS, channels, count))
    taps -= taps.mean(1, keepdims=True) * (random.random((groups, 1, 1, count)) < 0.75)
    place = random.random((groups, 1, channels, count)).argsort(2)
    return (taps * (place < random.integers(1, 5, (groups, 1, 1, count)))).reshape(groups, -1, count)


def _projection(name: str, values: np.ndarray) -> dict[str, np.ndarray]:
    """Centres a stream and projects it on its principal axes, to a mean square of one."""
    values = values.reshape(-1, values.shape[-1])
    mean = values.mean(0)
    scale = 1 / (values.std(0) + 1e-3) if name == "energy" else np.ones_like(mean)
    variances, axes = _principal_axes((values - mean) * scale, _WIDTH)
    gains = variances ** (-1 / 8 if name == "patterns" else 0)
    gains = gains / np.sqrt(np.mean(variances * gains**2) + 1e-6)
    return {f"{name}_mean": mean, f"{name}_axes": scale[:, None] * axes * gains}


def fit_features(kind: str, pool: Sequences, key: Array) -> FrameFeatures:
    """Features of the given kind for standardised sequences like those of `pool`."""
    if kind not in FEATURE_KINDS:
        raise ValueError(f"Unknown features {kind!r}. Choose from: {', '.join(FEATURE_KINDS)}.")
    if kind == "none":
        return FrameFeatures(kind, {})
    random, lengths = np.random.default_rng(np.asarray(jax.random.key_data(key))), np.asarray(pool.lengths)
    rows = random.permutation(np.flatnonzero(lengths))[:_SAMPLE_SEQUENCES]
    rows, lengths = np.resize(rows, -(-len(rows) // _BLOCK) * _BLOCK), lengths[lengths > 0]
    typical = int(np.median(lengths))
    samples = typical if typical <= _FRAMES else min(round_up(typical), _MOST_SAMPLES)
    chosen = _choose_frames(pool, samples, _OUTSTANDING)
    frames = np.asarray(_sample_frames(pool, chosen, rows)).reshape(-1, pool.frames.shape[1])
    channels = _channel_matrix(frames)
    frames = np.random.default_rng(0).permutation(frames)[:_QUANTILE_FRAMES] @ channels
    dilations = np.unique(np.geomspace(1, max(1, typical / 16), 4).round().astype(np.int32))
    filters = _random_filters(random, len(dilations), frames.shape[1])
    parameters = {
        "channels": channels,
        "windows": triangular_windows(samples, min(samples, _FRAMES)),
        "outstanding": np.array(_OUTSTANDING),
        "log_length": np.array([np.log(lengths).mean(), 1 / (np.log(lengths).std() + 0.02)]),
        "quantiles": np.quantile(frames, np.linspace(0, 1, 17), axis=0, method="nearest"),
        "dilations": dilations,
        "filters": filters,
        # The rest are placeholders, for the first look at the sample.
        "value_scale": np.ones(frames.shape[1]),
        "slope_scale": np.ones(frames.shape[1]),
        "thresholds": np.zeros(filters.shape[::2]),
        "energy_floor": np.ones((int(np.clip(np.log2(typical) - 2, 2, 5)), frames.shape[1])),
    }

    def on_device(values: dict[str, np.ndarray]) -> dict[str, Array]:
        typed = {name: x.astype(pool.frames.dtype) if x.dtype.kind == "f" else x for name, x in values.items()}
        return jax.device_put(typed)

    pool = _project(pool, channels.astype(pool.frames.dtype))
    first = _describe(on_device(parameters), pool, chosen, rows[:_FIRST_LOOK])
    donors = random.integers(len(first.responses), size=(1, *filters.shape[::2]))
    parameters |= {
        "value_scale": 1 / (first.streams["shape"][..., : frames.shape[1]].std((0, 1)) + 1e-3),
        "slope_scale": 1 / (first.slopes.std((0, 1)) + 1e-4),
        "thresholds": np.take_along_axis(first.responses, donors, 0)[0],
        "energy_floor": _energy_floor(first.energies),
    }
    for name, values in _describe(on_device(parameters), pool, chosen, rows).streams.items():
        parameters |= _projection(name, values)
    return FrameFeatures(kind, jax.tree.map(jnp.asarray, on_device(parameters)))


def _energy_floor(energies: np.ndarray) -> np.ndarray:
    """[bands, D] the 10th percentile of the energies that are not zero, so that silence has a moderate logarithm."""
    ordered = np.sort(energies.reshape(-1, *energies.shape[2:]), axis=0)
    silent = (ordered < 1e-20).sum(0, keepdims=True)
    tenth = np.minimum(silent + (len(ordered) - silent) // 10, len(ordered) - 1)
    return np.take_along_axis(ordered, tenth, 0)[0] + 1e-16
