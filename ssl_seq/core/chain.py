"""The chain kernel: one forward recursion, in any semiring."""

import dataclasses
import functools
import operator
from typing import Any, NamedTuple

import chex
import jax
import jax.numpy as jnp
from jax import lax
from jax.ad_checkpoint import checkpoint_name
from jax.tree_util import Partial
from jaxtyping import Array, Float, Int

from ssl_seq.core.semirings import KEPT, LOG, MASK, Semiring
from ssl_seq.core.sequences import Sequences
from ssl_seq.core.sharding import over_sequences
from ssl_seq.core.tiles import Tiles, emits_by_tile, lay_out, plan

_checkpoint = functools.partial(
    jax.checkpoint, prevent_cse=False, policy=jax.checkpoint_policies.save_only_these_names(KEPT)
)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Chain:
    """Log-weights of C chains of K states. `MASK` forbids a start, a move or an end.

    A left-right chain moves on by at most `reach` states, and only that band is read. None is
    dense.
    """

    start: Float[Array, "C K"]
    transitions: Float[Array, "C K K"]  # From, to.
    end: Float[Array, "C K"]
    reach: int | None = dataclasses.field(default=None, metadata={"static": True})


def _frames_are_scores(frames: Float[Array, "K B"]) -> Float[Array, "1 K B"]:
    return frames[None]


# An emitter maps frames [D, B] to scores [C, K, B]. The arrays bound in the Partial lead with the
# class axis.
GIVEN_SCORES = Partial(_frames_are_scores)


def _moves(chain: Chain, semiring: Semiring) -> list[Array]:
    """Of a left-right chain: for each size of move, the [C, K, 1] weight of arriving in a state by it."""
    if chain.reach is None:
        return semiring.prepare(chain.transitions)
    states = chain.start.shape[1]
    bands = (jnp.eye(states, k=move, dtype=bool) for move in range(min(chain.reach + 1, states)))
    return [jnp.where(band, chain.transitions, 0).sum(1)[..., None] for band in bands]


def _propagate(chain: Chain, moves: list[Array], alpha: Array, semiring: Semiring, tick: Array) -> Array:
    if chain.reach is None:
        return semiring.propagate(alpha, moves, tick)
    total = alpha + moves[0]
    for move in range(1, len(moves)):
        shifted = lax.pad(alpha, jnp.array(MASK, alpha.dtype), [(0, 0, 0), (move, -move, 0), (0, 0, 0)])
        total = semiring.add(total, shifted + moves[move], tick + move)
    return total


def propagate(chain: Chain, alpha: Float[Array, "C K B"]) -> Float[Array, "C K B"]:
    """log sum_j exp(alpha_j + w_jk): one step of the recursion, for frames that arrive one by one."""
    return _propagate(chain, _moves(chain, LOG), alpha, LOG, jnp.zeros((), int))


def _emit(emit: Partial, frames: Any, strips: int) -> Array:
    """[strips * C, K, B] scores of `frames` [strips * B, D], where the arrays of `emit` lead with [strips, C]."""
    frames = jax.tree.map(lambda x: x.reshape(strips, -1, x.shape[-1]).mT, frames)
    if strips == 1:
        return operator.call(*jax.tree.map(lambda x: x[0], (emit, frames)))
    return jax.vmap(operator.call)(emit, frames)[:, 0]


class _Model(NamedTuple):
    chain: Chain
    moves: list[Array]
    emit: Partial

    def of_strips(self, group: Array | None) -> "_Model":
        """Each strip's own class in place of the classes, or with no `group` all classes on the one strip."""
        own = self if group is None else jax.tree.map(lambda x: x[group], self)
        new_axis = 0 if group is None else 1
        return own._replace(emit=jax.tree.map(lambda x: jnp.expand_dims(x, new_axis), own.emit))


class _Forward(NamedTuple):
    """The recursion's state.

    Keeping each lane's best score apart keeps the rest precise in long sequences.
    """

    alpha: Float[Array, "C K lanes"]
    offset: Float[Array, "C lanes"]

    def total(self, chain: Chain, semiring: Semiring, ticks: Array) -> Array:
        return self.offset + semiring.reduce(self.alpha + chain.end[..., None], ticks[-1])


@_checkpoint  # Or gradients would store the mask of every step.
def _if_before(time: Array, end: Array | int, then: Array, otherwise: Array) -> Array:
    return jnp.where(time < end, then, otherwise)


def _advance(semiring: Semiring, model: _Model, forward: _Forward, tile: Tiles, ticks: Array) -> _Forward:
    """Through the frames of one tile. A lane whose sequence has ended stays as it is."""
    chain, moves, emit = model
    (strips, lanes), steps = tile.lengths.shape, len(ticks) - 1
    at_once = emits_by_tile(forward.alpha.size * steps)

    def step(alpha: Array, inputs: tuple[Array, Array, Array]) -> tuple[Array, None]:
        values, time, tick = inputs
        moved = _propagate(chain, moves, alpha, semiring, tick)
        before = _if_before(time, 1, chain.start[..., None], moved)
        after = before + (values if at_once else _emit(emit, values, strips))
        return _if_before(time, tile.lengths[:, None], after, alpha), None

    if at_once:
        scores = _emit(emit, tile.frames, strips)
        values = jnp.moveaxis(scores.reshape(*scores.shape[:2], steps, lanes), 2, 0)
        # Computed scores that are no larger than their frames are cheaper kept than computed twice.
        if jax.tree.leaves(emit) and values.size <= jax.tree.leaves(tile.frames)[0].size:
            values = checkpoint_name(values, KEPT)
    else:
        values = jax.tree.map(lambda x: x.reshape(strips, steps, lanes, x.shape[-1]).swapaxes(0, 1), tile.frames)
    alpha, _ = lax.scan(step, forward.alpha, (values, tile.time + jnp.arange(steps), ticks[:-1]))
    top = lax.stop_gradient(alpha).max(1)
    return _Forward(alpha - top[:, None], jnp.where(tile.time == 0, 0, forward.offset) + top)


