"""Ridge regression on one pool for any targets, with every row left out in turn at no further cost.

What depends on the features alone is factored once, and shared by all rounds and runs.
"""

from typing import NamedTuple

import chex
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float

from ssl_seq.core import matmul
from ssl_seq.core.linalg import inverse_cholesky

_JITTER = 3e-3  # Of the landmarks' mean squared norm. Single precision needs it.
_PENALTY_PER_ROW = 1e-5  # Likewise.
_LEAST_SLACK = 1e-3  # Of one minus a leverage.
_BLOCK_ROWS = 2048


class Linear(NamedTuple):
    weights: Float[Array, "F C"]
    bias: Float[Array, " C"]

    def __call__(self, features: Float[Array, "N F"]) -> Float[Array, "N C"]:
        return wide_product(features, self.weights) + self.bias


class Ridge(NamedTuple):
    """For centred targets Y, the coefficients B = (E'E + penalty I)^-1 E'Y on an embedding E of the pool.

    E = features landmarks' whiten - mean, which has a mean squared norm of one (Nyström's method).
    """

    landmarks: Float[Array, "R F"]
    whiten: Float[Array, "R R"]
    mean: Float[Array, " R"]
    embedding: Float[Array, "N R"]
    inverse: Float[Array, "R R"]
    # h = diag(E (E'E + penalty I)^-1 E') + 1 / N: a row's say in its own fit, and in the targets' mean.
    leverages: Float[Array, " N"]

    def coefficients(self, targets: Float[Array, "N C"]) -> Float[Array, "R C"]:
        return matmul(self.inverse, matmul(targets.T, self.embedding).T)

    def left_out(self, coefficients: Float[Array, "R C"], targets: Float[Array, "N C"]) -> Float[Array, "N C"]:
        """Each row's fit from all the other rows: (E B - h Y) / (1 - h) (Allen 1974)."""
        own = self.leverages[:, None]
        return (matmul(self.embedding, coefficients) - own * targets) / jnp.maximum(1 - own, _LEAST_SLACK)

    def linear(self, coefficients: Float[Array, "R C"]) -> Linear:
        """The same model on the features themselves, which holds no landmark."""
        weights = matmul(matmul(self.whiten, coefficients).T, self.landmarks).T
        return Linear(weights, -matmul(self.mean, coefficients))


@jax.default_matmul_precision("highest")
def factor_ridge(features: Float[Array, "N F"], is_row: Bool[Array, " N"], penalty: Array, rank: int) -> Ridge:
    """Exact for up to `rank` rows. More are projected on the span of so many random ones.

    Args:
      features: about centred. They may be in half precision; the result has the `penalty`'s.
      is_row: False for padding.
    """
    chex.assert_equal_shape_prefix([features, is_row], 1)
    chosen = np.sort(np.random.default_rng(0).permutation(len(features))[:rank])
    landmarks = jnp.where(is_row[chosen, None], features[chosen], 0).astype(penalty.dtype)
    kernel = wide_product(features, landmarks.T)
    square = jnp.where(is_row[chosen, None], kernel[chosen], 0)
    identity = jnp.eye(len(chosen), dtype=square.dtype)
    whiten = inverse_cholesky(square + (_JITTER * jnp.trace(square) / len(chosen) + 1e-12) * identity).T
    embedding = kernel @ whiten
    mean = jnp.mean(embedding, 0, where=is_row[:, None])
    embedding = jnp.where(is_row[:, None], embedding - mean, 0)
    moments = embedding.T @ embedding
    gain = lax.rsqrt(jnp.trace(moments) / is_row.sum() + 1e-6)
    root = inverse_cholesky(gain**2 * moments + (penalty + _PENALTY_PER_ROW * is_row.sum()) * identity)
    leverages = gain**2 * jnp.square(embedding @ root.T).sum(1) + 1 / is_row.sum()
    return Ridge(landmarks, gain * whiten, gain * mean, gain * embedding, root.T @ root, leverages)


def wide_product(features: Float[Array, "N F"], matrix: Float[Array, "F M"]) -> Float[Array, "N M"]:
    """In the `matrix`'s precision. Features in less are widened a block at a time, never whole."""
    if features.dtype == matrix.dtype or len(features) <= _BLOCK_ROWS:
        return matmul(features, matrix)

    def fill(index: Array, product: Array) -> Array:
        # The last block overlaps the one before.
        block = lax.dynamic_slice_in_dim(features, index * _BLOCK_ROWS, _BLOCK_ROWS)
        return lax.dynamic_update_slice_in_dim(product, matmul(block, matrix), index * _BLOCK_ROWS, 0)

    empty = jnp.zeros((len(features), matrix.shape[1]), matrix.dtype)
    return lax.fori_loop(0, -(-len(features) // _BLOCK_ROWS), fill, empty)
