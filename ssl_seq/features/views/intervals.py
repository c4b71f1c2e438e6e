"""The view `intervals`: what a sequence does in its halves, quarters and so on (QUANT; Dempster et al. 2024).

There is a vector each for the values, their slopes and their spectrum. An entry is an interval's
mean, deviation, least or greatest value, on a ramp from one of the pool's quantiles to a later
one. So a linear model on them can split a statistic anywhere, as a tree does.
"""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from ssl_seq.features.sampling import Sampled, stretch_index
from ssl_seq.features.view import FIRST_LOOK, View, draw_sample, measure_sample, pool_lengths

_FEWEST_POINTS, _MOST_POINTS = 16, 2048
_CELLS = 64  # The shortest intervals are two of these long.
_SLOPE_REACH = 5  # In points.
_ENTRIES = 1024
_RAMPS = {"values": 0.25, "slopes": 0.7, "spectrum": 0.7}  # The share of the pool that lies on a ramp.


def _of_intervals(series: Float[Array, "L D N"]) -> Float[Array, "S N"]:
    """The four statistics of dyadic intervals, and of those shifted by half their length."""
    cells = min(_CELLS, 1 << (len(series) - 1).bit_length())
    each = -(-len(series) // cells)
    points = series[stretch_index(cells * each, len(series))].reshape(cells, each, -1)
    level, found = (points.mean(1), points.var(1), points.min(1), points.max(1)), []
    while len(level[0]) > 1:
        mean, variance, least, greatest = level
        joined = (
            (mean[:-1] + mean[1:]) / 2,
            (variance[:-1] + variance[1:]) / 2 + jnp.square(mean[:-1] - mean[1:]) / 4,
            jnp.minimum(least[:-1], least[1:]),
            jnp.maximum(greatest[:-1], greatest[1:]),
        )
        found += [joined[0], jnp.sqrt(joined[1]), *joined[2:]]
        level = joined[0][::2], joined[1][::2], joined[2][::2], joined[3][::2]
    return jnp.concatenate(found).reshape(-1, series.shape[-1])


def _statistics(params: dict, batch: Sampled) -> dict[str, Float[Array, "N S"]]:
    values = batch.evenly(len(params["points"])).samples.transpose(1, 2, 0)
    series = {
        "values": values,
        "slopes": values[_SLOPE_REACH:] - values[:-_SLOPE_REACH],
        "spectrum": jnp.abs(jnp.fft.rfft(values, axis=0, norm="ortho")),
    }
    return {name: _of_intervals(x).T for name, x in series.items()}


def _fit(pool: Sampled, key: Array) -> dict:
    rows, random = draw_sample(pool, key)
    count = np.clip(int(np.median(pool_lengths(pool))), _FEWEST_POINTS, _MOST_POINTS)
    params: dict = {"points": np.zeros(count, bool)}  # Only a shape is static under `jit`.
    for name, statistics in measure_sample(_statistics, params, pool, rows[:FIRST_LOOK]).items():
        columns = np.resize(random.permutation(statistics.shape[1]), _ENTRIES).astype(np.int32)
        ordered = np.sort(statistics[:, columns], axis=0)
        foot = random.uniform(0, 1 - _RAMPS[name], _ENTRIES)
        places = np.round(np.stack([foot, foot + _RAMPS[name]]) * (len(ordered) - 1)).astype(int)
        low, high = np.take_along_axis(ordered, places, 0)
        # A statistic that never varies must not turn rounding into a feature.
        width = high - low + 1e-4 * (1 + np.abs(high))
        params[name] = {"columns": columns, "low": low, "slope": 1 / width}
    return params


def _apply(params: dict, batch: Sampled) -> tuple[Float[Array, "N W"], ...]:
    def on_ramps(statistics: Array, columns: Array, low: Array, slope: Array) -> Array:
        return jnp.clip((statistics.T[columns].T - low) * slope, 0, 1)

    return tuple(on_ramps(statistics, **params[name]) for name, statistics in _statistics(params, batch).items())


INTERVALS = View("intervals", _fit, _apply)
