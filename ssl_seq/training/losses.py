"""Discriminative objectives, and the fit of an HCRF that is anchored at an HMM."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float, Int

from ssl_seq.models import Hcrf, frame_logits
from ssl_seq.training.task import Labeled


def cross_entropy(
    logits: Float[Array, "N C"], labels: Int[Array, " N"], margin: Array | float = 0.0
) -> Float[Array, " N"]:
    """-log softmax(logits)[label], with the true class handicapped by `margin`."""
    handicapped = logits - margin * jax.nn.one_hot(labels, logits.shape[-1], dtype=logits.dtype)
    return optax.softmax_cross_entropy_with_integer_labels(handicapped, labels)


def conditional_loss(
    weights: Hcrf, labeled: Labeled, sharpness: Array | float = 1.0, margin: Array | float = 0.0
) -> Float[Array, ""]:
    """-sum_n w_n log p(y_n | x_n), where the logits are the per-frame class scores times `sharpness`."""
    logits = sharpness * frame_logits(weights, labeled.sequences)
    return (labeled.weights * cross_entropy(logits, labeled.labels, margin)).sum()


def pull(offset: Any, strength: Array | float) -> Float[Array, ""]:
    """strength |offset|^2 / 2: the Gaussian penalty on a pytree of differences from an anchor."""
    return 0.5 * strength * optax.tree.norm(offset, squared=True)


def anchored(loss: Callable[[Hcrf, Array], Array], anchor: Hcrf, strength: Array | float) -> Callable:
    """`loss` plus a pull to the anchor (Soullard et al. 2013, Eq. 9), as a function of the offset from it."""
    return lambda offset, key: loss(optax.tree.add(anchor, offset), key) + pull(offset, strength)


def entropy(logits: Float[Array, "*batch C"]) -> Float[Array, "*batch"]:
    """-sum_c p_c log p_c, where p = softmax(logits)."""
    log_probabilities = jax.nn.log_softmax(logits)
    return -(jnp.exp(log_probabilities) * log_probabilities).sum(-1)
