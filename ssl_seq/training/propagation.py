"""Pseudo-labels from a pool's geometry: a cross-fitted ridge classifier and the neighbour graph take turns."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from ssl_seq.training.calibration import sharpness_for
from ssl_seq.training.geometry import Geometry, Graph
from ssl_seq.training.pseudo_labels import lead, rank_within
from ssl_seq.training.ridge import balanced, fit_ridge
from ssl_seq.training.task import Task

_FOLDS = 4
_ONE_LABEL_SHARPNESS = 0.4
_FIRM, _LOOSE = 32.0, 0.43  # How hard the class shares are pulled toward those expected.
_BLIND_GAIN, _SIGHTED_GAINS = 0.2, (1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 4.0)
_BLIND_EVIDENCE, _TOO_FEW_TRIALS = 1.5, 3.5


class Guess(NamedTuple):
    posteriors: Array  # [N, C]
    firmness: Array
    misfit: Array  # How badly the last round's ridge predicted the labels that it had not seen.


def confident_weights(task: Task, posteriors: Array, share: Array | float, labeled_weight: float) -> Array:
    """[N] the posterior of its class for the surest `share` of each class, and zero for the rest."""
    labels = posteriors.argmax(1)
    rank = rank_within(labels, lead(jnp.log(posteriors + 1e-30)))
    kept = rank < share * jnp.bincount(labels, length=task.class_count)[labels]
    return task.weights * jnp.where(task.is_labeled, labeled_weight, kept * posteriors.max(1))


def _scaled(scores: Array) -> Array:
    return 3 * scores / (lead(scores).mean() + 1e-9)


def _spread(task: Task, graph: Graph, weights: Array) -> Array:
    """[N, C] log of label spreading (Zhou et al. 2004). The first step is a push, for labels that are no landmarks."""
    graph, (targets, weights) = graph.symmetric(), balanced(task.labels, weights, task.class_count)
    seeds = targets * weights[:, None]
    seeds = graph.scatter(task.rows, 0.5 * seeds).at[task.rows].add(seeds)
    mass = lax.fori_loop(0, 30, lambda _, mass: 0.9 * graph.gather(mass) + 0.1 * seeds, seeds) + 1e-12
    return jnp.log(mass / mass.sum(1, keepdims=True) + 1e-3)


def is_blind(task: Task, graph: Graph) -> Array:
    """Whether labels that are left out in turn show that the graph knows next to nothing of the classes.

    A Bayes factor decides, on the gain over chance, in log-odds, with which the other labels predict them.
    """
    weights, classes = task.labeled.weights, task.class_count
    sizes = jnp.bincount(task.labels, (weights > 0).astype(weights.dtype), length=classes)[task.labels]
    fold = jnp.where((weights > 0) & (sizes > 1), rank_within(task.labels, weights) % _FOLDS, -1)
    guesses = lax.map(lambda n: _spread(task, graph, weights * (fold != n))[task.rows].argmax(1), jnp.arange(_FOLDS))
    shares = (fold >= 0) / jnp.maximum(sizes, 1)
    accuracy = (shares * (guesses[fold, jnp.arange(len(fold))] == task.labels)).sum() / (shares.sum() + 1e-9)
    trials = (fold >= 0).sum() - shares.sum()  # The labels of a class vouch for each other, so one does not count.
    # The more labels a class has, the better they do alone, and so the more is asked of the graph.
    asked = 0.5 * jnp.log(jnp.clip(trials / classes, 1, 4))
    logits = jnp.array([_BLIND_GAIN, *_SIGHTED_GAINS], weights.dtype) + asked - math.log(max(classes - 1, 1))
    fits = trials * (accuracy * logits - jax.nn.softplus(logits))
    evidence = fits[0] - jax.nn.logsumexp(fits[1:], b=1 / len(_SIGHTED_GAINS))
    return (evidence > _BLIND_EVIDENCE) & (trials > _TOO_FEW_TRIALS)


def _normalize(task: Task, logits: Array, firmness: Array) -> Array:
    """Posteriors whose class shares are drawn toward the labels' own: Sinkhorn's iteration with a soft constraint."""
    odds = jnp.where(task.allowed, jax.nn.softmax(task.constrain(logits)) + 1e-20, 0)
    counts = jnp.bincount(task.labels, 1 * (task.labeled.weights > 0), length=task.class_count) + 10.0
    wanted = (task.weights.sum() * counts / counts.sum()).astype(odds.dtype)

    def rescale(_: Array, factors: Array) -> Array:
        drawn = (odds * (task.weights / (odds * factors).sum(1))[:, None]).sum(0)
        return (wanted / (drawn + 1e-12)) ** (firmness / (1 + firmness))

    odds = odds * lax.fori_loop(0, 10, rescale, jnp.ones_like(wanted))
    return odds / odds.sum(1, keepdims=True)


def _cross_fit(
    features: Array, targets: Array, weights: Array, fold: Array, always: Array | bool, penalty: float
) -> Array:
    """[N, C] each row's scores from a ridge that saw only the other folds, and the rows marked `always`."""
    count, classes = targets.shape
    seen = ((jnp.arange(_FOLDS)[:, None] != fold) | always).T
    ridge = fit_ridge(features, jnp.tile(targets, _FOLDS), jnp.repeat(weights[:, None] * seen, classes, 1), penalty, 16)
    return ridge(features).reshape(count, _FOLDS, classes)[jnp.arange(count), fold]


