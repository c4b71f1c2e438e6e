"""Step 6: whether the pool's clusters have anything to do with the classes."""

import math

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool

from ssl_seq.auto.graph import Graph, spread_labels
from ssl_seq.auto.recipe import RECIPE
from ssl_seq.training import Task
from ssl_seq.training.folds import can_be_held_out, class_folds, class_sizes, out_of_fold


def is_blind(task: Task, graph: Graph) -> Bool[Array, ""]:
    """Whether labels that are left out in turn show that the graph knows next to nothing of the classes.

    Let the other labels guess a share a of n labels right. If the graph gains g over chance, in
    log-odds, then with z = g - log(C - 1) that has the log-likelihood

        fit(g) = n (a z - log(1 + exp z)).

    The graph is blind if fit(blind gain) - log mean exp fit(sighted gains) is large: a Bayes
    factor.
    """
    (_, labels, weights), classes = task.labeled, task.class_count
    is_tried = can_be_held_out(labels, weights, classes)
    folds = jnp.where(is_tried, class_folds(labels, weights, RECIPE.folds), -1)

    def guess_without(fold: Array) -> Array:
        return spread_labels(task, graph, weights * (folds != fold))[task.rows].argmax(1)

    is_right = out_of_fold(guess_without, folds, RECIPE.folds) == labels
    shares = is_tried / jnp.maximum(class_sizes(labels, weights, classes)[labels], 1)
    accuracy = (shares * is_right).sum() / (shares.sum() + 1e-9)
    # The labels of a class vouch for each other, so one does not count.
    trials = is_tried.sum() - shares.sum()
    # The more labels a class has, the better they do alone, and so the more is asked of the graph.
    asked = 0.5 * jnp.log(jnp.clip(trials / classes, 1, RECIPE.most_asked_labels))
    gains = jnp.array([RECIPE.blind_gain, *RECIPE.sighted_gains], weights.dtype)
    log_odds = gains + asked - math.log(max(classes - 1, 1))
    fits = trials * (accuracy * log_odds - jax.nn.softplus(log_odds))
    evidence = fits[0] - jax.nn.logsumexp(fits[1:], b=1 / len(RECIPE.sighted_gains))
    return (evidence > RECIPE.blind_evidence) & (trials > RECIPE.too_few_trials)
