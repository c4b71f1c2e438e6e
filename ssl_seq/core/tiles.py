"""Lays a ragged batch out for the chain kernel.

Sequences are sorted by length and dealt into chunks of a few hundred lanes. Each chunk is cut along time into tiles
of a few frames, as many as its longest sequence needs. One scan over the tiles then does work in proportion to the
frames, whatever the lengths, on arrays that stay in cache and have the batch on their last axis.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from ssl_seq.core.sequences import Sequences

_STEPS = 8  # Frames per tile: the interval at which scores are renormalised and gradients checkpointed.
_CPU_CELLS = 330_000  # Cells per step: enough for XLA to use several cores, few enough for the cache.
_ACCELERATOR_CELLS = 32_000_000
_FEWEST_GROUPED_LANES = 16


class Tiles(NamedTuple):
    """The scan's inputs."""

    frames: Array  # [tiles, steps, lanes, D]
    time: Array  # [tiles] time of the tile's first step
    lengths: Array  # [tiles, lanes]
    group: Array  # [tiles] the class that all of the tile's sequences share, if grouped


def _ceil(a: int | Array, b: int) -> int | Array:
    return (a + b - 1) // b


def lane_count(sequences: Sequences, cells: int, groups: int = 1) -> int:
    """Lanes per chunk, when a lane holds `cells` numbers and no chunk may mix the `groups`."""
    filled = sequences.max_frames // sequences.max_length  # The lanes that the frames would fill without gaps.
    if jax.default_backend() != "cpu":  # Steps cost more than padding here.
        most = min(_ACCELERATOR_CELLS // cells, 16 * filled)
    elif groups == 1 and filled >= 0.7 * sequences.count:
        most = _CPU_CELLS // cells
    else:  # A group's first chunk may be nearly all padding, so it must be a small part of the whole.
        most = min(_CPU_CELLS // cells, filled // (2 if groups == 1 else 4 * groups))
    lanes = int(_ceil(sequences.count, int(_ceil(sequences.count, max(most, 1)))))
    if lanes < 8:
        return lanes
    lanes = 8 * int(_ceil(lanes, 8))
    return lanes + 16 if lanes in (128, 256, 512) else lanes  # Rows of those sizes collide in the cache.


def grouping_pays(sequences: Sequences, cells: int, groups: int) -> bool:
    """Whether to score each sequence under its own class alone, rather than under all of them at once."""
    on_cpu = jax.default_backend() == "cpu"
    return on_cpu and groups > 2 and lane_count(sequences, cells, groups) >= _FEWEST_GROUPED_LANES


def emits_by_tile(cells: int) -> bool:
    """Whether to score a tile's `cells` at once. On a CPU, large tiles are faster scored inside each step."""
    return jax.default_backend() != "cpu" or cells <= 2 * _CPU_CELLS


def lay_out(sequences: Sequences, lanes: int, group: Array, groups: int) -> tuple[Tiles, Array, Array]:
    """The tiles, and for each sequence the tile and the lane in which its result appears.

    Args:
      group: [N] integers below `groups`. Each chunk holds sequences of one group.
    """
    count, longest = sequences.count, sequences.max_length
    steps = int(_ceil(longest, int(_ceil(longest, _STEPS))))
    chunks = int(_ceil(count, lanes)) + groups - 1
    # Past a group's first chunk, no chunk is longer than the mean of the one before it.
    rows = sequences.max_frames // lanes + groups * longest
    tiles = min(chunks * int(_ceil(longest, steps)), (rows + chunks * (steps - 1)) // steps)

    slot = _slots(sequences.lengths, group, groups, lanes) if chunks > 1 else jnp.arange(count)

    def deal(values: Array) -> Array:
        return jnp.zeros(chunks * lanes, values.dtype).at[slot].set(values).reshape(chunks, lanes)

    lengths, starts = deal(sequences.lengths), deal(sequences.starts)
    needed = _ceil(lengths.max(1), steps)
    ends = jnp.cumsum(needed)
    chunk = jnp.minimum(jnp.cumsum(jnp.zeros(tiles, int).at[ends].add(1, mode="drop")), chunks - 1)
    time = (jnp.arange(tiles) - (ends - needed)[chunk]) * steps
    lengths, starts = lengths[chunk], starts[chunk]
    times = time[:, None, None] + jnp.arange(steps)[:, None]
    # Padding repeats a real frame, so that whatever lies between sequences is never read.
    index = starts[:, None] + jnp.maximum(jnp.minimum(times, lengths[:, None] - 1), 0)
    frames = jnp.take(sequences.frames, index, axis=0, mode="clip")
    last_tile = jnp.maximum(ends[slot // lanes] - 1, 0)
    return Tiles(frames, time, lengths, deal(group).max(1)[chunk]), last_tile, slot % lanes


def _slots(lengths: Array, group: Array, groups: int, lanes: int) -> Array:
    """Each sequence's place: by group, longest first, with every group starting a new chunk."""
    order = jnp.lexsort((-lengths, group))
    sizes = jnp.bincount(group, length=groups)
    gaps = -sizes % lanes
    shift = (jnp.cumsum(gaps) - gaps)[group[order]]
    return jnp.zeros_like(order).at[order].set(jnp.arange(len(order)) + shift)
