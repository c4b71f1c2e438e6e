"""Step 6: what the labels, each left out in turn, say of how far to trust the pool."""

import math

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from ssl_seq.auto.recipe import RECIPE
from ssl_seq.auto.voices import Anchors, Scores, scaled
from ssl_seq.training import Task
from ssl_seq.training.calibration import sharpness_for
from ssl_seq.training.folds import can_be_held_out


def supervised_posteriors(task: Task, anchors: Anchors, scores: Scores, left_out: Float[Array, "A C"]) -> Scores:
    """The supervised `scores` as probabilities, calibrated on the labels that were `left_out`."""
    is_tried = _is_tried(anchors)
    sharpness = sharpness_for(scaled(left_out, is_tried), anchors.targets * is_tried[:, None])
    sharpness = jnp.where(is_tried.any(), sharpness, RECIPE.one_label_sharpness)
    return jax.nn.softmax(task.constrain(sharpness * scaled(scores, task.weights > 0)))


def overruled_share(task: Task, posteriors: Float[Array, "*readings N C"], supervised: Scores) -> Array:
    """Of the unlabeled sequences, those that the `posteriors` put in another class than the labels alone do."""
    weights = task.unlabeled_weights / (task.unlabeled_weights.sum() + 1e-12)
    return (weights * (posteriors.argmax(-1) != task.constrain(supervised).argmax(1))).sum(-1)


def is_blind(anchors: Anchors, left_out: Float[Array, "A C"]) -> Bool[Array, ""]:
    """Whether the voices seem to know next to nothing of the classes.

    Let the other labels guess a share a of n labels right. If the voices gain g over chance, in
    log-odds, then with z = g - log(C - 1) that has the log-likelihood

        fit(g) = n (a z - log(1 + exp z)).

    They are blind if fit(blind gain) - log mean exp fit(sighted gains) is large: a Bayes factor.
    """
    is_tried, classes = _is_tried(anchors), left_out.shape[1]
    right = (is_tried & (left_out.argmax(1) == anchors.targets.argmax(1))).sum()
    gains = jnp.array([RECIPE.blind_gain, *RECIPE.sighted_gains], left_out.dtype)
    log_odds = gains - math.log(max(classes - 1, 1))
    fits = right * log_odds - is_tried.sum() * jax.nn.softplus(log_odds)
    return fits[0] - jax.nn.logsumexp(fits[1:], b=1 / len(RECIPE.sighted_gains)) > RECIPE.blind_evidence


def _is_tried(anchors: Anchors) -> Bool[Array, " A"]:
    return can_be_held_out(anchors.targets.argmax(1), anchors.is_used, anchors.targets.shape[1])
