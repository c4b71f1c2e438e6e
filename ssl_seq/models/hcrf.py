"""The hidden CRF: log-linear weights, the only thing that is ever scored."""

from typing import NamedTuple

import chex
import jax.numpy as jnp
from jax.tree_util import Partial
from jaxtyping import Array, Float, Int

from ssl_seq.core import LOG, Chain, Semiring, Sequences, log_partition, paths
from ssl_seq.core.gaussians import emission_scores, feature_order, tied_emission_scores


class Hcrf(NamedTuple):
    """Weights of C classes with K states each, over frames of D channels."""

    bias: Float[Array, " C"]
    chain: Chain
    constant: Float[Array, "C K"]
    linear: Float[Array, "C K D"]
    # Q is D (D + 1) / 2, D or 1. A class's states may share one row.
    quadratic: Float[Array, "C #K Q"]

    @property
    def is_tied(self) -> bool:
        return self.quadratic.shape[1] < self.linear.shape[1]


def emitter(weights: Hcrf) -> Partial:
    """The emission scores, in the form that the chain kernel takes."""
    linear = jnp.concatenate([weights.constant[..., None], weights.linear], -1).mT
    quadratic = weights.quadratic.mT
    order = feature_order(quadratic.shape[1], weights.linear.shape[-1])
    if weights.is_tied:
        shared = jnp.pad(quadratic, [(0, 0), (linear.shape[1], 0), (0, 0)])
        return Partial(tied_emission_scores, linear, shared[:, order])
    return Partial(emission_scores, jnp.concatenate([linear, quadratic], 1)[:, order])


def class_scores(
    weights: Hcrf, batch: Sequences, classes: Int[Array, " N"] | None = None, semiring: Semiring = LOG
) -> Float[Array, "N *C"]:
    """log sum_h exp w . features(x, y, h) (Soullard et al. 2013, Eq. 7).

    For a mapped HMM, log p(x, y).

    Args:
      weights: w, for C classes.
      batch: N sequences x.
      classes: the one class y to score for each sequence, which gives [N]; or None for all.
      semiring: `MAX` scores the best path alone.
    """
    chex.assert_equal_shape_prefix([weights.constant, weights.linear, weights.chain.start], 2)
    if batch.frames.shape[1] != weights.linear.shape[-1]:
        raise ValueError(f"The model takes {weights.linear.shape[-1]} channels, not {batch.frames.shape[1]}.")
    bias = weights.bias if classes is None else weights.bias[classes]
    return bias + log_partition(weights.chain, batch, emitter(weights), classes, semiring)


def per_frame(scores: Float[Array, "N C"], batch: Sequences) -> Float[Array, "N C"]:
    """Each sequence's scores over its length."""
    return scores / jnp.maximum(batch.lengths, 1)[:, None]


def frame_logits(weights: Hcrf, batch: Sequences) -> Float[Array, "N C"]:
    """`class_scores` / T.

    Whole-sequence posteriors are 0 or 1, and so have no gradient to learn from.
    """
    return per_frame(class_scores(weights, batch), batch)


def state_marginals(weights: Hcrf, batch: Sequences, classes: Int[Array, " N"]) -> Float[Array, "F K"]:
    """p(h_t | x, y) for each row of `batch.frames`, where y is the sequence's one of `classes`."""
    return paths.marginals(weights.chain, batch, emitter(weights), classes)


def align(weights: Hcrf, batch: Sequences, classes: Int[Array, " N"]) -> Int[Array, " F"]:
    """argmax_h p(h | x, y): the state of each row of `batch.frames`, with y as above."""
    return paths.viterbi(weights.chain, batch, emitter(weights), classes)
