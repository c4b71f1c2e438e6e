"""Lays a ragged batch out for the chain kernel.

Sequences are sorted by length and dealt into the lanes of strips, and strips are stacked into
chunks. Each chunk is cut along time into tiles of a few frames, as many as its longest sequence
needs. One scan over the tiles then does work in proportion to the frames, whatever the lengths, on
arrays that stay in cache and have the lanes last.

A strip holds sequences of one group, so that each can be scored under its own class alone.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from ssl_seq.core.sequences import Sequences
from ssl_seq.runtime.devices import on_cpu

# Frames per tile: the interval at which scores are renormalised and gradients checkpointed.
_STEPS = 8
# Cells per step: enough for XLA to use several cores, few enough for the cache.
_CPU_CELLS = 330_000
# One class's chain is too little work per lane to be worth several cores.
_CPU_GROUPED_LANES = 1024
_ACCELERATOR_CELLS = 32_000_000
_MOST_PADDING = 16  # Times the frames.
# A batch with so few cells in all is one chunk of long tiles: compiling costs it more than padding
# and memory do.
_SMALL_CPU_CELLS, _SMALL_STEPS = 2_600_000, 48
_EVEN_FILL = 0.7  # Sequences that fill less of their padded block than this go in narrower chunks.
_UNEVEN_CPU_LANES = 320  # Those may be so wide, however few the sequences are.
_FEW_PER_GROUP = 12  # With fewer sequences in a group, each has a strip of its own.


class Layout(NamedTuple):
    groups: int
    chunks: int
    strips: int  # Per chunk.
    lanes: int  # Per strip.
    steps: int  # Per tile.
    is_small: bool = False  # One chunk, with no tile skipped and every step stored for gradients.


class Tiles(NamedTuple):
    """The scan's inputs."""

    # Or a pytree of such. With more axes, XLA would copy it.
    frames: Float[Array, "tiles strips*steps*lanes D"]
    time: Int[Array, " tiles"]  # Of the tile's first step.
    lengths: Int[Array, "tiles strips lanes"]
    group: Int[Array, "tiles strips"] | None


def _ceil(a: int, b: int) -> int:
    return (a + b - 1) // b


def _even_part(total: int, most: int) -> int:
    """The size of the fewest equal parts of `total` that are no larger than `most`."""
    return _ceil(total, _ceil(total, max(most, 1)))


def _aligned(lanes: int) -> int:
    """Rounded up to whole vectors, and to the 64 columns that a CPU's matrix product takes at a time."""
    unit = 1 if lanes < 8 else 8 if lanes <= 256 else 64
    lanes = unit * _ceil(lanes, unit)
    # Rows of those sizes collide in the cache.
    return lanes + unit if lanes in (128, 256, 512) else lanes


