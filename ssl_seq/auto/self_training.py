"""Steps 4 and 5: rounds of pseudo-labelling, under two readings of how common the classes are."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

from ssl_seq.auto.pool_check import overruled_share
from ssl_seq.auto.recipe import RECIPE
from ssl_seq.auto.voices import Anchors, Scores, fit_chorus, scaled
from ssl_seq.training import Task

_LEAST_POSTERIOR = 1e-3  # Added before a log is taken, so that no one step rules a class out.


class _Reading(NamedTuple):
    """Its arrays get a first axis of two: classes that are about even, and classes of any sizes."""

    is_free: Array
    scores: Scores  # A running mean over the rounds.
    posteriors: Scores
    misfit: Float[Array, ""]


def self_train(
    task: Task, anchors: Anchors, supervised: Scores, rounds: int, smoothing: float, evidence: float
) -> tuple[Scores, Float[Array, " rounds"]]:
    """The pool's posteriors, and each round's misfit.

    In a round the voices score every sequence from the others' posteriors. The scores become new
    posteriors, a little sharper each time, which are then smoothed along the graph.

    The graph carries a lone label far, but it knows less than the voices that several labels
    teach. So its say falls with the labels that a class has.
    """
    supervised, graph = scaled(supervised, task.weights > 0), task.shared.graph
    first_shares = _class_shares(task, supervised)
    labels_per_class = jnp.maximum(jnp.count_nonzero(task.labeled.weights) / task.class_count, 1)
    spread = (smoothing > 0) * _spread_labels(task) / labels_per_class**2
    neighbors_share = smoothing**labels_per_class

    def begin(is_free: Array) -> _Reading:
        posteriors = _balance(task, RECIPE.first_sharpness * supervised + spread, first_shares, is_free)
        return _Reading(is_free, supervised, posteriors, jnp.zeros((), posteriors.dtype))

    def advance(reading: _Reading, index: Array) -> _Reading:
        chorus = fit_chorus(task, reading.posteriors, anchors)
        scores = scaled(chorus.corrected, task.weights > 0)
        scores = jnp.where(index == 0, scores, (reading.scores + scores) / 2)
        # Left to themselves, a class's share and its pseudo-labels would feed each other.
        latest = _class_shares(task, chorus.corrected + chorus.mean)
        shares = first_shares**RECIPE.share_memory * latest ** (1 - RECIPE.share_memory)
        sharpness = RECIPE.first_sharpness + (RECIPE.last_sharpness - RECIPE.first_sharpness) * (index + 1) / rounds
        own = _balance(task, sharpness * scores, shares, reading.is_free)
        smoothed = graph.smooth(own, neighbors_share, RECIPE.smoothing_steps, task.is_labeled)
        logits = RECIPE.sharpening * jnp.log(smoothed + _LEAST_POSTERIOR) + RECIPE.later_spread_share * spread
        posteriors = _balance(task, logits, shares, reading.is_free)
        return _Reading(reading.is_free, scores, posteriors, chorus.misfit)

    def one_round(readings: _Reading, index: Array) -> tuple[_Reading, Array]:
        readings = jax.vmap(advance, (0, None))(readings, index)
        return readings, readings.misfit

    readings, misfits = lax.scan(one_round, jax.vmap(begin)(jnp.array([False, True])), jnp.arange(rounds))
    belief = _belief_in_skew(task, readings.posteriors, supervised, evidence)
    even, free = readings.posteriors
    return (1 - belief) * even + belief * free, (1 - belief) * misfits[:, 0] + belief * misfits[:, 1]


def _spread_labels(task: Task) -> Scores:
    """Log-posteriors from the labels and the graph alone.

    Each label is first pushed to its neighbours, since one that is no landmark is nobody's
    neighbour.
    """
    graph, (_, labels, weights) = task.shared.graph, task.labeled
    targets = jax.nn.one_hot(labels, task.class_count, dtype=weights.dtype) * (weights > 0)[:, None]
    targets /= jnp.maximum(targets.sum(0), 1)
    seeds = graph.scatter(task.rows, RECIPE.spread_push * targets).at[task.rows].add(targets)
    mass = graph.smooth(seeds, RECIPE.spread_smoothing, RECIPE.spread_steps)
    mass = mass / (mass.sum(0) + 1e-12) + 1e-12
    return jnp.log(mass / mass.sum(1, keepdims=True) + _LEAST_POSTERIOR)


def _belief_in_skew(
    task: Task, posteriors: Float[Array, "2 N C"], supervised: Scores, evidence: float
) -> Float[Array, ""]:
    """How far to believe the second reading, that the classes are uneven.

    If they are, evening them overrules many more of the labels' own verdicts than leaving them
    does. Chance alone makes that difference larger the fewer labels there are.
    """
    even, free = overruled_share(task, posteriors, supervised)
    # A class's first label says nothing of its spread.
    spare_labels = jnp.maximum(jnp.count_nonzero(task.labeled.weights) - task.class_count, 0)
    return jax.nn.sigmoid((even - free - evidence * (1 + spare_labels) ** -0.5) / RECIPE.skew_doubt)


def _class_shares(task: Task, scores: Scores) -> Float[Array, " C"]:
    """Of the unlabeled sequences, each in its best class. A class has one more sequence's worth in all."""
    is_best = jax.nn.one_hot(task.constrain(scores).argmax(1), task.class_count, dtype=scores.dtype)
    weights = task.unlabeled_weights
    prior = weights.sum() / (jnp.count_nonzero(weights) + 1e-12) / task.class_count + 1e-12
    counts = (weights[:, None] * is_best).sum(0) + prior
    return counts / counts.sum()


def _balance(task: Task, logits: Scores, shares: Float[Array, " C"], is_free: Array) -> Scores:
    """Posteriors whose unlabeled rows are drawn toward the `shares`, or else even ones: Sinkhorn's iteration.

    Each class's odds are multiplied by (wanted / drawn)^firmness. A small pool is uneven by
    chance, so the pull on it is weaker.
    """
    odds = jnp.where(task.allowed, jax.nn.softmax(task.constrain(logits)) + 1e-12, 0)
    weights, count = task.unlabeled_weights, jnp.count_nonzero(task.unlabeled_weights)
    weights = weights / (weights.sum() + 1e-30)
    wanted = jnp.where(is_free, shares / shares.sum(), 1 / task.class_count)
    firmness = (jnp.where(is_free, 1, RECIPE.even_firmness) * count / (count + task.class_count)).astype(odds.dtype)

    def rescale(_: Array, factors: Array) -> Array:
        drawn = (odds * (weights / (odds * factors).sum(1))[:, None]).sum(0)
        factors = (wanted / (drawn + 1e-12)) ** firmness
        # Bounded, since partial labels may leave a class no sequence to draw.
        return jnp.maximum(factors / factors.max(), 1e-12)

    odds = odds * lax.fori_loop(0, RECIPE.balancing_steps, rescale, jnp.ones_like(wanted))
    return odds / odds.sum(1, keepdims=True)
