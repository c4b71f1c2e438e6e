"""Linear algebra that is safe under `jit` and `vmap`, where batched LAPACK calls can deadlock."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jax.custom_batching import sequential_vmap
from jaxtyping import Array, Float, Int

from ssl_seq.runtime.devices import on_cpu

Matrix = Any  # A numpy or a JAX array. Results are of the same kind.
_ACCELERATOR_SLOTS = 32

eigh = sequential_vmap(lambda matrix: tuple(jnp.linalg.eigh(matrix)))
orthonormalize = sequential_vmap(lambda matrix: jnp.linalg.qr(matrix)[0])


@sequential_vmap
def inverse_cholesky(matrix: Float[Array, "D D"]) -> Float[Array, "D D"]:
    """The lower triangular M with M' M = matrix^-1."""
    identity = jnp.eye(len(matrix), dtype=matrix.dtype)
    return jax.scipy.linalg.solve_triangular(jnp.linalg.cholesky(matrix), identity, lower=True)


def matmul(a: Array, b: Array) -> Array:
    """In full precision. Accelerators would otherwise round float32 to a few bits."""
    return jnp.matmul(a, b, precision="highest")


class Factors(NamedTuple):
    inverse: Float[Array, "*batch D D"]
    log_determinant: Float[Array, "*batch"]
    cholesky: Float[Array, "*batch D D"]


def factorize(matrices: Float[Array, "*batch D D"]) -> Factors:
    """Of positive definite matrices, by the sweep operator (Goodnight 1979): a scan over columns."""
    size, limits = matrices.shape[-1], jnp.finfo(matrices.dtype)
    flat = matrices.reshape(-1, size, size)
    # Rounding can leave a singular matrix with a pivot of zero or less.
    least = limits.eps * jnp.diagonal(flat, axis1=1, axis2=2).T + limits.tiny**0.25

    def sweep(swept: Array, k: Array) -> tuple[Array, tuple]:
        is_k = jnp.arange(size) == k
        pivot = jnp.maximum(swept[:, k, k], least[k])[:, None]
        column = jnp.where(is_k, -1, swept[:, k])
        rest = jnp.where(is_k | is_k[:, None], 0, swept)
        factor = jnp.where(jnp.arange(size) >= k, swept[:, k] * lax.rsqrt(pivot), 0)
        swept = rest - column[:, :, None] * (column / pivot)[:, None, :]
        return swept, (jnp.log(pivot[:, 0]), factor)

    swept, (log_pivots, factors) = lax.scan(sweep, flat, jnp.arange(size))
    log_determinant = log_pivots.sum(0).reshape(matrices.shape[:-2])
    cholesky = jnp.moveaxis(factors, 0, -1).reshape(matrices.shape)
    return Factors(-swept.reshape(matrices.shape), log_determinant, cholesky)


def squared_distances(a: Float[Array, "A D"], b: Float[Array, "B D"]) -> Float[Array, "A B"]:
    norms = jnp.square(a).sum(1)[:, None] + jnp.square(b).sum(1)
    return jnp.maximum(norms - 2 * matmul(a, b.T), 0)


def unit_rows(rows: Float[Matrix, "N D"]) -> Float[Matrix, "N D"]:
    """Each row over its length. A row of zeros stays so."""
    xp = rows.__array_namespace__()
    return rows / xp.maximum(xp.linalg.norm(rows, axis=1, keepdims=True), 1e-9)


def sum_by(groups: Int[Array, " N"], values: Float[Array, "N *rest"], count: int) -> Float[Array, "count *rest"]:
    """The sum of each group's `values`, as a product: scattering rows is slow."""
    members = jax.nn.one_hot(groups, count, dtype=values.dtype)
    return jnp.tensordot(members, values, (0, 0), precision="highest")


def sum_rows(
    table: Float[Array, "V K"], rows: Int[Array, "F S"], weights: Float[Array, "F S"] | None
) -> Float[Array, "F K"]:
    """sum_s weights[f, s] table[rows[f, s]]: a sparse matrix product.

    None weighs every row as one.
    """

    def add(total: Array, slot: tuple[Array, Array | None]) -> tuple[Array, None]:
        row, weight = slot
        taken = table.at[row].get(mode="promise_in_bounds", wrap_negative_indices=False)
        return total + (taken if weight is None else taken * weight[:, None]), None

    zeros = jnp.zeros((len(rows), table.shape[1]), table.dtype)
    slots = rows.T, None if weights is None else weights.T
    # On a CPU a slot at a time is far faster than one gather. An accelerator pays for each step
    # instead.
    return lax.scan(add, zeros, slots, unroll=1 if on_cpu() else _ACCELERATOR_SLOTS)[0]
