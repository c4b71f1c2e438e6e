"""Vectors that describe whole sequences, from the views that give no frames."""

import dataclasses
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, ArrayLike, Float

from ssl_seq.core import Sequences
from ssl_seq.features.sampling import Sampled
from ssl_seq.features.view import View
from ssl_seq.runtime.devices import on_cpu
from ssl_seq.runtime.programs import jit
from ssl_seq.runtime.threads import map_in_threads, thread_count

_CPU_BLOCK, _ACCELERATOR_BLOCK = 16, 512  # Sequences.
_CHUNK = 1024  # The most sequences in one call.
_SCALING_CHUNKS = 2
_HALVED = 8192  # A larger pool's vectors are kept in half precision.
_BOUND = 6.0  # In deviations.
_LEAST_SPREAD = 1e-3  # Of the mean spread.

Vectors = tuple[Float[Array, "N W"], ...]


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True, kw_only=True)
class Described(Sequences):
    """Sequences that also have some standardised vectors each."""

    vectors: Vectors

    def take(self, rows: ArrayLike, distinct: bool = False) -> "Described":
        vectors = tuple(jnp.asarray(x)[jnp.asarray(rows)] for x in self.vectors)
        return Described(**vars(super().take(rows, distinct)), vectors=vectors)


def vectors_of(batch: Sequences) -> Vectors:
    return batch.vectors if isinstance(batch, Described) else ()


def described(batch: Sequences, vectors: Vectors) -> Sequences:
    """The `batch` with these `vectors` in place of any that it has."""
    fields = {field.name: getattr(batch, field.name) for field in dataclasses.fields(Sequences)}
    return Described(**fields, vectors=vectors) if vectors else Sequences(**fields)


class Scale(NamedTuple):
    center: Float[np.ndarray, " W"]
    factor: Float[np.ndarray, " W"]

    def __call__(self, vectors: Any) -> Any:
        """[N, W] numpy or JAX `vectors` in deviations from the pool's mean, up to a bound."""
        return ((vectors - self.center) * self.factor).clip(-_BOUND, _BOUND)


def fit_scale(vectors: Float[np.ndarray, "N W"], least_spread: float = _LEAST_SPREAD) -> Scale:
    """An entry that never varies is dropped. `least_spread` is a share of the entries' mean spread."""
    spreads = vectors.std(0)
    varies = vectors.max(0) > vectors.min(0)
    return Scale(vectors.mean(0), varies / (spreads + least_spread * spreads.mean() + ~varies))


class VectorView(NamedTuple):
    view: View
    params: Any
    scales: tuple[Scale, ...]

    def __call__(self, batch: Sampled) -> Vectors:
        raw = _raw_vectors(self.view, self.params, batch)
        return tuple(scale(vectors) for scale, vectors in zip(self.scales, raw, strict=True))


def _raw_vectors(view: View, params: Any, batch: Sampled) -> Vectors:
    """In blocks of sequences of like lengths, since a view may read a block to its longest."""
    size = min(batch.count, _CPU_BLOCK if on_cpu() else _ACCELERATOR_BLOCK)
    order = jnp.argsort(-batch.lengths)
    blocks = jnp.pad(order, (0, -batch.count % size), "edge").reshape(-1, size)

    def unless_padding(rows: Array) -> Vectors:
        block = batch.take(rows)
        empty = jax.tree.map(jnp.zeros_like, jax.eval_shape(view.vectors, params, block))
        return lax.cond(block.lengths.any(), lambda: view.vectors(params, block), lambda: empty)

    places = jnp.zeros_like(order).at[order].set(jnp.arange(batch.count))
    return tuple(lax.collapse(x, 0, 2)[places] for x in lax.map(unless_padding, blocks))


@jit
def _raw_of_rows(view: View, params: Any, pool: Sampled, rows: Array) -> Vectors:
    return _raw_vectors(view, params, pool.take(rows))


def fit_vector_view(view: View, params: Any, pool: Sampled) -> tuple[VectorView, Vectors]:
    """The view with its scales, and the vectors of the concrete `pool`, which are computed only once."""
    count = thread_count() * -(-pool.count // (thread_count() * _CHUNK))
    order = np.random.default_rng(0).permutation(pool.count)  # The pool may be sorted by class.
    chunks = np.resize(order, (count, -(-pool.count // count)))

    def raw(rows: np.ndarray) -> list[np.ndarray]:
        found = [np.asarray(x) for x in _raw_of_rows(view, params, pool, rows)]
        if not all(np.isfinite(x).all() for x in found):
            raise ValueError(f"The view {view.name!r} gives values that are not finite.")
        return found

    first = map_in_threads(raw, list(chunks[:_SCALING_CHUNKS]))
    is_real = np.asarray(pool.lengths)[chunks[:_SCALING_CHUNKS].ravel()[: pool.count]] > 0
    by_vector = list(zip(*first, strict=True))
    scales = map_in_threads(lambda parts: fit_scale(np.concatenate(parts)[: pool.count][is_real]), by_vector)
    dtype = np.float16 if pool.count > _HALVED else pool.frames.dtype
    vectors = [np.zeros((pool.count, len(scale.center)), dtype) for scale in scales]

    def fill(index: int) -> None:
        parts = first[index] if index < len(first) else raw(chunks[index])
        for whole, scale, part in zip(vectors, scales, parts, strict=True):
            whole[chunks[index]] = scale(part)

    map_in_threads(fill, range(count))
    # One at a time, so that only one is ever held twice.
    return VectorView(view, params, tuple(scales)), tuple(jax.device_put(vectors.pop(0)) for _ in scales)
