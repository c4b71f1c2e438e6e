"""A list of fitted views, as one pure map from sequences to sequences.

It is kept in the fitted model.
"""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

from ssl_seq.core import Sequences, from_padded, matmul
from ssl_seq.features.sampling import Sampled, sampled
from ssl_seq.features.vectors import VectorView, described, vectors_of
from ssl_seq.features.view import View
from ssl_seq.models import project
from ssl_seq.runtime.devices import on_cpu
from ssl_seq.runtime.programs import jit

_CPU_NUMBERS, _ACCELERATOR_NUMBERS = 2**20, 2**27  # In the largest array of one block of sequences.
_NUMBERS_PER_SAMPLE, _NUMBERS_PER_CHANNEL = 512, 64  # About what a view makes of one sample.
_LENGTH_BOUND = 4  # In deviations.


class Reading(NamedTuple):
    """How sequences are read for the views; see `sampled`."""

    channels: Float[Array, "D kept"]
    windows: Float[Array, "T L"]
    outstanding: Float[Array, ""] | None


class FittedView(NamedTuple):
    view: View
    params: Any
    mean: Float[Array, " W"]
    axes: Float[Array, "W R"]


class FrameFeatures(NamedTuple):
    """Each sequence becomes T frames of its views' channels, side by side.

    With no views it stays as it is.

    Attributes:
      log_length: the centre and scale of one last channel, the sequence's log length, if there is
        one.
      vector_views: their vectors go beside the frames, before any that the batch came with.
    """

    views: tuple[FittedView, ...] = ()
    reading: Reading | None = None
    log_length: Float[Array, "2"] | None = None
    vector_views: tuple[VectorView, ...] = ()

    @property
    def widths(self) -> tuple[int, ...]:
        """How many of the result's channels each view fills, in order."""
        return tuple(fitted.axes.shape[1] for fitted in self.views)

    def __call__(self, batch: Sequences) -> Sequences:
        return _transform(self, batch) if self.views else batch


def _describe(features: FrameFeatures, batch: Sampled) -> Float[Array, "N T channels"]:
    parts = [matmul(view.frames(params, batch) - mean, axes) for view, params, mean, axes in features.views]
    if features.log_length is not None:
        center, scale = features.log_length
        length = (jnp.log(jnp.maximum(batch.lengths, 1)) - center) * scale
        length = jnp.clip(length, -_LENGTH_BOUND, _LENGTH_BOUND).astype(parts[0].dtype)
        parts.append(jnp.broadcast_to(length[:, None, None], (*parts[0].shape[:2], 1)))
    return jnp.concatenate(parts, -1)


@jit
def _transform(features: FrameFeatures, batch: Sequences) -> Sequences:
    """A block of sequences at a time, and none for padding."""
    assert features.reading is not None
    channels, windows, outstanding = features.reading
    read = sampled(project(described(batch, ()), channels), windows, outstanding)
    numbers = windows.shape[1] * max(_NUMBERS_PER_SAMPLE, _NUMBERS_PER_CHANNEL * channels.shape[1])
    most = max(1, (_CPU_NUMBERS if on_cpu() else _ACCELERATOR_NUMBERS) // numbers)
    blocks = -(-batch.count // most)
    size = -(-batch.count // blocks)
    rows = jnp.minimum(jnp.arange(blocks * size), batch.count - 1).reshape(blocks, size)
    shape = size, len(windows), sum(features.widths) + (features.log_length is not None)

    def unless_padding(rows: Array) -> Array:
        block = read.take(rows)
        empty = jnp.zeros(shape, read.frames.dtype)
        return lax.cond(block.lengths.any(), lambda: _describe(features, block), lambda: empty)

    frames = lax.map(unless_padding, rows).reshape(-1, *shape[1:])[: batch.count]
    vectors = tuple(x for view in features.vector_views for x in view(read)) + vectors_of(batch)
    return described(from_padded(frames, jnp.where(batch.lengths > 0, len(windows), 0)), vectors)
