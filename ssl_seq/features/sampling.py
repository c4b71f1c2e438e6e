"""Reads ragged sequences at a fixed number of times, one in each equal part, so that all have one length."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Int

from ssl_seq.core import Sequences, frame_index

# In frames. The middles of longer parts would alias with a period, and miss short events.
_LONG_PART = 2
_GOLDEN = 2654435769  # 2^32 over the golden ratio.


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True, kw_only=True)
class Sampled(Sequences):
    """Sequences that are also read at L times each. Views take these, and give T frames for each.

    Attributes:
      times: the frame that stands for each part of a sequence; -1 where the part's middle does.
      windows: the weights that shorten L samples to T means.
    """

    times: Int[Array, "N L"]
    windows: Float[Array, "T L"]

    def take(self, rows: ArrayLike, distinct: bool = False) -> "Sampled":
        return Sampled(**vars(super().take(rows, distinct)), times=self.times[jnp.asarray(rows)], windows=self.windows)

    def evenly(self, count: int) -> "Sampled":
        """The same sequences, read at the middles of `count` equal parts."""
        return dataclasses.replace(self, times=jnp.full((self.count, count), -1))

    @property
    def samples(self) -> Float[Array, "N L D"]:
        """The frames at those times; between two frames, interpolated."""
        count = self.times.shape[1]
        middles = (jnp.arange(count) + 0.5) * (self.lengths[:, None] / count) - 0.5
        times = jnp.where(self.times < 0, middles, self.times)
        before = jnp.floor(times).astype(int)
        first, second = self._frames_at(before), self._frames_at(before + 1)
        return first + (times - before)[..., None].astype(first.dtype) * (second - first)

    def around(self, offsets: Int[Array, "*taps"] | np.ndarray) -> Float[Array, "N L *taps D"]:
        """The frames at `offsets` from those times, at the sequences' own rate."""
        count = self.times.shape[1]
        middles = (2 * jnp.arange(count) + 1) * self.lengths[:, None].astype(jnp.uint32) // (2 * count)
        times = jnp.where(self.times < 0, middles.astype(int), self.times)
        return self._frames_at(times.reshape(-1, count, *[1] * offsets.ndim) + offsets)

    def _frames_at(self, times: Int[Array, "N *rest"]) -> Float[Array, "N *rest D"]:
        """A sequence's first and last frames go on for ever."""
        starts, lengths = (x.reshape(-1, *[1] * (times.ndim - 1)) for x in (self.starts, self.lengths))
        rows = starts + jnp.maximum(jnp.minimum(times, lengths - 1), 0)
        return jnp.take(self.frames, rows, axis=0, mode="clip")


def sampled(batch: Sequences, windows: Float[Array, "T L"], outstanding: Array | float | None) -> Sampled:
    """The batch read at L times.

    A long part is read at the frame that most exceeds `outstanding` in any channel, or else at one
    drawn at random. Without `outstanding`, every part is read at its middle.
    """
    count = windows.shape[1]
    times = jnp.full((batch.count, count), -1)
    if outstanding is not None and batch.max_length > _LONG_PART * count:
        owner, time, is_frame = frame_index(batch)
        lengths = batch.lengths[owner]
        part = jnp.minimum((time * (count / lengths)).astype(int), count - 1)
        size = jnp.abs(batch.frames).max(1)[batch.starts[owner] + time]
        draw = golden_fractions(jnp.square(time.astype(jnp.uint32)))  # The same in any batch.
        claim = jnp.where(size > outstanding, 1 + size, draw)
        claim = jnp.where(is_frame & (lengths > _LONG_PART * count), claim, -1)
        best = jnp.zeros(times.shape, claim.dtype).at[owner, part].max(claim)
        times = times.at[owner, part].max(jnp.where(claim == best[owner, part], time, -1))
    return Sampled(**vars(batch), times=times, windows=windows)


def golden_fractions(numbers: Array) -> Array:
    """The fractional parts of uint32 `numbers` over the golden ratio.

    They cover [0, 1) more evenly than draws.
    """
    return numbers * jnp.uint32(_GOLDEN) / 2.0**32


def triangular_windows(count: int, length: int) -> Float[np.ndarray, "length count"]:
    """Weights that shorten `count` samples to `length` overlapping means."""
    gaps = (np.arange(count) + 0.5) * length / count - 0.5 - np.arange(length)[:, None]
    windows = np.maximum(1 - np.abs(gaps), 0)
    return windows / windows.sum(1, keepdims=True)


def shorten(samples: Float[Array, "N L *rest"], windows: Array | np.ndarray) -> Float[Array, "N T *rest"]:
    """The means of the `samples` under the `windows` [T, L]."""
    if windows.shape[0] == windows.shape[1]:
        return samples
    return jnp.einsum("tl,nl...->nt...", jnp.asarray(windows, samples.dtype), samples, precision="highest")


def stretch_index(count: int, length: int) -> Int[np.ndarray, " count"]:
    """For each of `count` equal parts, which of `length` equal parts holds its middle."""
    return (2 * np.arange(count) + 1) * length // (2 * count)
