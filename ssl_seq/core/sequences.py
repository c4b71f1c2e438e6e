"""A ragged batch of sequences, as a pytree."""

import dataclasses
from collections.abc import Iterable

import chex
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Int, Shaped

_LOOSE_FILL = 0.25  # Sequences that fill less of their padded block than this are very uneven.
_FEWEST_COARSE_SEQUENCES = 16
_LONGEST_COARSE_FILL = 256  # Frames for each of those.


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Sequences:
    """N sequences that point into one array of frames, so that memory follows the frames and subsets copy none.

    Attributes:
      frames: rows that no sequence points to are padding.
      starts: the row of each sequence's first frame.
      lengths: a sequence of length 0 is padding.
      max_length: static bound on `lengths`.
      max_frames: static bound on the sum of `lengths`.
      is_loose: whether that bound is likely far too high, as it is for a subset of very uneven
        sequences.
    """

    frames: Float[Array, "F D"]
    starts: Int[Array, " N"]
    lengths: Int[Array, " N"]
    max_length: int = dataclasses.field(metadata={"static": True})
    max_frames: int = dataclasses.field(metadata={"static": True})
    is_loose: bool = dataclasses.field(default=False, metadata={"static": True})

    @property
    def count(self) -> int:
        return self.lengths.shape[-1]

    def take(self, rows: ArrayLike, distinct: bool = False) -> "Sequences":
        """The sequences at `rows`.

        Promising that no row repeats gives a tighter bound, and so less work.
        """
        rows = jnp.asarray(rows)
        bound = len(rows) * self.max_length
        bound = min(bound, self.max_frames) if distinct else bound
        starts, lengths = jnp.asarray(self.starts)[rows], jnp.asarray(self.lengths)[rows]
        is_loose = self.is_loose or self.max_frames < _LOOSE_FILL * self.count * self.max_length
        return Sequences(self.frames, starts, lengths, self.max_length, bound, is_loose)

    def with_frames(self, frames: Shaped[Array, "F ..."]) -> "Sequences":
        """The same sequences over other per-frame values."""
        return dataclasses.replace(self, frames=frames)


def round_up(size: int, steps_per_doubling: int = 4) -> int:
    """The next of a few sizes, so that similar inputs share one compiled program."""
    step = max(1, 2 ** max(size - 1, 1).bit_length() // (2 * steps_per_doubling))
    return max(1, -(-size // step) * step)


def from_flat(frames: ArrayLike, lengths: ArrayLike, count: int | None = None, coarse: bool = False) -> Sequences:
    """Sequences from concrete frames [sum of lengths, D] laid end to end.

    Args:
      count: add empty sequences to reach this many.
      coarse: round every size, the count too, up to a power of two, so that a compiled program is
        nearly always found.
    """
    frames, lengths = np.asarray(frames), np.asarray(lengths, np.int32)
    if frames.ndim != 2 or lengths.sum() != len(frames):
        raise ValueError(f"Expected frames of shape [{lengths.sum()}, channels], got {list(frames.shape)}.")
    steps = 1 if coarse else 4
    count = count or (round_up(max(len(lengths), _FEWEST_COARSE_SEQUENCES), steps) if coarse else len(lengths))
    longest = round_up(int(lengths.max()), steps)
    lengths = np.pad(lengths, (0, count - len(lengths)))
    dtype = jax.dtypes.canonicalize_dtype(frames.dtype if frames.dtype.kind == "f" else float)
    fewest_rows = coarse * _FEWEST_COARSE_SEQUENCES * min(longest, _LONGEST_COARSE_FILL)
    padded = np.zeros((round_up(max(len(frames), fewest_rows), steps), frames.shape[1]), dtype)
    padded[: len(frames)] = frames
    starts = np.where(lengths > 0, np.cumsum(lengths, dtype=np.int32) - lengths, 0)
    return jax.device_put(Sequences(padded, starts, lengths, longest, len(padded)))  # type: ignore[arg-type]


def pack(sequences: Iterable[ArrayLike]) -> Sequences:
    """Sequences from a list of concrete [T, D] or [T] arrays."""
    arrays = [np.asarray(sequence) for sequence in sequences]
    frames = np.concatenate(arrays)
    return from_flat(frames.reshape(len(frames), -1), np.array([len(array) for array in arrays]))


def from_padded(frames: ArrayLike, lengths: ArrayLike | None = None) -> Sequences:
    """Sequences from [N, T, D] frames, which may be traced.

    What lies past `lengths` [N] is never read.
    """
    frames = jnp.asarray(frames)
    chex.assert_rank(frames, 3, exception_type=ValueError)
    count, width, _ = frames.shape
    lengths = jnp.full(count, width) if lengths is None else jnp.asarray(lengths)
    starts = jnp.arange(count) * width
    return Sequences(frames.reshape(count * width, -1), starts, lengths, width, count * width)


def unpack(sequences: Sequences) -> list[np.ndarray]:
    """The list of [T, ...] arrays, on the host."""
    frames = np.asarray(sequences.frames)
    spans = zip(np.asarray(sequences.starts), np.asarray(sequences.lengths), strict=True)
    return [frames[start : start + length] for start, length in spans]


def frame_index(sequences: Sequences) -> tuple[Int[Array, " S"], Int[Array, " S"], Bool[Array, " S"]]:
    """For S = `max_frames` slots, in order: the sequence, the time within it, and whether the slot holds a frame."""
    ends = jnp.cumsum(sequences.lengths)
    slots = jnp.arange(sequences.max_frames)
    owner = jnp.cumsum(jnp.zeros_like(slots).at[ends].add(1, mode="drop"))
    is_frame = slots < ends[-1]
    owner = jnp.where(is_frame, owner, 0)
    return owner, jnp.where(is_frame, slots - (ends - sequences.lengths)[owner], 0), is_frame
