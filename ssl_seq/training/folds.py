"""Folds that hold each class evenly, and scores from models that have not seen their own fold."""

from collections.abc import Callable

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int, Real, Shaped


def rank_within(groups: Int[Array, " N"], scores: Real[Array, " N"]) -> Int[Array, " N"]:
    """Each item's place, from 0, among the items of its group in order of falling score."""
    order = jnp.lexsort((-scores, groups))
    place = jnp.arange(len(order))
    is_first = groups[order] != jnp.roll(groups[order], 1)
    group_start = lax.cummax(jnp.where(is_first, place, 0))
    return jnp.zeros_like(order).at[order].set(place - group_start)


def class_folds(labels: Int[Array, " L"], weights: Float[Array, " L"], count: int) -> Int[Array, " L"]:
    """Each label's fold: a class's labels are dealt in turn, the heaviest first."""
    return rank_within(labels, weights) % count


def class_sizes(labels: Int[Array, " L"], weights: Float[Array, " L"], class_count: int) -> Int[Array, " C"]:
    """How many labels of each class have any weight."""
    return jnp.bincount(labels, (weights > 0).astype(int), length=class_count)


def can_be_held_out(labels: Int[Array, " L"], weights: Float[Array, " L"], class_count: int) -> Bool[Array, " L"]:
    """A class's only label cannot be, since no model would know the class."""
    return (weights > 0) & (class_sizes(labels, weights, class_count)[labels] > 1)


def out_of_fold(score: Callable[[Array], Array], folds: Int[Array, " N"], count: int) -> Shaped[Array, "N ..."]:
    """Each row of `score(fold)`, where `fold` is the row's own and the model has left it out."""
    return lax.map(score, jnp.arange(count))[folds, jnp.arange(len(folds))]


def deal_rows(labels: Int[np.ndarray, " N"], shuffled: Int[np.ndarray, " L"], count: int) -> list[np.ndarray]:
    """On the host: `count` folds of equal sizes, of those `shuffled` rows that can be held out."""
    rows = shuffled[np.bincount(labels[shuffled])[labels[shuffled]] > 1]
    rows = rows[np.argsort(labels[rows], kind="stable")]
    return [rows[fold::count] for fold in range(count)]
