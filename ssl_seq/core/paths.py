"""Marginals, best paths and sampled paths: the chain kernel's gradients."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.tree_util import Partial

from ssl_seq.core.chain import GIVEN_SCORES, Chain, log_partition
from ssl_seq.core.semirings import LOG, MAX, Sampling, Semiring
from ssl_seq.core.sequences import Sequences


def _slopes(
    spread: Callable[[Array], Array],
    width: int,
    chain: Chain,
    sequences: Sequences,
    emit: Partial,
    classes: Array | None,
    semiring: Semiring,
) -> Array:
    """[F, width] the gradient along a probe at each row, which `spread` maps from [width, B] to scores [K, B]."""
    classes = jnp.zeros(sequences.count, int) if classes is None else classes
    probed = Partial(lambda emit, pair: emit(pair[0]) + spread(pair[1]), emit)

    def total(probe: Array) -> Array:
        pairs: Any = sequences.frames, probe
        return log_partition(chain, sequences.with_frames(pairs), probed, classes, semiring).sum()

    return jax.grad(total)(jnp.zeros((len(sequences.frames), width), chain.start.dtype))


def marginals(
    chain: Chain,
    sequences: Sequences,
    emit: Partial = GIVEN_SCORES,
    classes: Array | None = None,
    semiring: Semiring = LOG,
) -> Array:
    """[F, K] probability of each state at each row of `sequences.frames`, under chain `classes` [N] (default 0)."""
    return _slopes(jnp.asarray, chain.start.shape[1], chain, sequences, emit, classes, semiring)


def _path(chain: Chain, sequences: Sequences, emit: Partial, classes: Array | None, semiring: Semiring) -> Array:
    """[F] the states on the one path that the gradient takes. A probe of their numbers is a single column."""
    numbers = jnp.arange(chain.start.shape[1], dtype=chain.start.dtype)[:, None]
    return (
        _slopes(lambda probe: numbers * probe, 1, chain, sequences, emit, classes, semiring)[:, 0].round().astype(int)
    )


def viterbi(chain: Chain, sequences: Sequences, emit: Partial = GIVEN_SCORES, classes: Array | None = None) -> Array:
    """[F] each frame's state on its sequence's best path."""
    return _path(chain, sequences, emit, classes, MAX)


def sample_paths(
    key: Array, chain: Chain, sequences: Sequences, emit: Partial = GIVEN_SCORES, classes: Array | None = None
) -> Array:
    """[F] each frame's state on a path drawn from its sequence's posterior."""
    return _path(chain, sequences, emit, classes, Sampling(key))
