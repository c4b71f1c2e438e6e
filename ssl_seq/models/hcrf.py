"""The hidden CRF: log-linear weights, the only thing that is ever scored."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array
from jax.tree_util import Partial

from ssl_seq.core import chain as kernel
from ssl_seq.core import paths
from ssl_seq.core.chain import Chain
from ssl_seq.core.gaussians import emission_scores, feature_order, tied_emission_scores
from ssl_seq.core.semirings import LOG, Semiring
from ssl_seq.core.sequences import Sequences


class Hcrf(NamedTuple):
    """Weights of C classes with K states each, over frames of D channels."""

    bias: Array  # [C]
    chain: Chain
    constant: Array  # [C, K]
    linear: Array  # [C, K, D]
    quadratic: Array  # [C, K, Q], where Q is D (D + 1) / 2, D or 1; or [C, 1, Q], shared by a class's states


def emitter(weights: Hcrf) -> Partial:
    """The emission scores, in the form that the chain kernel takes."""
    linear, quadratic = jnp.concatenate([weights.constant[..., None], weights.linear], -1).mT, weights.quadratic.mT
    order = feature_order(quadratic.shape[1], weights.linear.shape[-1])
    if quadratic.shape[2] < linear.shape[2]:
        return Partial(
            tied_emission_scores, linear, jnp.pad(quadratic, [(0, 0), (linear.shape[1], 0), (0, 0)])[:, order]
        )
    return Partial(emission_scores, jnp.concatenate([linear, quadratic], 1)[:, order])


def class_scores(weights: Hcrf, batch: Sequences, classes: Array | None = None, semiring: Semiring = LOG) -> Array:
    """log sum_h exp w . features(x, y, h) (Soullard et al. 2013, Eq. 7). For a mapped HMM it is log p(x, y).

    Args:
      classes: [N] the one class to score for each sequence, or None for all.

    Returns:
      [N, C], or [N] if `classes` is given.
    """
    if batch.frames.shape[1] != weights.linear.shape[-1]:
        raise ValueError(f"The model takes {weights.linear.shape[-1]} channels, not {batch.frames.shape[1]}.")
    bias = weights.bias if classes is None else weights.bias[classes]
    return bias + kernel.log_partition(weights.chain, batch, emitter(weights), classes, semiring)


def per_frame(scores: Array, batch: Sequences) -> Array:
    """Each sequence's `scores` [N, C] over its length."""
    return scores / jnp.maximum(batch.lengths, 1)[:, None]


def frame_logits(weights: Hcrf, batch: Sequences) -> Array:
    """[N, C] class scores per frame. Whole-sequence posteriors are 0 or 1, and so have no gradient to learn from."""
    return per_frame(class_scores(weights, batch), batch)


def state_marginals(weights: Hcrf, batch: Sequences, classes: Array) -> Array:
    """[F, K] p(state | sequence, class) for each row of `batch.frames`, given `classes` [N]."""
    return paths.marginals(weights.chain, batch, emitter(weights), classes)


def align(weights: Hcrf, batch: Sequences, classes: Array) -> Array:
    """[F] the state of each row of `batch.frames` on the best path through its sequence's class in `classes` [N]."""
    return paths.viterbi(weights.chain, batch, emitter(weights), classes)
