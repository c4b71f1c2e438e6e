"""The views that give vectors, against plain loops."""

import jax
import numpy as np
import pytest

import ssl_seq
from ssl_seq.features import vectors
from ssl_seq.features.sampling import sampled
from ssl_seq.features.views import FILTERS, INTERVALS
from ssl_seq.features.views.intervals import _of_intervals


def ragged(lengths, channels):
    random = np.random.default_rng(0)
    sequences = [random.normal(size=(length, channels)).astype(np.float32) for length in lengths]
    return sequences, sampled(ssl_seq.pack(sequences), np.eye(4, dtype=np.float32), None)


def plain_responses(series, filters, offsets, length):
    """[G, K, T], with zeros around the series."""
    reach = np.abs(offsets).max() + 1
    padded = np.pad(series, [(reach, reach), (0, 0)])
    patches = padded[reach + np.arange(length)[:, None] + offsets[:, None]].reshape(len(offsets), length, -1)
    return filters @ patches.mT


@pytest.mark.parametrize("channels", [1, 3])
def test_filters_equal_plain_convolutions_of_each_sequence_alone(channels):
    sequences, batch = ragged([70, 33, 48, 2, 40], channels)
    params = jax.device_get(FILTERS.fit(batch, jax.random.key(0)))
    found = jax.jit(FILTERS.apply)(params, batch)
    for row, x in enumerate(sequences):
        for source, series in enumerate([x, np.diff(x, axis=0)]):
            responses = plain_responses(series, params["filters"][source], params["offsets"], len(x))
            responses = responses.reshape(8, 8, 8, -1)
            shares = (responses[..., None, :] > params["thresholds"][source][..., None]).mean(-1)
            wins = np.where(responses == responses.max(1, keepdims=True), responses.clip(0), 0).mean(-1)
            losses = ((responses == responses.min(1, keepdims=True)) & (responses < -1e-4)).mean(-1)
            # Rounding may flip a comparison or two.
            assert np.isclose(found[source][row], shares.ravel(), atol=1e-5).mean() > 0.998
            assert np.isclose(found[2 + source][row] ** 2, np.ravel([wins, losses]), atol=1e-3).mean() > 0.995
            if source == 0:
                peaks = np.ravel([responses.max(-1, initial=0), responses.min(-1, initial=0)])
                np.testing.assert_allclose(found[4][row], peaks, atol=1e-4)


def test_intervals_are_the_dyadic_ones_and_those_shifted_by_half():
    series = np.random.default_rng(0).normal(size=128).astype(np.float32)
    expected = []
    for width in 4, 8, 16, 32, 64, 128:
        windows = np.lib.stride_tricks.sliding_window_view(series, width)[:: width // 2]
        expected += [statistic(windows, 1) for statistic in (np.mean, np.std, np.min, np.max)]
    np.testing.assert_allclose(jax.jit(_of_intervals)(series[:, None, None])[:, 0], np.concatenate(expected), atol=1e-5)


@pytest.mark.parametrize("is_large", [False, True])
def test_the_pools_vectors_are_those_that_the_fitted_view_gives_any_batch(monkeypatch, is_large):
    if is_large:
        monkeypatch.setattr(vectors, "_CHUNK", 8)
        monkeypatch.setattr(vectors, "_HALVED", 16)
    _, pool = ragged(range(5, 50), 2)
    view, found = vectors.fit_vector_view(INTERVALS, INTERVALS.fit(pool, jax.random.key(0)), pool)
    rows = np.array([40, 3, 17])
    for whole, part in zip(found, jax.jit(view.__call__)(pool.take(rows)), strict=True):
        assert whole.dtype == (np.float16 if is_large else np.float32)
        np.testing.assert_allclose(whole[rows], part, atol=0.02)
        assert is_large or np.median(np.std(whole, 0)) == pytest.approx(1, abs=0.01)
