"""Steps 4 to 6: rounds of pseudo-labelling, under two readings of how common the classes are."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

from ssl_seq.auto.geometry import measure_again
from ssl_seq.auto.graph import Graph
from ssl_seq.auto.recipe import RECIPE
from ssl_seq.auto.voices import Anchors, Scores, fit_chorus
from ssl_seq.training import Task
from ssl_seq.training.calibration import lead, sharpness_for
from ssl_seq.training.folds import can_be_held_out

_LEAST_POSTERIOR = 1e-3  # Added before a log is taken, so that no one step rules a class out.


class _Reading(NamedTuple):
    """Its arrays get a first axis of two: classes that are about even, and classes of any sizes."""

    is_free: Array
    scores: Scores  # A running mean over the rounds.
    posteriors: Scores
    misfit: Float[Array, ""]


def self_train(
    task: Task, anchors: Anchors, supervised: Scores, rounds: int, smoothing: float, evidence: float, second_pass: bool
) -> tuple[Scores, Float[Array, " rounds"]]:
    """The pool's posteriors, and each round's misfit.

    In a round the voices score every sequence from the others' posteriors. The scores become new
    posteriors, a little sharper each time, which are then smoothed along the graph.
    """
    supervised, first_graph = _scaled(task, supervised), task.shared.graph
    first_shares = _class_shares(task, supervised)

    def begin(is_free: Array) -> _Reading:
        posteriors = _balance(task, RECIPE.first_sharpness * supervised, first_shares, is_free)
        return _Reading(is_free, supervised, posteriors, jnp.zeros((), posteriors.dtype))

    def advance(reading: _Reading, graph: Graph, index: Array) -> _Reading:
        chorus = fit_chorus(task, reading.posteriors, anchors)
        scores = _scaled(task, chorus.corrected)
        scores = jnp.where(index == 0, scores, (reading.scores + scores) / 2)
        # Left to themselves, a class's share and its pseudo-labels would feed each other.
        latest = _class_shares(task, chorus.corrected + chorus.mean)
        shares = first_shares**RECIPE.share_memory * latest ** (1 - RECIPE.share_memory)
        sharpness = RECIPE.first_sharpness + (RECIPE.last_sharpness - RECIPE.first_sharpness) * (index + 1) / rounds
        own = _balance(task, sharpness * scores, shares, reading.is_free)
        smoothed = jnp.log(graph.smooth(own, task.is_labeled, smoothing) + _LEAST_POSTERIOR)
        posteriors = _balance(task, RECIPE.sharpening * smoothed, shares, reading.is_free)
        return _Reading(reading.is_free, scores, posteriors, chorus.misfit)

    def merged(readings: _Reading) -> _Reading:
        belief = _belief_in_skew(task, readings.posteriors, supervised, evidence)
        return jax.tree.map(lambda x: (1 - belief) * x[0] + belief * x[1], readings)

    def one_round(carry: tuple[_Reading, Graph], index: Array) -> tuple[tuple[_Reading, Graph], Array]:
        readings, graph = carry
        if second_pass:
            is_due = index == rounds // 2
            graph = lax.cond(is_due, lambda: measure_again(task, merged(readings).posteriors), lambda: graph)
        both = first_graph.joined(graph) if second_pass else graph
        readings = jax.vmap(advance, (0, None, None))(readings, both, index)
        return (readings, graph), readings.misfit

    start = jax.vmap(begin)(jnp.array([False, True]))
    (readings, _), misfits = lax.scan(one_round, (start, first_graph), jnp.arange(rounds))
    guess = merged(readings._replace(misfit=misfits.T))
    return guess.posteriors, guess.misfit


def supervised_posteriors(task: Task, anchors: Anchors, scores: Scores, left_out: Float[Array, "A C"]) -> Scores:
    """The supervised `scores` as probabilities, calibrated on labels that are `left_out` in turn."""
    is_tried = can_be_held_out(anchors.targets.argmax(1), anchors.is_used, task.class_count)
    unit = RECIPE.usual_lead / (lead(left_out).mean() + 1e-9)
    sharpness = sharpness_for(unit * left_out, anchors.targets * is_tried[:, None])
    sharpness = jnp.where(is_tried.any(), sharpness, RECIPE.one_label_sharpness)
    return jax.nn.softmax(task.constrain(sharpness * _scaled(task, scores)))


def _belief_in_skew(
    task: Task, posteriors: Float[Array, "2 N C"], supervised: Scores, evidence: float
) -> Float[Array, ""]:
    """How far to believe the second reading, that the classes are uneven.

    If they are, evening them overrules many more of the labels' own verdicts than leaving them
    does. Chance alone makes that difference larger the fewer labels there are.
    """
    weights = task.unlabeled_weights / (task.unlabeled_weights.sum() + 1e-12)
    is_overruled = posteriors.argmax(-1) != task.constrain(supervised).argmax(1)
    even, free = (weights * is_overruled).sum(1)
    # A class's first label says nothing of its spread.
    spare_labels = jnp.maximum(jnp.count_nonzero(task.labeled.weights) - task.class_count, 0)
    return jax.nn.sigmoid((even - free - evidence * (1 + spare_labels) ** -0.5) / RECIPE.skew_doubt)


def _scaled(task: Task, scores: Scores) -> Scores:
    return RECIPE.usual_lead * scores / (jnp.mean(lead(scores), where=task.weights > 0) + 1e-9)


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
        return factors / factors.max()

    odds = odds * lax.fori_loop(0, RECIPE.balancing_steps, rescale, jnp.ones_like(wanted))
    return odds / odds.sum(1, keepdims=True)
