"""Lays a ragged batch out for the chain kernel.

Sequences are sorted by length and dealt into the lanes of strips, and strips are stacked into chunks. Each chunk is
cut along time into tiles of a few frames, as many as its longest sequence needs. One scan over the tiles then does
work in proportion to the frames, whatever the lengths, on arrays that stay in cache and have the lanes last.

A strip holds sequences of one group, so that each can be scored under its own class alone.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from ssl_seq.core.sequences import Sequences

_STEPS = 8  # Frames per tile: the interval at which scores are renormalised and gradients checkpointed.
_CPU_CELLS = 330_000  # Cells per step: enough for XLA to use several cores, few enough for the cache.
_CPU_GROUPED_LANES = 1024  # One class's chain is too little work per lane to be worth several cores.
_ACCELERATOR_CELLS = 32_000_000


class Layout(NamedTuple):
    groups: int
    strips: int  # Per chunk.
    lanes: int  # Per strip.


class Tiles(NamedTuple):
    """The scan's inputs."""

    frames: Array  # [tiles, strips, steps, lanes, D]
    time: Array  # [tiles] time of the tile's first step
    lengths: Array  # [tiles, strips, lanes]
    group: Array  # [tiles, strips]


def _ceil(a: int, b: int) -> int:
    return (a + b - 1) // b


def _even_part(total: int, most: int) -> int:
    """The size of the fewest equal parts of `total` that are no larger than `most`."""
    return _ceil(total, _ceil(total, max(most, 1)))


def _aligned(lanes: int) -> int:
    """Rounded up to whole vectors, and to the 64 columns that a CPU's matrix product takes at a time."""
    unit = 1 if lanes < 8 else 8 if lanes < 256 else 64
    lanes = unit * _ceil(lanes, unit)
    return lanes + unit if lanes in (128, 256, 512) else lanes  # Rows of those sizes collide in the cache.


def _strip_bound(count: int, groups: int, lanes: int) -> int:
    return (count + min(groups, count) * (lanes - 1)) // lanes


def plan(sequences: Sequences, cells: int, groups: int = 1) -> Layout:
    """The layout that suits the device, when a lane holds `cells` numbers."""
    count, on_cpu = sequences.count, jax.default_backend() == "cpu"
    filled = sequences.max_frames // sequences.max_length  # The lanes that the frames would fill without gaps.
    most = max(1, (_CPU_CELLS if on_cpu else _ACCELERATOR_CELLS) // cells)
    if filled < 0.7 * count:  # The first chunk may be nearly all padding. On an accelerator, steps cost more than that.
        most = min(most, filled // 2 if on_cpu else 16 * filled)
    if groups == 1:
        return Layout(1, 1, _aligned(_even_part(count, most)))
    most = min(most, _CPU_GROUPED_LANES) if on_cpu else most
    # Each group has a strip that is partly padding, so that must be a small part of it.
    lanes = _aligned(max(1, min(most, max(filled // (4 * groups), 8))))
    return Layout(groups, _even_part(_strip_bound(count, groups, lanes), most // lanes), lanes)


def emits_by_tile(cells: int) -> bool:
    """Whether to score a tile's `cells` at once. On a CPU, large tiles are faster scored inside each step."""
    return jax.default_backend() != "cpu" or cells <= 2 * _CPU_CELLS


def lay_out(sequences: Sequences, layout: Layout, group: Array) -> tuple[Tiles, Array, Array, Array]:
    """The tiles, and for each sequence the tile, the strip and the lane in which its result appears.

    Args:
      group: [N] integers below `layout.groups`.
    """
    (groups, strips, lanes), count, longest = layout, sequences.count, sequences.max_length
    steps, chunks = _even_part(longest, _STEPS), _ceil(_strip_bound(count, groups, lanes), strips)
    # Past a group's first, no strip is longer than the mean of the one before it. The same holds for chunks.
    rows = (sequences.max_frames // lanes + groups * longest) // strips + longest * (strips > 1)
    tiles = min(chunks * _ceil(longest, steps), (rows + chunks * (steps - 1)) // steps)

    slot = jnp.arange(count) if chunks * strips == 1 else _slots(sequences.lengths, group, layout, chunks)

    def deal(values: Array) -> Array:
        return jnp.zeros(chunks * strips * lanes, values.dtype).at[slot].set(values).reshape(chunks, strips, lanes)

    lengths, starts = deal(sequences.lengths), deal(sequences.starts)
    needed = (lengths.max((1, 2)) + steps - 1) // steps
    ends = jnp.cumsum(needed)
    chunk = jnp.minimum(jnp.cumsum(jnp.zeros(tiles, int).at[ends].add(1, mode="drop")), chunks - 1)
    time = (jnp.arange(tiles) - (ends - needed)[chunk]) * steps
    lengths, starts = lengths[chunk], starts[chunk]
    times = time[:, None, None, None] + jnp.arange(steps)[:, None]
    # Padding repeats a real frame, so that whatever lies between sequences is never read.
    index = starts[:, :, None] + jnp.maximum(jnp.minimum(times, lengths[:, :, None] - 1), 0)
    frames = jnp.take(sequences.frames, index, axis=0, mode="clip")
    last_tile = jnp.maximum(ends[slot // (strips * lanes)] - 1, 0)
    return Tiles(frames, time, lengths, deal(group).max(2)[chunk]), last_tile, slot // lanes % strips, slot % lanes


def _slots(lengths: Array, group: Array, layout: Layout, chunks: int) -> Array:
    """Each sequence's place: longest first within its group's strips, and then the longest strips first."""
    groups, strips, lanes = layout
    order = jnp.lexsort((-lengths, group))
    gaps = -jnp.bincount(group, length=groups) % lanes
    shift = (jnp.cumsum(gaps) - gaps)[group[order]]
    slot = jnp.zeros_like(order).at[order].set(jnp.arange(len(order)) + shift)
    if strips == 1 or chunks == 1:
        return slot
    order = jnp.argsort(-jnp.zeros(chunks * strips, lengths.dtype).at[slot // lanes].max(lengths))
    return jnp.zeros_like(order).at[order].set(jnp.arange(len(order)))[slot // lanes] * lanes + slot % lanes
