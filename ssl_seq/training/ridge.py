"""Weighted ridge regression by conjugate gradients: only matrix products, so safe and fast under `vmap`."""

from typing import NamedTuple

import chex
import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int

from ssl_seq.core import matmul


class Ridge(NamedTuple):
    coefficients: Float[Array, "S M"]
    intercept: Float[Array, " M"]

    def __call__(self, features: Float[Array, "N S"]) -> Float[Array, "N M"]:
        return matmul(features, self.coefficients) + self.intercept


class _Search(NamedTuple):
    coefficients: Float[Array, "S M"]
    residual: Float[Array, "S M"]
    direction: Float[Array, "S M"]
    size: Float[Array, " M"]  # Of the residual, under the preconditioner.


def fit_ridge(
    features: Float[Array, "N S"],
    targets: Float[Array, "N M"],
    weights: Float[Array, "N #M"],
    penalty: Array | float,
    steps: int,
) -> Ridge:
    """Minimises sum_n w_n (x_n . b + a - y_n)^2 / sum_n w_n + penalty |b|^2, column by column.

    It takes `steps` steps, preconditioned by the diagonal. Giving columns their own weights fits
    several folds at once.
    """
    chex.assert_rank([features, targets, weights], 2)
    chex.assert_equal_shape_prefix([features, targets, weights], 1)
    weights = weights / (weights.sum(0) + 1e-12)
    transposed = features.T
    means = matmul(transposed, weights)
    diagonal = jnp.maximum(matmul(jnp.square(transposed), weights) - jnp.square(means), 0) + penalty

    def covariance_with(values: Array) -> Array:
        return matmul(transposed, weights * (values - (weights * values).sum(0)))

    def step(_: Array, search: _Search) -> _Search:
        coefficients, residual, direction, size = search
        image = covariance_with(matmul(features, direction)) + penalty * direction
        length = size / ((direction * image).sum(0) + 1e-20)
        residual = residual - length * image
        new_size = (jnp.square(residual) / diagonal).sum(0)
        turned = residual / diagonal + new_size / (size + 1e-20) * direction
        return _Search(coefficients + length * direction, residual, turned, new_size)

    residual = covariance_with(targets)
    size = (jnp.square(residual) / diagonal).sum(0)
    start = _Search(jnp.zeros_like(residual), residual, residual / diagonal, size)
    coefficients = lax.fori_loop(0, steps, step, start).coefficients
    return Ridge(coefficients, (weights * targets).sum(0) - (means * coefficients).sum(0))


def balanced(
    labels: Int[Array, " N"], weights: Float[Array, " N"], class_count: int
) -> tuple[Float[Array, "N C"], Float[Array, " N"]]:
    """One-hot targets, and the `weights` rescaled so that every class weighs the same."""
    targets = jax.nn.one_hot(labels, class_count, dtype=weights.dtype)
    class_weights = (targets * weights[:, None]).sum(0)
    return targets, weights / (class_weights[labels] + 1e-12)


def squared_error(
    predicted: Float[Array, "N C"], targets: Float[Array, "N C"], weights: Float[Array, " N"]
) -> Float[Array, ""]:
    """sum_n w_n |predicted_n - target_n|^2 / sum_n w_n."""
    return (weights * jnp.square(predicted - targets).sum(1)).sum() / weights.sum()
