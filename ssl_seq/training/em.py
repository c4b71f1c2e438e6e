"""Weighted MAP EM.

The E-step is the gradient of the class scores with respect to the HCRF's weights.

Statistics therefore have the shape of an `Hcrf`: counts of classes, starts, transitions and ends,
and each state's count, sum of frames and sum of quadratic features. So does the prior, which is
the statistics of imagined frames. EM climbs

    sum_n sum_c w_nc log p(x_n, c) + log p(parameters).
"""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import chex
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from ssl_seq.core import MASK, Chain, Sequences, matmul
from ssl_seq.core.gaussians import as_covariances, as_moments, identity_features, outer_features
from ssl_seq.core.loops import scan_steps
from ssl_seq.core.topology import is_allowed, normalize
from ssl_seq.models import Hcrf, Hmm, class_scores, to_hcrf
from ssl_seq.runtime.programs import jit

Statistics = Hcrf
# Of a frame: what a state that nothing visits falls back on when the prior is switched off.
_TINY = 1e-6


class Assignment(NamedTuple):
    """How much each sequence counts toward each class.

    Naming one class for each scores one chain, not C.
    """

    weights: Float[Array, "N *C"]  # [N] if `classes` is given
    classes: Int[Array, " N"] | None = None


class Prior(NamedTuple):
    """A conjugate prior on an HMM.

    Attributes:
      chain: pseudo-counts of starts and transitions, in logs, and the fixed end preferences.
      class_count: pseudo-count of every class.
      means: what the means shrink toward.
      mean_frames: how many frames that is worth.
      moments: the covariance to shrink toward, laid out as the quadratic features.
      covariance_frames: how many frames that is worth. Zero is maximum likelihood.
      floor: a variance that is added in every direction.
    """

    chain: Chain
    class_count: Array | float
    means: Float[Array, "C #K D"]
    mean_frames: Array | float
    moments: Float[Array, "... Q"]
    covariance_frames: Array | float
    floor: Array | float


def blur(weights: Hcrf, variance: Array | float) -> Hcrf:
    """Weights that score a frame by its mean score under added noise.

    EM on them floors variances, yet ascends.
    """
    noise = identity_features(weights.quadratic.shape[-1], weights.linear.shape[-1])
    return weights._replace(constant=weights.constant + variance * (weights.quadratic * noise).sum(-1))


def e_step(hmm: Hmm, batch: Sequences, assignment: Assignment, floor: Array | float = 0.0) -> tuple[Array, Statistics]:
    """sum_nc w_nc log p(x_n, c), and its expected sufficient statistics."""
    return expectations(to_hcrf(hmm), batch, assignment, floor)


@jit
def expectations(
    weights: Hcrf, batch: Sequences, assignment: Assignment, floor: Array | float
) -> tuple[Array, Statistics]:
    """`e_step` for an HMM that is mapped already. Both results add up over batches."""
    chex.assert_equal_shape_prefix([assignment.weights, batch.lengths], 1)

    def weighted_score(weights: Hcrf) -> Array:
        return (assignment.weights * class_scores(blur(weights, floor), batch, assignment.classes)).sum()

    return jax.value_and_grad(weighted_score)(weights)


def m_step(statistics: Statistics, prior: Prior, kind: str) -> Hmm:
    """The MAP parameters, with covariances of the given kind. For a state of n frames x:

        mean = (sum x + k m0) / (n + k)
        covariance = (sum (x - mean)^2 + k (m0 - mean)^2 + v S0) / (n + v)

    Here m0, k, S0 and v are the prior's. Where the statistics are tied, a class has one covariance:
    the first sum and n are over all its states, and the term in m0 is left out.
    """
    channels, size = statistics.linear.shape[-1], statistics.quadratic.shape[-1]
    counts, means = statistics.constant[..., None], shrunk_means(statistics, prior.means, prior.mean_frames)
    if statistics.is_tied:
        scatter, counts = tied_scatter(statistics, means), counts.sum(1, keepdims=True)
    else:
        mean_frames = prior.mean_frames + _TINY
        scatter = statistics.quadratic + mean_frames * outer_features(prior.means, size)
        scatter -= (counts + mean_frames) * outer_features(means, size)
    covariance_frames = prior.covariance_frames + _TINY
    moments = (scatter + covariance_frames * prior.moments) / (counts + covariance_frames)
    start = _log_frequencies(statistics.chain.start, prior.chain.start)
    transitions = _log_frequencies(statistics.chain.transitions, prior.chain.transitions)
    chain = dataclasses.replace(prior.chain, start=start, transitions=transitions)
    log_class_prior = normalize(jnp.log(statistics.bias + prior.class_count + 1e-30))
    return Hmm(log_class_prior, chain, means, as_covariances(moments, kind, channels))


