"""The n best paths through a dense chain, by the list Viterbi algorithm (Seshadri and Sundberg 1994)."""

import chex
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int

from ssl_seq.core.chain import Chain
from ssl_seq.core.semirings import MASK
from ssl_seq.core.sequences import Sequences, frame_index


def n_best(chain: Chain, scores: Sequences, count: int) -> tuple[Int[Array, "F count"], Float[Array, "N count"]]:
    """The `count` best paths of each sequence under the first chain, the best first.

    One scan runs over all the frames, so that the work follows their number whatever the lengths.

    Args:
      scores: N sequences whose frames are the states' scores, [F, K].

    Returns:
      The paths' states and their scores. Where there are fewer paths, the rest score `MASK`.
    """
    chex.assert_shape(scores.frames, (None, chain.start.shape[1]))
    start, moves, end = chain.start[0], chain.transitions[0], chain.end[0]
    owner, time, is_frame = frame_index(scores)
    rows, is_last = scores.starts[owner] + time, time == scores.lengths[owner] - 1
    opening = jnp.full((len(start), count), MASK, start.dtype).at[:, 0].set(start)

    def forward(best: Array, frame: tuple[Array, Array]) -> tuple[Array, tuple[Array, Array, Array]]:
        """`best` [K, count] scores the paths that end in each state.

        A pointer is state * count + rank.
        """
        emitted, is_first = frame
        extended, pointers = lax.top_k((moves.T[:, :, None] + best).reshape(len(start), -1), count)
        best = jnp.maximum(jnp.where(is_first, opening, extended) + emitted[:, None], MASK)
        return best, (pointers.ravel(), *lax.top_k((best + end[:, None]).ravel(), count))

    def backward(at: Array, frame: tuple[Array, Array, Array]) -> tuple[Array, Array]:
        pointers, endings, ends_here = frame
        at = jnp.where(ends_here, endings, at)
        return pointers[at], at // count

    pointers, totals, endings = lax.scan(forward, opening, (scores.frames[rows], time == 0))[1]
    states = lax.scan(backward, endings[0], (pointers, endings, is_last), reverse=True)[1]
    size = len(scores.frames)
    places = jnp.where(is_frame, rows, size)
    paths = jnp.zeros((size, count), states.dtype).at[places].set(states, mode="drop")
    return paths, jnp.maximum(totals[jnp.cumsum(scores.lengths) - 1], MASK)
