"""Linear algebra that is safe under `jit` and `vmap`, where batched LAPACK calls can deadlock."""

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.custom_batching import sequential_vmap

eigh = sequential_vmap(lambda matrix: tuple(jnp.linalg.eigh(matrix)))
orthonormalize = sequential_vmap(lambda matrix: jnp.linalg.qr(matrix)[0])


def factorize(matrices: Array) -> tuple[Array, Array, Array]:
    """The inverse, log-determinant and Cholesky factor of positive definite matrices [..., D, D].

    This is the sweep operator, a scan over columns.
    """
    size = matrices.shape[-1]
    flat = matrices.reshape(-1, size, size)
    # Rounding can leave a singular matrix with a pivot of zero or less.
    least = jnp.finfo(flat.dtype).eps * jnp.diagonal(flat, axis1=1, axis2=2).T + jnp.finfo(flat.dtype).tiny ** 0.25

    def sweep(swept: Array, k: Array) -> tuple[Array, tuple]:
        is_k = jnp.arange(size) == k
        pivot = jnp.maximum(swept[:, k, k], least[k])[:, None]
        column = jnp.where(is_k, -1, swept[:, k])
        rest = jnp.where(is_k | is_k[:, None], 0, swept)
        factor = jnp.where(jnp.arange(size) >= k, swept[:, k] * lax.rsqrt(pivot), 0)
        return rest - column[:, :, None] * (column / pivot)[:, None, :], (jnp.log(pivot[:, 0]), factor)

    swept, (log_pivots, factors) = lax.scan(sweep, flat, jnp.arange(size))
    cholesky = jnp.moveaxis(factors, 0, -1).reshape(matrices.shape)
    return -swept.reshape(matrices.shape), log_pivots.sum(0).reshape(matrices.shape[:-2]), cholesky


def squared_distances(a: Array, b: Array) -> Array:
    """[A, B] between the rows of `a` and of `b`."""
    products = jnp.matmul(a, b.T, precision="highest")
    return jnp.maximum(jnp.square(a).sum(1)[:, None] + jnp.square(b).sum(1) - 2 * products, 0)


def sum_by(groups: Array, values: Array, count: int) -> Array:
    """[count, ...] sums of `values` [N, ...], as a product: scattering rows is slow."""
    return jnp.tensordot(jax.nn.one_hot(groups, count, dtype=values.dtype), values, (0, 0), precision="highest")


def sum_rows(table: Array, rows: Array, weights: Array | None) -> Array:
    """[F, K] the sum of the `rows` [F, S] of `table` times `weights` [F, S]: a sparse matrix product."""

    def add(total: Array, slot: tuple[Array, Array | None]) -> tuple[Array, None]:
        taken = table.at[slot[0]].get(mode="promise_in_bounds", wrap_negative_indices=False)
        return total + (taken if slot[1] is None else taken * slot[1][:, None]), None

    # On a CPU a slot at a time is far faster than one gather. An accelerator pays for each step instead.
    total, at_once = jnp.zeros((len(rows), table.shape[1]), table.dtype), 1 if jax.default_backend() == "cpu" else 32
    return lax.scan(add, total, (rows.T, None if weights is None else weights.T), unroll=at_once)[0]