def shrunk_means(
    statistics: Statistics, toward: Float[Array, "C #K D"], frames: Array | float
) -> Float[Array, "C K D"]:
    frames += _TINY
    return (statistics.linear + frames * toward) / (statistics.constant[..., None] + frames)


def tied_scatter(statistics: Statistics, means: Float[Array, "C K D"]) -> Float[Array, "C 1 Q"]:
    """sum (x - mean)(x - mean)' over each class's frames, each about its own state's mean."""
    channels, size = means.shape[-1], statistics.quadratic.shape[-1]
    cross = matmul(means.mT, statistics.linear - statistics.constant[..., None] * means / 2)
    explained = as_moments(cross + cross.mT) if size > channels else 2 * jnp.diagonal(cross, axis1=1, axis2=2)
    return statistics.quadratic - explained.reshape(len(means), 1, size, -1).sum(-1)


def _log_frequencies(counts: Array, log_pseudo_counts: Array) -> Array:
    log_counts = jnp.log(counts + jnp.exp(log_pseudo_counts) + 1e-30)
    return normalize(jnp.where(is_allowed(log_pseudo_counts), log_counts, MASK))


def log_prior(hmm: Hmm, prior: Prior, weights: Hcrf | None = None) -> Float[Array, ""]:
    """log p(parameters), up to a constant.

    Passing `weights`, the mapped `hmm`, saves mapping it again.
    """
    weights = to_hcrf(hmm) if weights is None else weights
    size = weights.quadratic.shape[-1]
    # The log-density at the mean.
    peak = weights.constant + 0.5 * (weights.linear * hmm.means).sum(-1)
    spread = prior.covariance_frames * prior.moments
    spread += prior.mean_frames * outer_features(hmm.means - prior.means, size)
    total = (prior.covariance_frames * peak).sum() + (weights.quadratic * spread).sum()
    total += (jnp.exp(prior.chain.start) * hmm.chain.start).sum()
    total += (jnp.exp(prior.chain.transitions) * hmm.chain.transitions).sum()
    return total + prior.class_count * hmm.log_class_prior.sum()


def em_step(hmm: Hmm, batch: Sequences, assignment: Assignment, prior: Prior) -> Hmm:
    """One step, which never lowers the weighted log-likelihood (of the blurred weights) plus `log_prior`."""
    _, statistics = e_step(hmm, batch, assignment, prior.floor)
    return m_step(statistics, prior, hmm.covariance_kind)


def fit_em(hmm: Hmm, batch: Sequences, assignment: Assignment, prior: Prior, steps: int) -> Hmm:
    """`steps` steps of EM from `hmm`."""
    return iterate_em(hmm, lambda weights: expectations(weights, batch, assignment, prior.floor), prior, steps)[0]


def iterate_em(
    hmm: Hmm,
    expect: Callable[[Hcrf], tuple[Array, Statistics]],
    prior: Prior,
    steps: int,
    with_objective: bool = False,
    on_host: bool = False,
) -> tuple[Hmm, Float[Array, " steps"] | None]:
    """EM with any way to `expect` the statistics: the HMM, and the objective at the start of each step."""

    def step(hmm: Hmm, _: Array) -> tuple[Hmm, Array | None]:
        weights = _to_hcrf(hmm)
        likelihood, statistics = expect(weights)
        objective = likelihood + log_prior(hmm, prior, weights) if with_objective else None
        return _m_step(statistics, prior, hmm.covariance_kind), objective

    return scan_steps(step, hmm, steps, on_host)


# Steps on the host would otherwise run one operation at a time.
_to_hcrf, _m_step = jit(to_hcrf), jit(m_step, static="kind")
