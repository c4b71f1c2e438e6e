"""Steps 3 and 4: pseudo-labels from a pool's geometry.

A cross-fitted ridge and the graph take turns.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from ssl_seq.auto.geometry import Geometry
from ssl_seq.auto.graph import LEAST_POSTERIOR, spread_labels
from ssl_seq.auto.recipe import RECIPE
from ssl_seq.training import Task
from ssl_seq.training.calibration import lead, sharpness_for
from ssl_seq.training.folds import class_folds, class_sizes, rank_within
from ssl_seq.training.ridge import balanced, fit_ridge, squared_error

Scores = Float[Array, "N C"]


class Guess(NamedTuple):
    posteriors: Scores
    # How hard the classes were pulled toward their shares among the labels.
    firmness: Float[Array, ""]
    # How badly each round's ridge predicted the labels that it had not seen.
    misfits: Float[Array, " rounds"]


def self_train_both_ways(
    task: Task, geometry: Geometry, rounds: int, smoothing: float, evidence: float
) -> tuple[Guess, Scores]:
    """A guess with classes about as common as among the labels, or else of any sizes; and the supervised scores.

    The second wins if the first overrules the labels' own verdicts far more, and is harder to
    learn. Chance alone makes the difference larger the fewer labels there are.
    """
    supervised = _supervised_scores(task, geometry.embedding)
    pool_size = task.unlabeled_weights.sum()
    firm = jnp.clip(RECIPE.firmness_per_sequence * pool_size / task.class_count, RECIPE.loose, RECIPE.firm)
    choices = jnp.stack([firm, RECIPE.loose]).astype(task.weights.dtype)
    guesses = lax.map(lambda firmness: self_train(task, geometry, firmness, rounds, smoothing, supervised), choices)
    is_overruled = guesses.posteriors.argmax(-1) != task.constrain(supervised).argmax(1)
    overruled = (task.unlabeled_weights / (pool_size + 1e-12) * is_overruled).sum(1)
    last_misfit = guesses.misfits[:, -1] if rounds else 1.0
    even_strain, free_strain = overruled + RECIPE.misfit_strain * jnp.log(last_misfit + 1e-3)
    is_skewed = even_strain - free_strain > evidence / len(task.rows) ** 0.5
    return jax.tree.map(lambda x: jnp.where(is_skewed, x[1], x[0]), guesses), supervised


def self_train(
    task: Task, geometry: Geometry, firmness: Array, rounds: int, smoothing: float, supervised: Scores | None = None
) -> Guess:
    """Self-training in which no sequence votes for itself, since its scores come from the other folds."""
    embedding, graph = geometry.embedding, geometry.graph.averaging()
    supervised = _supervised_scores(task, embedding) if supervised is None else supervised
    spread = smoothing / RECIPE.spread_smoothing * spread_labels(task, geometry.graph, task.labeled.weights)

    def infer(scores: Scores, spread_share: Array) -> Scores:
        own = _balance(task, RECIPE.sharpening * _scaled(scores), firmness)

        def smooth(_: Array, posteriors: Scores) -> Scores:
            mixed = (1 - smoothing) * own + smoothing * graph.gather(posteriors)
            return jnp.where(task.is_labeled[:, None], own, mixed)

        smoothed = lax.fori_loop(0, RECIPE.smoothing_steps, smooth, own)
        logits = RECIPE.sharpening * jnp.log(smoothed + LEAST_POSTERIOR) + spread_share * spread
        return _balance(task, logits, firmness)

    def refit(posteriors: Scores, learned: Scores, index: Array) -> tuple[Scores, Array]:
        kept = RECIPE.first_kept_share + (1 - RECIPE.first_kept_share) * index / rounds
        weights = confident_weights(task, posteriors, kept, RECIPE.round_label_weight)
        targets, weights = balanced(posteriors.argmax(1), weights, task.class_count)
        folds = jax.random.randint(jax.random.fold_in(task.key, index), weights.shape, 0, RECIPE.folds)
        unseen = _cross_fit(embedding, targets, weights, folds, task.is_labeled, RECIPE.round_penalty)
        learned = jnp.where(index == 0, _scaled(unseen), (learned + _scaled(unseen)) / 2)
        return learned, squared_error(unseen, targets, weights)

    def one_round(carry: tuple[Scores, Scores], index: Array) -> tuple[tuple[Scores, Scores], Array]:
        _, learned = carry
        spread_share = jnp.where(index == 0, 1, RECIPE.later_spread_share)
        posteriors = infer(learned + RECIPE.supervised_share * supervised, spread_share)
        done = learned, jnp.zeros((), learned.dtype)
        learned, misfit = lax.cond(index < rounds, lambda: refit(posteriors, learned, index), lambda: done)
        return (posteriors, learned), misfit

    zeros = jnp.zeros_like(supervised)
    (posteriors, _), misfits = lax.scan(one_round, (zeros, zeros), jnp.arange(rounds + 1))
    return Guess(posteriors, firmness, misfits[:rounds])


def confident_weights(task: Task, posteriors: Scores, share: Array | float, label_weight: float) -> Float[Array, " N"]:
    """The posterior of its class for the surest `share` of each class, and zero for the rest."""
    labels = posteriors.argmax(1)
    rank = rank_within(labels, lead(jnp.log(posteriors + 1e-30)))
    is_kept = rank < share * jnp.bincount(labels, length=task.class_count)[labels]
    return task.weights * jnp.where(task.is_labeled, label_weight, is_kept * posteriors.max(1))


def supervised_posteriors(task: Task, embedding: Float[Array, "N R"], scores: Scores) -> Scores:
    """The supervised `scores` as probabilities, calibrated on labels that are left out in turn."""
    targets, weights = balanced(task.labels, task.labeled.weights, task.class_count)
    folds = class_folds(task.labels, weights, RECIPE.folds)
    unseen = _cross_fit(embedding[task.rows], targets, weights, folds, False, RECIPE.supervised_penalty)
    has_company = class_sizes(task.labels, weights, task.class_count) > 1
    sharpness = sharpness_for(_scaled(unseen), targets * has_company)
    sharpness = jnp.where(has_company.any(), sharpness, RECIPE.one_label_sharpness)
    return jax.nn.softmax(task.constrain(sharpness * scores))


def _supervised_scores(task: Task, embedding: Float[Array, "N R"]) -> Scores:
    """From a ridge classifier that has seen the labeled sequences alone."""
    targets, weights = balanced(task.labels, task.labeled.weights, task.class_count)
    penalty, steps = RECIPE.supervised_penalty, RECIPE.supervised_steps
    ridge = fit_ridge(embedding[task.rows], targets, weights[:, None], penalty, steps)
    return _scaled(ridge(embedding))


def _scaled(scores: Scores) -> Scores:
    return RECIPE.usual_lead * scores / (lead(scores).mean() + 1e-9)


def _balance(task: Task, logits: Scores, firmness: Array) -> Scores:
    """Posteriors whose class shares are drawn toward the labels' own: Sinkhorn's iteration, softened.

    Each class's odds are multiplied by (wanted / drawn)^(firmness / (1 + firmness)).
    """
    odds = jnp.where(task.allowed, jax.nn.softmax(task.constrain(logits)) + 1e-20, 0)
    counts = class_sizes(task.labels, task.labeled.weights, task.class_count) + RECIPE.class_pseudo_count
    wanted = (task.weights.sum() * counts / counts.sum()).astype(odds.dtype)

    def rescale(_: Array, factors: Array) -> Array:
        drawn = (odds * (task.weights / (odds * factors).sum(1))[:, None]).sum(0)
        return (wanted / (drawn + 1e-12)) ** (firmness / (1 + firmness))

    odds = odds * lax.fori_loop(0, RECIPE.balancing_steps, rescale, jnp.ones_like(wanted))
    return odds / odds.sum(1, keepdims=True)


def _cross_fit(
    features: Float[Array, "N R"],
    targets: Scores,
    weights: Float[Array, " N"],
    folds: Int[Array, " N"],
    always: Bool[Array, " N"] | bool,
    penalty: float,
) -> Scores:
    """Each row's scores from a ridge that saw only the other folds, and the rows marked `always`."""
    count, classes = targets.shape
    is_seen = ((jnp.arange(RECIPE.folds)[:, None] != folds) | always).T
    weights = jnp.repeat(weights[:, None] * is_seen, classes, 1)
    ridge = fit_ridge(features, jnp.tile(targets, RECIPE.folds), weights, penalty, RECIPE.round_steps)
    return ridge(features).reshape(count, RECIPE.folds, classes)[jnp.arange(count), folds]
