"""Weighted MAP EM. The E-step is the gradient of the class scores with respect to the HCRF's weights.

Statistics therefore have the shape of an `Hcrf`: counts of classes, starts, transitions and ends, and each state's
count, sum of frames and sum of quadratic features. So does the prior, which is the statistics of imagined frames.
"""

import dataclasses
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from ssl_seq.core.chain import Chain
from ssl_seq.core.gaussians import as_covariances, identity_features, kind_of, outer_features
from ssl_seq.core.semirings import MASK
from ssl_seq.core.sequences import Sequences
from ssl_seq.core.topology import is_allowed, normalize
from ssl_seq.models.hcrf import Hcrf, class_scores
from ssl_seq.models.hmm import Hmm, to_hcrf

Statistics = Hcrf


class Assignment(NamedTuple):
    """How much each sequence counts toward each class. Naming one class per sequence scores one chain, not C."""

    weights: Array  # [N, C], or [N] if `classes` is given
    classes: Array | None = None  # [N]


class Prior(NamedTuple):
    """A conjugate prior on an HMM.

    Attributes:
      chain: pseudo-counts of starts and transitions, in logs, and the fixed end preferences.
      class_count: pseudo-count of every class.
      means: [C, K, D] what the means shrink toward.
      mean_frames: how many frames that is worth.
      moments: [C, K, Q] (or broadcastable) the covariance to shrink toward, laid out as the quadratic features.
      covariance_frames: how many frames that is worth. Zero is maximum likelihood.
      floor: a variance that is added in every direction.
    """

    chain: Chain
    class_count: Array | float
    means: Array
    mean_frames: Array | float
    moments: Array
    covariance_frames: Array | float
    floor: Array | float


def blur(weights: Hcrf, variance: Array | float) -> Hcrf:
    """Weights that score a frame by its mean score under added noise. EM on them floors variances, yet ascends."""
    noise = identity_features(weights.quadratic.shape[-1], weights.linear.shape[-1])
    return weights._replace(constant=weights.constant + variance * (weights.quadratic * noise).sum(-1))


def e_step(hmm: Hmm, batch: Sequences, assignment: Assignment, floor: Array | float = 0.0) -> tuple[Array, Statistics]:
    """The weighted sum of log p(x, y), and its expected sufficient statistics."""

    def weighted_score(weights: Hcrf) -> Array:
        return (assignment.weights * class_scores(blur(weights, floor), batch, assignment.classes)).sum()

    return jax.value_and_grad(weighted_score)(to_hcrf(hmm))


def _log_frequencies(counts: Array, log_pseudo_counts: Array) -> Array:
    log_counts = jnp.log(counts + jnp.exp(log_pseudo_counts) + 1e-30)
    return normalize(jnp.where(is_allowed(log_pseudo_counts), log_counts, MASK))


def m_step(statistics: Statistics, prior: Prior, kind: str) -> Hmm:
    """The MAP parameters, with covariances of the given kind."""
    channels, size = statistics.linear.shape[-1], statistics.quadratic.shape[-1]
    tiny = 1e-6  # Of a frame: what a state that nothing visits falls back on when the prior is switched off.
    counts = statistics.constant[..., None]
    mean_frames, covariance_frames = prior.mean_frames + tiny, prior.covariance_frames + tiny
    means = (statistics.linear + mean_frames * prior.means) / (counts + mean_frames)
    scatter = statistics.quadratic + mean_frames * outer_features(prior.means, size)
    scatter -= (counts + mean_frames) * outer_features(means, size)
    moments = (scatter + covariance_frames * prior.moments) / (counts + covariance_frames)
    chain = dataclasses.replace(
        prior.chain,
        start=_log_frequencies(statistics.chain.start, prior.chain.start),
        transitions=_log_frequencies(statistics.chain.transitions, prior.chain.transitions),
    )
    log_class_prior = normalize(jnp.log(statistics.bias + prior.class_count + 1e-30))
    return Hmm(log_class_prior, chain, means, as_covariances(moments, kind, channels))


def log_prior(hmm: Hmm, prior: Prior) -> Array:
    """The prior's log-density, up to a constant: with the weighted log-likelihood, what EM maximises."""
    weights = to_hcrf(hmm)
    size = weights.quadratic.shape[-1]
    peak = weights.constant + 0.5 * (weights.linear * hmm.means).sum(-1)  # The log-density at the mean.
    spread = prior.covariance_frames * prior.moments + prior.mean_frames * outer_features(hmm.means - prior.means, size)
    total = (prior.covariance_frames * peak).sum() + (weights.quadratic * spread).sum()
    total += (jnp.exp(prior.chain.start) * hmm.chain.start).sum()
    total += (jnp.exp(prior.chain.transitions) * hmm.chain.transitions).sum()
    return total + prior.class_count * hmm.log_class_prior.sum()


def em_step(hmm: Hmm, batch: Sequences, assignment: Assignment, prior: Prior) -> Hmm:
    """One step, which never lowers the weighted log-likelihood (of the blurred weights) plus `log_prior`."""
    _, statistics = e_step(hmm, batch, assignment, prior.floor)
    return m_step(statistics, prior, kind_of(hmm.means, hmm.covariances))


def fit_em(hmm: Hmm, batch: Sequences, assignment: Assignment, prior: Prior, steps: int) -> Hmm:
    """`steps` steps of EM from `hmm`."""
    return lax.scan(lambda hmm, _: (em_step(hmm, batch, assignment, prior), None), hmm, length=steps)[0]
