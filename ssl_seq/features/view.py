"""A view: one way to describe sequences, which is fitted on a pool and needs no labels."""

import dataclasses
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from ssl_seq.core import Sequences
from ssl_seq.features.sampling import Sampled, shorten, stretch_index, triangular_windows
from ssl_seq.runtime.programs import jit

_SAMPLE_SEQUENCES = 256
FIRST_LOOK = 128  # So many of those set a view's scales.
_BLOCK = 32


@jax.tree_util.register_static
@dataclasses.dataclass(frozen=True)
class View:
    """A pair of functions.

    Frames are centred and projected on their principal axes. `auto` standardises vectors and keeps
    them whole; other methods take them as frames that never change.

    Attributes:
      name: what a model file knows it by.
      fit: `fit(pool, key) -> params`, on concrete arrays. The params are an array, a dict of them,
        or None.
      apply: `apply(params, batch)` in JAX gives frames [N, any length, W], vectors [N, W], or a
        tuple of such vectors.
      standardize: whether the W channels are brought to one scale first.
      whitening: each principal axis is divided by this power of its variance.
    """

    name: str
    fit: Callable[[Sampled, Array], Any]
    apply: Callable[[Any, Sampled], Array | tuple[Array, ...]]
    standardize: bool = True
    whitening: float = 0.0

    def gives_vectors(self, params: Any, batch: Sampled) -> bool:
        return _shapes_of(self, params, batch)[0].ndim == 2

    def vectors(self, params: Any, batch: Sampled) -> tuple[Array, ...]:
        """What `apply` gives, checked."""
        values = self.apply(params, batch)
        parts = tuple(map(jnp.asarray, values if isinstance(values, tuple) and values else [values]))
        for part in parts:
            if part.ndim not in ((2, 3) if len(parts) == 1 else (2,)) or len(part) != batch.count or part.size == 0:
                shapes = "[sequences, frames, width] or [sequences, width]"
                raise ValueError(f"The view {self.name!r} must give {shapes}, not {list(part.shape)}.")
        return tuple(part.astype(batch.frames.dtype) for part in parts)

    def frames(self, params: Any, batch: Sampled) -> Float[Array, "N T W"]:
        """What `apply` gives, at the batch's own T. A vector is the same in every frame."""
        values, length = jnp.concatenate(self.vectors(params, batch), -1), len(batch.windows)
        values = values.reshape(batch.count, -1, values.shape[-1])
        if values.shape[1] < length:
            return values[:, stretch_index(length, values.shape[1])]
        return shorten(values, triangular_windows(values.shape[1], length))


def pool_lengths(pool: Sequences) -> Int[np.ndarray, " N"]:
    """Of the sequences that are not padding."""
    lengths = np.asarray(pool.lengths)
    return lengths[lengths > 0]


def draw_sample(pool: Sequences, key: Array) -> tuple[Int[np.ndarray, " M"], np.random.Generator]:
    """The rows of a concrete pool to fit on, in whole blocks; and the generator that drew them."""
    random = np.random.default_rng(np.asarray(jax.random.key_data(key)))
    rows = random.permutation(np.flatnonzero(np.asarray(pool.lengths)))[:_SAMPLE_SEQUENCES]
    return np.resize(rows, -(-len(rows) // _BLOCK) * _BLOCK), random


def measure_sample(function: Callable[[Any, Sampled], Any], params: Any, pool: Sampled, rows: np.ndarray) -> Any:
    """`function(params, batch)` of rows from `draw_sample`, a block at a time, as numpy arrays."""
    blocks = [_measure_block(function, params, pool, block) for block in rows.reshape(-1, _BLOCK)]
    return jax.tree.map(lambda *parts: np.concatenate(parts), *blocks)


def samples_of(pool: Sampled, rows: np.ndarray) -> Float[np.ndarray, "M*L D"]:
    return measure_sample(_samples, None, pool, rows).reshape(-1, pool.frames.shape[1])


def _samples(_: None, batch: Sampled) -> Array:
    return batch.samples


def _of_rows(function: Callable[[Any, Sampled], Any], params: Any, pool: Sampled, rows: Array) -> Any:
    return function(params, pool.take(rows))


_shapes_of = jit(View.vectors).eval_shape  # Under `jit`, so that it is traced only once.
_measure_block = jit(_of_rows, static="function")


def like_frames(pool: Sequences, values: Any) -> Any:
    """A pytree of arrays on the device, with its floats of the frames' type."""
    dtype = pool.frames.dtype
    arrays = jax.tree.map(np.asarray, values)
    return jax.device_put(jax.tree.map(lambda x: x.astype(dtype) if x.dtype.kind == "f" else x, arrays))