def plan(sequences: Sequences, cells: int, groups: int = 1) -> Layout:
    """The layout that suits the device, when a lane holds `cells` numbers."""
    count, longest = sequences.count, sequences.max_length
    step_cells, small_cells = (_CPU_CELLS, _SMALL_CPU_CELLS) if on_cpu() else (_ACCELERATOR_CELLS,) * 2
    filled = sequences.max_frames // longest  # The lanes that the frames would fill without gaps.
    is_small = count * longest * cells <= small_cells and count <= _MOST_PADDING * filled
    filled = min(filled, count // 3) if sequences.is_loose else filled
    most = max(1, step_cells // cells)
    if filled < _EVEN_FILL * count and not is_small:
        # The first chunk may be nearly all padding. On an accelerator, steps cost more than that.
        narrow = max(filled // 8, min(filled // 2, _UNEVEN_CPU_LANES))
        most = min(most, narrow if on_cpu() else _MOST_PADDING * filled)
    steps = _even_part(longest, _SMALL_STEPS if is_small else _STEPS)
    if groups == 1:
        lanes = _aligned(count if is_small else _even_part(count, most))
        return Layout(1, _ceil(count, lanes), 1, lanes, steps, is_small)
    most = min(most, _CPU_GROUPED_LANES) if on_cpu() and not is_small else most
    # Each group has a strip that is partly padding, so that must be a small part of it.
    lanes = 1 if count < _FEW_PER_GROUP * groups else _aligned(max(1, min(most, max(filled // (4 * groups), 8))))
    strips = (count + groups * (lanes - 1)) // lanes
    chunks = 1 if is_small else _ceil(strips, max(most // lanes, 1))
    return Layout(groups, chunks, _ceil(strips, chunks), lanes, steps, is_small)


def emits_by_tile(cells: int) -> bool:
    """Whether to score a tile's `cells` at once.

    On a CPU, large tiles are faster scored inside each step.
    """
    return not on_cpu() or cells <= 2 * _CPU_CELLS


def lay_out(sequences: Sequences, layout: Layout, group: Array | None) -> tuple[Tiles, Array, Array, Array]:
    """The tiles, and for each sequence the chunk's last tile (0 for a small batch), the strip and the lane.

    Args:
      group: [N] integers below `layout.groups`, or None if that is 1.
    """
    _, chunks, strips, lanes, steps, _ = layout
    count, slots = sequences.count, chunks * strips * lanes
    in_order = chunks == 1 and (group is None or lanes == 1)
    slot = jnp.arange(count) if in_order else _slots(sequences.lengths, group, layout)
    own = jnp.stack([sequences.lengths, sequences.starts, sequences.lengths if group is None else group], 1)
    dealt = jnp.pad(own, [(0, slots - count), (0, 0)]) if in_order else jnp.zeros((slots, 3), int).at[slot].set(own)
    dealt = dealt.T.reshape(3, chunks, strips, lanes)

    chunk, time, last_tiles = _schedule(sequences, layout, dealt[0].max((1, 2)))
    lengths, starts, groups = dealt[:, chunk]
    times = time[:, None, None, None] + jnp.arange(steps)[:, None]
    # Padding repeats a real frame, so that whatever lies between sequences is never read.
    index = starts[:, :, None] + jnp.maximum(jnp.minimum(times, lengths[:, :, None] - 1), 0)
    index = index.reshape(len(time), -1)
    frames = jax.tree.map(lambda x: jnp.take(x, index, axis=0, mode="clip"), sequences.frames)
    tiles = Tiles(frames, time, lengths, None if group is None else groups.max(2))
    return tiles, last_tiles[slot // (strips * lanes)], slot // lanes % strips, slot % lanes


def _schedule(sequences: Sequences, layout: Layout, longest: Array) -> tuple[Array, Array, Array]:
    """Each tile's chunk and first time, and each chunk's last tile, given each chunk's `longest` sequence."""
    (groups, chunks, strips, lanes, steps, is_small), bound = layout, sequences.max_length
    if is_small:
        return jnp.zeros(_ceil(bound, steps), int), jnp.arange(0, bound, steps), jnp.zeros(1, int)
    # Past a group's first, no strip is longer than the mean of the one before it. The same holds
    # for chunks.
    rows = (sequences.max_frames // lanes + groups * bound) // strips + bound * (strips > 1)
    tiles = min(chunks * _ceil(bound, steps), (rows + chunks * (steps - 1)) // steps)
    needed = (longest + steps - 1) // steps
    ends = jnp.cumsum(needed)
    is_new_chunk = jnp.zeros(tiles, int).at[ends].add(1, mode="drop")
    chunk = jnp.minimum(jnp.cumsum(is_new_chunk), chunks - 1)
    time = (jnp.arange(tiles) - (ends - needed)[chunk]) * steps
    return chunk, time, jnp.maximum(ends - 1, 0)


def _slots(lengths: Array, group: Array | None, layout: Layout) -> Array:
    """Each sequence's place: longest first within its group's strips, and then the longest strips first."""
    groups, chunks, strips, lanes, *_ = layout
    if group is None:
        return _places(jnp.argsort(-lengths))
    gaps = -jnp.bincount(group, length=groups) % lanes
    slot = _places(jnp.lexsort((-lengths, group))) + (jnp.cumsum(gaps) - gaps)[group]
    if strips == 1 or chunks == 1:
        return slot
    longest = jnp.zeros(chunks * strips, lengths.dtype).at[slot // lanes].max(lengths)
    return _places(jnp.argsort(-longest))[slot // lanes] * lanes + slot % lanes


def _places(order: Array) -> Array:
    return jnp.zeros_like(order).at[order].set(jnp.arange(len(order)))
