"""Fits a list of views on a sample of a concrete pool."""

import dataclasses
import itertools
from typing import Any

import numpy as np
from jaxtyping import Array, Float

from ssl_seq.core import Sequences, round_up
from ssl_seq.core.pca import principal_axes
from ssl_seq.features.frames import FittedView, FrameFeatures, Reading
from ssl_seq.features.sampling import Sampled, sampled, triangular_windows
from ssl_seq.features.vectors import Vectors, described, fit_vector_view
from ssl_seq.features.view import View, draw_sample, like_frames, measure_sample, pool_lengths, samples_of
from ssl_seq.features.views import Features, as_views
from ssl_seq.models import project
from ssl_seq.runtime.programs import jit

_FRAMES = 24
_MOST_SAMPLES = 16 * _FRAMES  # Per sequence, so that a long one costs no more than that.
_WIDTH = 32
_MOST_CHANNELS = 64
_OUTSTANDING = 5.0  # In deviations. A frame past this is never skipped for an ordinary one.
_REPEAT_CORRELATION = 1 - 1e-5
_LEAST_SPREAD, _LEAST_LOG_LENGTH_SPREAD = 1e-3, 0.02

_project, _sampled = jit(project), jit(sampled)


def fit_features(features: Features, pool: Sequences, key: Array) -> FrameFeatures:
    """The `features`, a list of views or their names, for standardised sequences like those of `pool`."""
    return fit_views(as_views(features), pool, key, keeps_vectors=False)[0]


def fit_views(
    views: tuple[View, ...], pool: Sequences, key: Array, keeps_vectors: bool
) -> tuple[FrameFeatures, Vectors]:
    """The features, and the pool's vectors from the views that give those, if they are kept as such."""
    if not views:
        return FrameFeatures(), ()
    pool = described(pool, ())
    lengths, (rows, _) = pool_lengths(pool), draw_sample(pool, key)
    typical = int(np.median(lengths))
    count = typical if typical <= _FRAMES else min(round_up(typical), _MOST_SAMPLES)
    windows, outstanding = like_frames(pool, (triangular_windows(count, min(count, _FRAMES)), _OUTSTANDING))
    read = _sampled(pool, windows, outstanding)
    channels = like_frames(pool, _channel_matrix(samples_of(read, rows)))
    read = dataclasses.replace(read, frames=_project(pool, channels).frames)

    pairs = [(view, like_frames(pool, view.fit(read, key))) for view in views]
    is_kept = [keeps_vectors and view.gives_vectors(params, read) for view, params in pairs]
    wholes = [fit_vector_view(*pair, read) for pair in itertools.compress(pairs, is_kept)]
    pairs = [pair for pair, kept in zip(pairs, is_kept, strict=True) if not kept]
    frames = measure_sample(_view_frames, pairs, read, rows)
    fitted = tuple(_projected(*pair, own) for pair, own in zip(pairs, frames, strict=True))
    logs = np.log(lengths)
    log_length: Any = np.array([logs.mean(), 1 / (logs.std() + _LEAST_LOG_LENGTH_SPREAD)])
    log_length = log_length if len(pairs) > 1 else None
    features = FrameFeatures(fitted, Reading(channels, windows, outstanding), log_length, tuple(x for x, _ in wholes))
    return like_frames(pool, features), tuple(x for _, vectors in wholes for x in vectors)


def _view_frames(pairs: list[tuple[View, Any]], batch: Sampled) -> list[Array]:
    return [view.frames(params, batch) for view, params in pairs]


def _channel_matrix(frames: Float[np.ndarray, "M D"]) -> Float[np.ndarray, "D kept"]:
    """Drops constant and repeated channels, and takes principal axes if there are still too many."""
    centered = frames - frames.mean(0)
    gram = (centered.T @ centered).astype(np.float64)
    norms = np.sqrt(np.diag(gram))
    is_repeat = np.tril(np.abs(gram) > _REPEAT_CORRELATION * np.outer(norms, norms), -1).any(1)
    kept = np.flatnonzero((norms > 0) & ~is_repeat)
    selection = np.eye(frames.shape[1])[:, kept if len(kept) else [0]]
    if len(kept) <= _MOST_CHANNELS:
        return selection
    return selection @ principal_axes(centered[:, kept], _MOST_CHANNELS)[1]


def _projected(view: View, params: Any, frames: Float[np.ndarray, "M T W"]) -> FittedView:
    """With the centre and the principal axes that give the view's `frames` a mean square of one."""
    values = frames.reshape(-1, frames.shape[-1])
    if not np.isfinite(mean := values.mean(0)).all():
        raise ValueError(f"The view {view.name!r} gives values that are not finite.")
    scale = 1 / (values.std(0) + _LEAST_SPREAD) if view.standardize else np.ones_like(mean)
    variances, axes = principal_axes((values - mean) * scale, _WIDTH)
    variances = np.maximum(variances, 1e-6 * variances[0] + 1e-12)
    gains = variances**-view.whitening
    gains /= np.sqrt(np.mean(variances * gains**2) + 1e-6)
    return FittedView(view, params, mean, scale[:, None] * axes * gains)
