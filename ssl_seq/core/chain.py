"""The chain kernel: one forward recursion. Marginals, best paths and samples are its gradients."""

import dataclasses
import functools
import operator

import chex
import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.tree_util import Partial

from ssl_seq.core.semirings import LOG, MASK, MAX, Sampling, Semiring
from ssl_seq.core.sequences import Sequences
from ssl_seq.core.sharding import over_sequences
from ssl_seq.core.tiles import Tiles, emits_by_tile, lay_out, plan


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Chain:
    """Log-weights of C chains of K states. `MASK` forbids a start, a move or an end.

    Attributes:
      start: [C, K].
      transitions: [C, from, to].
      end: [C, K].
      reach: a left-right chain moves on by at most this many states, and only that band is read. None is dense.
    """

    start: Array
    transitions: Array
    end: Array
    reach: int | None = dataclasses.field(default=None, metadata={"static": True})


def _frames_are_scores(frames: Array) -> Array:
    return frames[None]


# An emitter maps frames [D, B] to scores [C, K, B]. The arrays bound in the Partial lead with the class axis.
GIVEN_SCORES = Partial(_frames_are_scores)


def _band(chain: Chain) -> list[Array]:
    """For each size of move, the [C, K, 1] weight of arriving in a state by it."""
    states = chain.start.shape[1]
    moves = range(0 if chain.reach is None else min(chain.reach + 1, states))
    return [jnp.where(jnp.eye(states, k=move, dtype=bool), chain.transitions, 0).sum(1)[..., None] for move in moves]


def _propagate(chain: Chain, band: list[Array], alpha: Array, semiring: Semiring, tick: Array) -> Array:
    if not band:
        return semiring.propagate(alpha, chain.transitions, tick)
    total = alpha + band[0]
    for move in range(1, len(band)):
        shifted = lax.pad(alpha, jnp.array(MASK, alpha.dtype), [(0, 0, 0), (move, -move, 0), (0, 0, 0)])
        total = semiring.add(total, shifted + band[move], tick + move)
    return total


def propagate(chain: Chain, alpha: Array) -> Array:
    """One step of the recursion, for frames that arrive one by one: log sum_j exp(alpha_j + w_jk), [C, K, B]."""
    return _propagate(chain, _band(chain), alpha, LOG, jnp.zeros((), int))


def _emit(emit: Partial, frames: Array) -> Array:
    """[strips * C, K, B] scores of `frames` [strips, D, B], where the arrays of `emit` lead with [strips, C]."""
    if len(frames) == 1:
        return jax.tree.map(lambda x: x[0], emit)(frames[0])
    return jax.vmap(operator.call)(emit, frames)[:, 0]


def _scan_tiles(chain: Chain, emit: Partial, tiles: Tiles, grouped: bool, semiring: Semiring) -> Array:
    """[tiles, C, lanes] total score of every lane at the end of every tile. If `grouped`, a strip stands for C."""
    count, strips, steps, lanes, _ = tiles.frames.shape
    classes, states = chain.start.shape
    parameters = chain, _band(chain), emit
    ticks = jnp.arange(count * (steps + 1)).reshape(count, -1) * states

    def run_tile(alpha: Array, offset: Array, tile: Tiles, ticks: Array) -> tuple[tuple[Array, Array], Array]:
        chain, band, emit = jax.tree.map(lambda x: x[tile.group], parameters) if grouped else parameters
        emit = jax.tree.map(lambda x: x[:, None] if grouped else x[None], emit)

        def step(alpha: Array, inputs: tuple[Array, Array, Array]) -> tuple[Array, None]:
            values, time, tick = inputs
            before = jnp.where(time == 0, chain.start[..., None], _propagate(chain, band, alpha, semiring, tick))
            return jnp.where(
                time < tile.lengths[:, None], before + (values if at_once else _emit(emit, values.mT)), alpha
            ), None

        if at_once := emits_by_tile(alpha.size * steps):
            scores = _emit(emit, tile.frames.reshape(strips, steps * lanes, -1).mT)
            values = jnp.moveaxis(scores.reshape(-1, states, steps, lanes), 2, 0)
        else:
            values = tile.frames.swapaxes(0, 1)
        alpha, _ = lax.scan(step, alpha, (values, tile.time + jnp.arange(steps), ticks[:-1]))
        top = lax.stop_gradient(alpha).max(1)  # Moving this out keeps alpha precise in long sequences.
        alpha, offset = alpha - top[:, None], jnp.where(tile.time == 0, 0, offset) + top
        is_last = tile.time + steps >= tile.lengths.max()
        ending = lax.cond(is_last, lambda: semiring.reduce(alpha + chain.end[..., None], ticks[-1]), lambda: top)
        return (alpha, offset), offset + ending

    def skip_tile(alpha: Array, offset: Array, tile: Tiles, ticks: Array) -> tuple[tuple[Array, Array], Array]:
        return (alpha, offset), offset

    def visit(carry: tuple[Array, Array], inputs: tuple[Tiles, Array]) -> tuple[tuple[Array, Array], Array]:
        tile, _ = inputs
        return lax.cond(tile.time < tile.lengths.max(), run_tile, skip_tile, *carry, *inputs)

    dtype = jnp.result_type(tiles.frames, *jax.tree.leaves(parameters))
    alpha = jnp.zeros((strips if grouped else classes, states, lanes), dtype)
    return lax.scan(jax.checkpoint(visit, prevent_cse=False), (alpha, alpha[:, 0]), (tiles, ticks))[1]


