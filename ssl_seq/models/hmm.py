"""The Gaussian HMM with one chain per class, and its exact map to an HCRF."""

import dataclasses
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from ssl_seq.core.chain import Chain
from ssl_seq.core.gaussians import kind_of, natural_weights
from ssl_seq.core.linalg import factorize
from ssl_seq.core.paths import sample_paths
from ssl_seq.core.sequences import Sequences, from_padded
from ssl_seq.core.topology import normalize
from ssl_seq.models.hcrf import Hcrf


class Hmm(NamedTuple):
    """C classes with K states each, over frames of D channels."""

    log_class_prior: Array  # [C]
    chain: Chain  # Log-probabilities of starts and transitions, and a fixed preference among the ends.
    means: Array  # [C, K, D]
    covariances: Array  # [C, K, D, D], [C, K, D] or [C, K]. K may be 1, for scoring and sampling only.


def to_hcrf(hmm: Hmm) -> Hcrf:
    """The HCRF whose class scores are the HMM's log p(x, y) (Soullard et al. 2013, Section 3). Differentiable."""
    return Hcrf(hmm.log_class_prior, hmm.chain, *natural_weights(hmm.means, hmm.covariances))


def displace(hmm: Hmm, offset: Hmm) -> Hmm:
    """A valid HMM for any `offset` of the same shape, and `hmm` itself at zero: coordinates for gradient descent."""
    chain = dataclasses.replace(
        hmm.chain,
        start=normalize(hmm.chain.start + offset.chain.start),
        transitions=normalize(hmm.chain.transitions + offset.chain.transitions),
    )
    if kind_of(hmm.means, hmm.covariances) == "full":
        is_diagonal = jnp.eye(hmm.means.shape[-1], dtype=bool)
        stretch = jnp.where(is_diagonal, jnp.exp(offset.covariances), jnp.tril(offset.covariances))
        root = jnp.matmul(factorize(hmm.covariances)[2], stretch, precision="highest")
        covariances = jnp.matmul(root, root.mT, precision="highest")
    else:
        covariances = hmm.covariances * jnp.exp(2 * offset.covariances)
    return Hmm(normalize(hmm.log_class_prior + offset.log_class_prior), chain, hmm.means + offset.means, covariances)


def sample(key: Array, hmm: Hmm, classes: Array, lengths: Array, max_length: int) -> tuple[Sequences, Array]:
    """Draws one sequence for each of `classes` [N], of the given `lengths` [N].

    Returns:
      The sequences, and their states [N, max_length].
    """
    path_key, noise_key = jax.random.split(key)
    _, states, channels = hmm.means.shape
    silence = from_padded(jnp.zeros((len(classes), max_length, states), hmm.means.dtype), lengths)
    paths = sample_paths(path_key, hmm.chain, silence, classes=classes).reshape(len(classes), max_length)
    noise = jax.random.normal(noise_key, (*paths.shape, channels), hmm.means.dtype)
    visited = jnp.asarray(classes)[:, None], paths
    shared = visited[0], paths % hmm.covariances.shape[1]
    if kind_of(hmm.means, hmm.covariances) == "full":
        noise = (factorize(hmm.covariances)[2][shared] * noise[..., None, :]).sum(-1)
    else:
        noise = jnp.sqrt(hmm.covariances[shared]).reshape(*paths.shape, -1) * noise
    return from_padded(hmm.means[visited] + noise, lengths), paths
