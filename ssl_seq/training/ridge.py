"""Weighted ridge regression by conjugate gradients: only matrix products, so it is safe and fast under `vmap`."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax


class Ridge(NamedTuple):
    """Predicts `features @ coefficients + intercept`."""

    coefficients: Array  # [S, M]
    intercept: Array  # [M]

    def __call__(self, features: Array) -> Array:
        return _product(features, self.coefficients) + self.intercept


def _product(a: Array, b: Array) -> Array:
    return jnp.matmul(a, b, precision="highest")


def fit_ridge(features: Array, targets: Array, weights: Array, penalty: Array | float, steps: int) -> Ridge:
    """Minimises the weighted mean squared error plus `penalty` times the squared coefficients, column by column.

    Args:
      features: [N, S].
      targets: [N, M].
      weights: [N, M] or [N, 1]. Giving columns their own weights fits several folds at once.
    """
    weights = weights / (weights.sum(0) + 1e-12)
    transposed = features.T
    means = _product(transposed, weights)
    diagonal = jnp.maximum(_product(jnp.square(transposed), weights) - jnp.square(means), 0) + penalty

    def back(values: Array) -> Array:
        return _product(transposed, weights * (values - (weights * values).sum(0)))

    def step(_: Array, carry: tuple[Array, ...]) -> tuple[Array, ...]:
        coefficients, residual, direction, size = carry
        image = back(_product(features, direction)) + penalty * direction
        length = size / ((direction * image).sum(0) + 1e-20)
        residual = residual - length * image
        new_size = (jnp.square(residual) / diagonal).sum(0)
        turned = residual / diagonal + new_size / (size + 1e-20) * direction
        return coefficients + length * direction, residual, turned, new_size

    residual = back(targets)
    carry = jnp.zeros_like(residual), residual, residual / diagonal, (jnp.square(residual) / diagonal).sum(0)
    coefficients = lax.fori_loop(0, steps, step, carry)[0]
    return Ridge(coefficients, (weights * targets).sum(0) - (means * coefficients).sum(0))


def balanced(labels: Array, weights: Array, class_count: int) -> tuple[Array, Array]:
    """One-hot targets [N, C], and `weights` [N] rescaled so that every class weighs the same."""
    targets = jax.nn.one_hot(labels, class_count, dtype=weights.dtype)
    return targets, weights / ((targets * weights[:, None]).sum(0)[labels] + 1e-12)
