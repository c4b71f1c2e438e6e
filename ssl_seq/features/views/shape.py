"""The view `shape`: a sequence's values, their direction of travel, and how that turns."""

import jax.numpy as jnp
from jaxtyping import Array, Float

from ssl_seq.features.sampling import Sampled, shorten
from ssl_seq.features.view import FIRST_LOOK, View, draw_sample, measure_sample

_STILLNESS = 0.05  # A mean squared slope far below this has no direction.
_LEAST_VALUE_SPREAD, _LEAST_SLOPE_SPREAD = 1e-3, 1e-4


def _slope(frames: Float[Array, "N T D"]) -> Float[Array, "N T D"]:
    padded = jnp.pad(frames, [(0, 0), (1, 1), (0, 0)], mode="reflect", reflect_type="odd")
    return (padded[:, 2:] - padded[:, :-2]) / 2


def _values_and_slopes(_: object, batch: Sampled) -> tuple[Array, Array]:
    values = shorten(batch.samples, batch.windows)
    return values, _slope(values)


def _fit(pool: Sampled, key: Array) -> dict:
    rows, _ = draw_sample(pool, key)
    values, slopes = measure_sample(_values_and_slopes, None, pool, rows[:FIRST_LOOK])
    return {
        "value_scale": 1 / (values.std((0, 1)) + _LEAST_VALUE_SPREAD),
        "slope_scale": 1 / (slopes.std((0, 1)) + _LEAST_SLOPE_SPREAD),
    }


def _apply(params: dict, batch: Sampled) -> Float[Array, "N T 3*D"]:
    values, slopes = _values_and_slopes(params, batch)
    slopes *= params["slope_scale"]
    direction = slopes / jnp.sqrt(jnp.square(slopes).mean(-1, keepdims=True) + _STILLNESS)
    return jnp.concatenate([values * params["value_scale"], direction, _slope(direction)], -1)


SHAPE = View("shape", _fit, _apply, standardize=False)
