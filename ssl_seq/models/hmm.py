"""The Gaussian HMM with one chain per class, and its exact map to an HCRF."""

import dataclasses
from typing import NamedTuple

import chex
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from ssl_seq.core import Chain, Sequences, factorize, from_padded, matmul
from ssl_seq.core.gaussians import kind_of, natural_weights
from ssl_seq.core.paths import sample_paths
from ssl_seq.core.topology import normalize
from ssl_seq.models.hcrf import Hcrf


class Hmm(NamedTuple):
    """C classes with K states each, over frames of D channels."""

    log_class_prior: Float[Array, " C"]
    # Log-probabilities of starts and transitions, and a fixed preference among the ends.
    chain: Chain
    means: Float[Array, "C K D"]
    covariances: Float[Array, "C #K ..."]  # Each [D, D], [D] or []. A class's states may share one.

    @property
    def covariance_kind(self) -> str:
        return kind_of(self.means, self.covariances)


def to_hcrf(hmm: Hmm) -> Hcrf:
    """The HCRF whose class scores are log p(x, y) (Soullard et al. 2013, Section 3).

    Differentiable.
    """
    chex.assert_shape(hmm.means, (*hmm.chain.start.shape, None))
    chex.assert_rank(hmm.covariances, {2, 3, 4})
    return Hcrf(hmm.log_class_prior, hmm.chain, *natural_weights(hmm.means, hmm.covariances))


def displace(hmm: Hmm, offset: Hmm) -> Hmm:
    """A valid HMM for any `offset`, and `hmm` itself at zero: coordinates for gradient descent.

    The offset is added to the means and to the logits, and stretches the Cholesky factors.
    """
    start = normalize(hmm.chain.start + offset.chain.start)
    transitions = normalize(hmm.chain.transitions + offset.chain.transitions)
    chain = dataclasses.replace(hmm.chain, start=start, transitions=transitions)
    if hmm.covariance_kind == "full":
        is_diagonal = jnp.eye(hmm.means.shape[-1], dtype=bool)
        stretch = jnp.where(is_diagonal, jnp.exp(offset.covariances), jnp.tril(offset.covariances))
        root = matmul(factorize(hmm.covariances).cholesky, stretch)
        covariances = matmul(root, root.mT)
    else:
        covariances = hmm.covariances * jnp.exp(2 * offset.covariances)
    log_class_prior = normalize(hmm.log_class_prior + offset.log_class_prior)
    return Hmm(log_class_prior, chain, hmm.means + offset.means, covariances)


def sample(
    key: Array, hmm: Hmm, classes: Int[Array, " N"], lengths: Int[Array, " N"], max_length: int
) -> tuple[Sequences, Int[Array, "N max_length"]]:
    """x, h ~ p(x, h | y): a sequence of each of the `classes` and `lengths`, and its states."""
    classes = jnp.asarray(classes)
    chex.assert_equal_shape([classes, jnp.asarray(lengths)])
    path_key, noise_key = jax.random.split(key)
    _, states, channels = hmm.means.shape
    silence = from_padded(jnp.zeros((len(classes), max_length, states), hmm.means.dtype), lengths)
    paths = sample_paths(path_key, hmm.chain, silence, classes=classes).reshape(-1, max_length)
    noise = jax.random.normal(noise_key, (*paths.shape, channels), hmm.means.dtype)
    own_covariance = classes[:, None], paths % hmm.covariances.shape[1]
    if hmm.covariance_kind == "full":
        roots = factorize(hmm.covariances).cholesky[own_covariance]
        noise = (roots * noise[..., None, :]).sum(-1)
    else:
        noise = jnp.sqrt(hmm.covariances[own_covariance]).reshape(*paths.shape, -1) * noise
    return from_padded(hmm.means[classes[:, None], paths] + noise, lengths), paths