def supervised_scores(task: Task, embedding: Array) -> Array:
    """[N, C] from a ridge classifier that has seen the labeled sequences alone."""
    targets, weights = balanced(task.labels, task.labeled.weights, task.class_count)
    return _scaled(fit_ridge(embedding[task.rows], targets, weights[:, None], 0.01, 20)(embedding))


def supervised_posteriors(task: Task, embedding: Array, scores: Array) -> Array:
    """[N, C] the `supervised_scores` as probabilities, calibrated on labels that are left out in turn."""
    targets, weights = balanced(task.labels, task.labeled.weights, task.class_count)
    unseen = _cross_fit(embedding[task.rows], targets, weights, rank_within(task.labels, weights) % _FOLDS, False, 0.01)
    has_company = (targets * (weights > 0)[:, None]).sum(0) > 1
    sharpness = jnp.where(
        has_company.any(), sharpness_for(_scaled(unseen), targets * has_company), _ONE_LABEL_SHARPNESS
    )
    return jax.nn.softmax(task.constrain(sharpness * scores))


def propagate(
    task: Task, geometry: Geometry, supervised: Array, firmness: Array, rounds: int, smoothing: Array | float
) -> Guess:
    """Self-training in which no sequence votes for itself, since its scores come from the other folds."""
    (count, classes), embedding = supervised.shape, geometry.embedding
    spread, graph = smoothing / 0.8 * _spread(task, geometry.graph, task.labeled.weights), geometry.graph.averaging()

    def infer(scores: Array, trust_in_spread: Array) -> Array:
        own = _normalize(task, 2 * _scaled(scores), firmness)

        def smooth(_: Array, posteriors: Array) -> Array:
            return jnp.where(
                task.is_labeled[:, None], own, (1 - smoothing) * own + smoothing * graph.gather(posteriors)
            )

        smoothed = lax.fori_loop(0, 6, smooth, own)
        return _normalize(task, 2 * jnp.log(smoothed + 1e-3) + trust_in_spread * spread, firmness)

    def refit(posteriors: Array, learned: Array, index: Array) -> tuple[Array, Array]:
        weights = confident_weights(task, posteriors, 0.6 + 0.4 * index / rounds, 5.0)
        targets, weights = balanced(posteriors.argmax(1), weights, classes)
        fold = jax.random.randint(jax.random.fold_in(task.key, index), (count,), 0, _FOLDS)
        unseen = _cross_fit(embedding, targets, weights, fold, task.is_labeled, 3e-4)
        misfit = (weights * jnp.square(unseen - targets).sum(1)).sum() / weights.sum()
        return jnp.where(index == 0, _scaled(unseen), (learned + _scaled(unseen)) / 2), misfit

    def one_round(index: Array, carry: tuple[Array, ...]) -> tuple[Array, ...]:
        _, learned, misfit = carry
        posteriors = infer(learned + 0.25 * supervised, jnp.where(index == 0, 1, 0.35))
        return posteriors, *lax.cond(
            index < rounds, lambda: refit(posteriors, learned, index), lambda: (learned, misfit)
        )

    zeros = jnp.zeros_like(supervised)
    posteriors, _, misfit = lax.fori_loop(0, rounds + 1, one_round, (zeros, zeros, jnp.ones_like(zeros[0, 0])))
    return Guess(posteriors, firmness, misfit)


def firmness_choices(task: Task) -> Array:
    """Classes about as common as among the labels, or of any sizes. A small pool is uneven by chance."""
    firm = jnp.minimum(_FIRM, 2 * task.unlabeled_weights.sum() / task.class_count)
    return jnp.stack([jnp.maximum(firm, _LOOSE), _LOOSE]).astype(task.weights.dtype)


def choose(task: Task, guesses: Guess, supervised: Array, evidence: Array | float) -> Guess:
    """The first of two stacked guesses, unless it overrules the labels' own verdicts far more and is harder to learn.

    Chance alone makes the difference larger the fewer labels there are.
    """
    weights = task.unlabeled_weights / (task.unlabeled_weights.sum() + 1e-12)
    overruled = (weights * (guesses.posteriors.argmax(-1) != task.constrain(supervised).argmax(1))).sum(1)
    strain = overruled + 0.3 * jnp.log(guesses.misfit + 1e-3)
    is_skewed = strain[0] - strain[1] > evidence / len(task.rows) ** 0.5
    return jax.tree.map(lambda x: jnp.where(is_skewed, x[1], x[0]), guesses)
