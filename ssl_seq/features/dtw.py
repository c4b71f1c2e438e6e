"""Dynamic time warping between many sequences of one length, in blocks that stay in cache."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

_DIAGONAL_WEIGHT = 1.5
_FAR = 1e12  # The squared distance to a frame outside its sequence.


def _block_distances(x: Array, y: Array) -> Array:
    """[A, B] distances between `x` [A, T, D] and `y` [B, T, D], within a band of a third of T.

    The cells of an antidiagonal do not depend on each other. Step i fills two: cells (i - a, i + a) and
    (i - a, i + a + 1), for all offsets a in the band.
    """
    length, reach = x.shape[1], max(1, round(x.shape[1] / 6))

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
        return jnp.sqrt(jnp.maximum(jnp.matmul(rows, columns, precision="highest"), 0))

    def best(diagonal: Array, sides: list[Array], cost: Array) -> Array:
        return jnp.minimum(diagonal + _DIAGONAL_WEIGHT * cost, jnp.minimum(*sides) + cost)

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
    blocks = -(-count // (256 if jax.default_backend() == "cpu" else 2048))
    size = 8 * -(-count // (8 * blocks))
    padded = jnp.pad(values, [(0, -count % size)] + [(0, 0)] * (values.ndim - 1))
    return padded.reshape(-1, size, *values.shape[1:])


def dtw_between(block: Array, frames: Array) -> Array:
    """[B, N] distances from each of one `block` [B, T, D] to each of `frames` [N, T, D]."""
    distances = lax.map(lambda other: _block_distances(block, other), in_blocks(frames))
    return distances.swapaxes(0, 1).reshape(len(block), -1)[:, : len(frames)]


def dtw_distances(frames: Array) -> Array:
    """[N, N] distances among `frames` [N, T, D]."""
    count, padded = len(frames), in_blocks(frames)
    blocks, size, *_ = padded.shape
    # Distances are symmetric, so the blocks above the diagonal are copies of those below it.
    rows, columns = np.tril_indices(blocks)
    lower = lax.map(lambda pair: _block_distances(padded[pair[0]], padded[pair[1]]), (rows, columns))
    grid = jnp.zeros((blocks, blocks, size, size), frames.dtype)
    grid = grid.at[columns, rows].set(lower.mT).at[rows, columns].set(lower)
    return grid.swapaxes(1, 2).reshape(blocks * size, -1)[:count, :count]
