"""Marginals, best paths and sampled paths: the chain kernel's gradients (Eisner 2016).

The arguments are those of `log_partition`. `classes` names each sequence's chain, by default the
first. Results have a row for each row of `sequences.frames`.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax.tree_util import Partial
from jaxtyping import Array, Float, Int

from ssl_seq.core.chain import GIVEN_SCORES, Chain, log_partition
from ssl_seq.core.semirings import LOG, MAX, Sampling, Semiring
from ssl_seq.core.sequences import Sequences

Classes = Int[Array, " N"] | None


def marginals(
    chain: Chain, sequences: Sequences, emit: Partial = GIVEN_SCORES, classes: Classes = None, semiring: Semiring = LOG
) -> Float[Array, "F K"]:
    """p(h_t = k | x), which is the slope of log Z along the score of state k at time t."""
    return _slopes(jnp.asarray, chain.start.shape[1], chain, sequences, emit, classes, semiring)


def viterbi(
    chain: Chain, sequences: Sequences, emit: Partial = GIVEN_SCORES, classes: Classes = None
) -> Int[Array, " F"]:
    """argmax_h p(h | x): each frame's state on its sequence's best path."""
    return _path(chain, sequences, emit, classes, MAX)


def sample_paths(
    key: Array, chain: Chain, sequences: Sequences, emit: Partial = GIVEN_SCORES, classes: Classes = None
) -> Int[Array, " F"]:
    """h ~ p(h | x): each frame's state on a path drawn from its sequence's posterior."""
    return _path(chain, sequences, emit, classes, Sampling(key))


def _path(chain: Chain, sequences: Sequences, emit: Partial, classes: Classes, semiring: Semiring) -> Int[Array, " F"]:
    """The states on the one path that the gradient takes.

    A probe of their numbers is a single column.
    """
    numbers = jnp.arange(chain.start.shape[1], dtype=chain.start.dtype)[:, None]
    slopes = _slopes(lambda probe: numbers * probe, 1, chain, sequences, emit, classes, semiring)
    return slopes[:, 0].round().astype(int)


def _slopes(
    spread: Callable[[Float[Array, "width B"]], Float[Array, "K B"]],
    width: int,
    chain: Chain,
    sequences: Sequences,
    emit: Partial,
    classes: Classes,
    semiring: Semiring,
) -> Float[Array, "F width"]:
    """The gradient of log Z along a probe at each frame, which `spread` adds to the states' scores."""
    classes = jnp.zeros(sequences.count, int) if classes is None else classes
    probed = Partial(lambda emit, pair: emit(pair[0]) + spread(pair[1]), emit)

    def total(probe: Array) -> Array:
        pairs: Any = sequences.frames, probe
        return log_partition(chain, sequences.with_frames(pairs), probed, classes, semiring).sum()

    return jax.grad(total)(jnp.zeros((len(sequences.frames), width), chain.start.dtype))
