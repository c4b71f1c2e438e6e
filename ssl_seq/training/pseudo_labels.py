"""Turns a model's posteriors on the pool into weights for EM (Soullard et al. 2013, Section 4.4)."""

import jax
import jax.numpy as jnp
from jax import Array

from ssl_seq.training.em import Assignment
from ssl_seq.training.task import Task

STRATEGIES = ("all_classes", "max_prob", "weight_one", "select_prob")


def sequence_weights(task: Task, unlabeled_weight: Array | float | None) -> Array:
    """[N] weights (1 - g) / |L| and g / |U| of Eq. 1, scaled so that the larger is one and priors see real counts.

    None counts every sequence once, which is g = |U| / (|L| + |U|).
    """
    if unlabeled_weight is None:
        return task.weights
    labeled, unlabeled = task.weights[task.rows].sum(), task.unlabeled_weights.sum()
    each_labeled = jnp.where(unlabeled > 0, (1 - unlabeled_weight) * unlabeled, 1)
    each_unlabeled = jnp.where(unlabeled > 0, unlabeled_weight * labeled, 0)
    each = jnp.where(task.is_labeled, each_labeled, each_unlabeled)
    return task.weights * each / jnp.maximum(each_labeled, each_unlabeled)


def pool_matters(task: Task, weights: Array) -> Array:
    """Whether `weights` [N] give any unlabeled sequence a say. If not, a method keeps its supervised result."""
    return jnp.where(task.is_labeled, 0, weights).sum() > 0


def rank_within(groups: Array, scores: Array) -> Array:
    """[N] each item's place, from 0, among the items of its group in order of falling score."""
    order = jnp.lexsort((-scores, groups))
    place = jnp.arange(len(order))
    is_first = groups[order] != jnp.roll(groups[order], 1)
    return jnp.zeros_like(order).at[order].set(place - jax.lax.cummax(jnp.where(is_first, place, 0)))


def lead(logits: Array) -> Array:
    """[N] how far the best class is ahead of the second."""
    is_best = jax.nn.one_hot(logits.argmax(-1), logits.shape[-1], dtype=bool)
    return logits.max(-1) - jnp.where(is_best, -jnp.inf, logits).max(-1)


def assign(logits: Array, weights: Array, strategy: str, threshold: Array | float) -> Assignment:
    """Shares each sequence's weight [N] among the classes, given `logits` [N, C] in which labels are masks.

    all_classes: to every class, by its posterior (Eq. 12).
    max_prob: to the likeliest class, by its posterior (Eq. 11).
    weight_one: to the likeliest class, in full.
    select_prob: likewise, but only if the posterior reaches `threshold`.
    """
    posteriors = jax.nn.softmax(logits)
    if strategy == "all_classes":
        return Assignment(weights[:, None] * posteriors)
    best = posteriors.max(1)
    share = {"max_prob": best, "weight_one": jnp.ones_like(best), "select_prob": best >= threshold}[strategy]
    return Assignment(weights * share, logits.argmax(1))