def log_partition(
    chain: Chain,
    sequences: Sequences,
    emit: Partial = GIVEN_SCORES,
    classes: Array | None = None,
    semiring: Semiring = LOG,
) -> Array:
    """log of the sum over state paths of exp(start + emissions + transitions + end) (Rabiner 1989).

    Args:
      sequences: N sequences of what `emit` takes. By default their frames are the emission scores, [F, K].
      classes: [N] the one chain to score for each sequence, or None for all.

    Returns:
      [N, C], or [N] if `classes` is given. An empty sequence scores 0.
    """
    chex.assert_rank([chain.start, chain.transitions, chain.end, sequences.frames], [2, 3, 2, 2])
    return over_sequences(functools.partial(_log_partition, semiring), (chain, emit), sequences, classes)


def _log_partition(
    semiring: Semiring, model: tuple[Chain, Partial], sequences: Sequences, classes: Array | None
) -> Array:
    chain, emit = model
    count, states = chain.start.shape
    cells = states * (states if chain.reach is None and semiring is LOG else 1)
    features = max((x.shape[1] for x in jax.tree.leaves(emit)), default=0)  # Of a frame; they too fill the cache.
    if classes is None or count == 1:
        layout, group = plan(sequences, max(cells * count, features)), jnp.zeros(sequences.count, int)
    else:
        layout, group = plan(sequences, max(cells, features), count), jnp.asarray(classes)
    tiles, tile, strip, lane = lay_out(sequences, layout, group)
    totals = _scan_tiles(chain, emit, tiles, layout.groups > 1, semiring)
    if classes is None:
        return jnp.where(sequences.lengths[:, None] > 0, totals[tile, :, lane], 0)
    return jnp.where(sequences.lengths > 0, totals[tile, strip, lane], 0)


def marginals(
    chain: Chain,
    sequences: Sequences,
    emit: Partial = GIVEN_SCORES,
    classes: Array | None = None,
    semiring: Semiring = LOG,
) -> Array:
    """[F, K] probability of each state at each row of `sequences.frames`, under chain `classes` [N] (default 0)."""
    rows, channels = sequences.frames.shape
    classes = jnp.zeros(sequences.count, int) if classes is None else classes
    probed = Partial(lambda emit, frames: emit(frames[:channels]) + frames[channels:], emit)

    def total(probe: Array) -> Array:
        frames = jnp.concatenate([sequences.frames, probe], axis=1)
        return log_partition(chain, sequences.with_frames(frames), probed, classes, semiring).sum()

    return jax.grad(total)(jnp.zeros((rows, chain.start.shape[1]), chain.start.dtype))


def viterbi(chain: Chain, sequences: Sequences, emit: Partial = GIVEN_SCORES, classes: Array | None = None) -> Array:
    """[F] each frame's state on its sequence's best path."""
    return marginals(chain, sequences, emit, classes, MAX).argmax(1)


def sample_paths(
    key: Array, chain: Chain, sequences: Sequences, emit: Partial = GIVEN_SCORES, classes: Array | None = None
) -> Array:
    """[F] each frame's state on a path drawn from its sequence's posterior."""
    return marginals(chain, sequences, emit, classes, Sampling(key)).argmax(1)