def _scan_small(semiring: Semiring, model: _Model, start: _Forward, tiles: Tiles, ticks: Array) -> Array:
    """[1, C, lanes] totals of a small batch.

    With no branches or checkpoints, it compiles much sooner.
    """

    def visit(forward: _Forward, inputs: tuple[Tiles, Array]) -> tuple[_Forward, None]:
        return _advance(semiring, model, forward, *inputs), None

    model = model.of_strips(None if tiles.group is None else tiles.group[0])
    forward, _ = lax.scan(visit, start, (tiles, ticks))
    return forward.total(model.chain, semiring, ticks[-1])[None]


def _scan_chunks(semiring: Semiring, model: _Model, start: _Forward, tiles: Tiles, ticks: Array) -> Array:
    """[tiles, C, lanes] totals, at the last tile of each chunk."""

    def run_tile(forward: _Forward, tile: Tiles, ticks: Array) -> tuple[_Forward, Array]:
        own = model.of_strips(tile.group)
        forward = _advance(semiring, own, forward, tile, ticks)
        is_last = tile.time + len(ticks) - 1 >= tile.lengths.max()
        total = functools.partial(forward.total, own.chain, semiring, ticks)
        return forward, lax.cond(is_last, total, lambda: forward.offset)

    def visit(forward: _Forward, inputs: tuple[Tiles, Array]) -> tuple[_Forward, Array]:
        tile, _ = inputs
        has_frames = tile.time < tile.lengths.max()
        return lax.cond(has_frames, run_tile, lambda x, *_: (x, x.offset), forward, *inputs)

    return lax.scan(_checkpoint(visit), start, (tiles, ticks))[1]


def log_partition(
    chain: Chain,
    sequences: Sequences,
    emit: Partial = GIVEN_SCORES,
    classes: Int[Array, " N"] | None = None,
    semiring: Semiring = LOG,
) -> Float[Array, "N *C"]:
    """log Z, the log of the summed weight of all state paths, by the forward recursion (Rabiner 1989).

        alpha_1(k) = start_k + emit_k(x_1)
        alpha_t(k) = log sum_j exp(alpha_(t-1)(j) + transitions_jk) + emit_k(x_t)
        log Z = log sum_k exp(alpha_T(k) + end_k)

    Args:
      chain: C chains of K states.
      sequences: N sequences of what `emit` takes. An empty one scores 0.
      emit: maps frames [D, B] to scores [C, K, B]. By default the frames are the scores, [F, K].
      classes: the one chain to score for each sequence, which gives [N]; or None for all.
      semiring: what "sum" means. `MAX` scores the best path.
    """
    chex.assert_rank([chain.start, chain.end, *jax.tree.leaves(sequences.frames)], 2)
    chex.assert_shape(chain.transitions, (*chain.start.shape, None))
    if classes is not None:
        chex.assert_shape(jnp.asarray(classes), (sequences.count,))
    return over_sequences(functools.partial(_log_partition, semiring), (chain, emit), sequences, classes)


def _log_partition(
    semiring: Semiring, weights: tuple[Chain, Partial], sequences: Sequences, classes: Array | None
) -> Array:
    chain, emit = weights
    count, states = chain.start.shape
    cells = states * (states if chain.reach is None and semiring is LOG else 1)
    # Of a frame; they too fill the cache.
    features = max((x.shape[1] for x in jax.tree.leaves(emit)), default=0)
    group = jnp.asarray(classes) if classes is not None and count > 1 else None
    chains_per_lane, groups = (count, 1) if group is None else (1, count)
    layout = plan(sequences, max(cells * chains_per_lane, features), groups)
    tiles, tile, strip, lane = lay_out(sequences, layout, group)

    dtype = jnp.result_type(*jax.tree.leaves((sequences.frames, weights)))
    zeros = jnp.zeros((count if group is None else layout.strips, states, layout.lanes), dtype)
    ticks = jnp.arange(len(tiles.time) * (layout.steps + 1)).reshape(-1, layout.steps + 1) * states
    scan = _scan_small if layout.is_small else _scan_chunks
    model = _Model(chain, _moves(chain, semiring), emit)
    totals = scan(semiring, model, _Forward(zeros, zeros[:, 0]), tiles, ticks)
    if classes is None:
        return jnp.where(sequences.lengths[:, None] > 0, totals[tile, :, lane], 0)
    return jnp.where(sequences.lengths > 0, totals[tile, strip, lane], 0)
