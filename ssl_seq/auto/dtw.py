"""Dynamic time warping between many sequences of one length, in blocks that stay in cache."""

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

from ssl_seq.auto.recipe import RECIPE
from ssl_seq.core import matmul
from ssl_seq.runtime.devices import on_cpu

_CPU_BLOCK, _ACCELERATOR_BLOCK = 256, 2048  # Sequences.
_FAR = 1e12  # The squared distance to a frame outside its sequence.


def _block_distances(x: Float[Array, "A T D"], y: Float[Array, "B T D"]) -> Float[Array, "A B"]:
    """total(T, T) / T within a band (Sakoe and Chiba 1978), where c is the distance of two frames and

        total(i, j) = min(total(i - 1, j - 1) + diagonal weight c, total(i - 1, j) + c, total(i, j - 1) + c).

    The cells of an antidiagonal do not depend on each other. Step i fills two: cells (i - a, i + a)
    and (i - a, i + a + 1), for all offsets a in the band.
    """
    length, reach = x.shape[1], max(1, round(x.shape[1] * RECIPE.dtw_reach))

    def extended(frames: Array, norm_first: bool) -> Array:
        """Frames whose dot products are squared distances, with far frames on both sides."""
        frames = jnp.pad(frames.swapaxes(0, 1), [(reach, reach), (0, 0), (0, 0)])
        outside = jnp.pad(jnp.zeros(length), reach, constant_values=_FAR)[:, None, None]
        norm = jnp.square(frames).sum(-1, keepdims=True) + outside.astype(frames.dtype)
        parts = [frames, norm, jnp.ones_like(norm)] if norm_first else [-2 * frames, jnp.ones_like(norm), norm]
        return jnp.concatenate(parts, -1)

    backward, forward = extended(x, True)[::-1], extended(y, False).swapaxes(1, 2)

    def cost(i: Array, shift: int) -> Array:
        rows = lax.dynamic_slice_in_dim(backward, length - 1 - i, 2 * reach + 1 - shift)
        columns = lax.dynamic_slice_in_dim(forward, i + shift, 2 * reach + 1 - shift)
        return jnp.sqrt(jnp.maximum(matmul(rows, columns), 0))

    def best(diagonal: Array, sides: list[Array], cost: Array) -> Array:
        return jnp.minimum(diagonal + RECIPE.dtw_diagonal_weight * cost, jnp.minimum(*sides) + cost)

    def step(carry: tuple[Array, Array], i: Array) -> tuple[tuple[Array, Array], None]:
        even, odd = carry
        sides = [jnp.pad(odd, [(n, 1 - n), (0, 0), (0, 0)], constant_values=_FAR) for n in (0, 1)]
        even = best(even, sides, cost(i, 0))
        return (even, best(odd, [even[:-1], even[1:]], cost(i, 1))), None

    far = jnp.full((2 * reach + 1, len(x), len(y)), _FAR, x.dtype)
    (even, _), _ = lax.scan(step, (far.at[reach].set(0), far[1:]), jnp.arange(length))
    return even[reach] / length


def in_blocks(values: Array) -> Array:
    """[blocks, size, ...] the rows of `values` and some zeros, in blocks of the size that is best compared at once."""
    count = len(values)
    blocks = -(-count // (_CPU_BLOCK if on_cpu() else _ACCELERATOR_BLOCK))
    size = 8 * -(-count // (8 * blocks))
    padded = jnp.pad(values, [(0, -count % size)] + [(0, 0)] * (values.ndim - 1))
    return padded.reshape(-1, size, *values.shape[1:])


def dtw_between(block: Float[Array, "B T D"], frames: Float[Array, "N T D"]) -> Float[Array, "B N"]:
    distances = lax.map(lambda other: _block_distances(block, other), in_blocks(frames))
    return distances.swapaxes(0, 1).reshape(len(block), -1)[:, : len(frames)]


def dtw_distances(frames: Float[Array, "N T D"]) -> Float[Array, "N N"]:
    count, padded = len(frames), in_blocks(frames)
    blocks, size, *_ = padded.shape
    # Distances are symmetric, so the blocks above the diagonal are copies of those below it.
    rows, columns = np.tril_indices(blocks)
    lower = lax.map(lambda pair: _block_distances(padded[pair[0]], padded[pair[1]]), (rows, columns))
    grid = jnp.zeros((blocks, blocks, size, size), frames.dtype)
    grid = grid.at[columns, rows].set(lower.mT).at[rows, columns].set(lower)
    return grid.swapaxes(1, 2).reshape(blocks * size, -1)[:count, :count]
