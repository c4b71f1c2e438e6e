"""Steps 7 and 8: HMMs and weights on whole sequences, weighed against each other on held-out ones."""

import operator
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from ssl_seq.auto.discriminant import discriminant
from ssl_seq.auto.mixtures import fit_mixture
from ssl_seq.auto.recipe import RECIPE
from ssl_seq.auto.summary import SummaryWeights, as_block
from ssl_seq.core import Sequences
from ssl_seq.core.topology import left_right, states_by_class
from ssl_seq.models import Expert, Hmm, Scorer, class_scores, project, to_hcrf
from ssl_seq.training import Task
from ssl_seq.training.calibration import stack
from ssl_seq.training.folds import rank_within
from ssl_seq.training.ridge import Ridge, balanced, fit_ridge, squared_error

_PROBE_PLACE = 2  # Of every `folds` in a class, so that a class of two keeps both.


class Blend(NamedTuple):
    """What `auto` scores with."""

    experts: tuple[Expert, ...]
    summary: SummaryWeights

    def __call__(self, batch: Sequences) -> Float[Array, "N C"]:
        return Scorer(self.experts)(batch) + self.summary(batch)


class Probes(NamedTuple):
    rows: Int[Array, " P"]  # They include the held-out sequences.
    is_held_out: Bool[Array, " N"]

    def targets(self, task: Task, posteriors: Float[Array, "N C"]) -> Float[Array, "P C"]:
        return (posteriors * (task.weights * self.is_held_out)[:, None])[self.rows]


class Experts(NamedTuple):
    hmms: list[Hmm]  # On all views, and on the first alone.
    projections: list[Float[Array, "D W"]]
    ridge: Ridge  # On the survey's vectors.
    misfit: Float[Array, ""]  # Its error.


class Trial(NamedTuple):
    """The probes' scores, from experts that have not seen them."""

    generative: Float[Array, "P C"]
    discriminative: Float[Array, "P C"]


def hold_out(task: Task, labels: Int[Array, " N"]) -> Probes:
    """Up to a random fold of each class."""
    noise = jax.random.uniform(jax.random.fold_in(task.key, 1), labels.shape)
    rank = rank_within(jnp.where(task.weights > 0, labels, -1), noise)
    is_in_fold = (rank % RECIPE.folds == _PROBE_PLACE) & (task.weights > 0)
    count = min(RECIPE.probes, max(task.class_count, len(labels) // RECIPE.folds))
    priority, rows = lax.top_k(jnp.where(is_in_fold, 1 / (1 + rank), 0), count)
    return Probes(rows, jnp.zeros(len(labels), bool).at[rows].set(priority > 0))


def fit_experts(
    task: Task,
    labels: Int[Array, " N"],
    weights: Float[Array, " N"],
    probes: Probes,
    states: int | tuple[int, ...] | None,
    chains: int,
    em_steps: int,
) -> tuple[Experts, Trial]:
    """Experts from the whole pool, and a trial of experts without the probes.

    One program fits both.
    """
    survey, frames, classes = task.shared, as_block(task.pool), task.class_count
    states = max(states_by_class(states or min(RECIPE.states, frames.shape[1]), classes))
    chain = jax.tree.map(lambda x: x.astype(frames.dtype), left_right([states]))
    chains = min(chains, max(1, (task.pool.count - classes + 1) // RECIPE.sequences_per_chain))
    trial_weights = weights * ~probes.is_held_out

    def fit_hmm(weights: Array, used: Array) -> tuple[Hmm, Array, Array]:
        members = weights[:, None] * jax.nn.one_hot(labels, classes, dtype=weights.dtype)
        axes, _ = discriminant(
            frames, members, min(states, frames.shape[1]), RECIPE.width, RECIPE.discriminant_ridge, used
        )
        with jax.default_matmul_precision("highest"):
            hmm = fit_mixture(frames @ axes, labels, weights, classes, chains, chain, em_steps, task.key)
        return hmm, axes, class_scores(to_hcrf(hmm), project(task.pool.take(probes.rows, distinct=True), axes))

    views = [jnp.ones_like(survey.first_view), survey.first_view]
    fits = [(own, used) for own in (weights, trial_weights) for used in views]
    hmms, projections, scores = zip(*_map_list(fit_hmm, fits), strict=True)
    final, trial = slice(len(views)), slice(len(views), None)
    ridge, trial_ridge = _fit_ridges(survey.vectors, labels, [weights, trial_weights], classes)
    misfit = squared_error(ridge(survey.vectors), *balanced(labels, weights, classes))
    experts = Experts(list(hmms[final]), list(projections[final]), ridge, misfit)
    return experts, Trial(jnp.stack(scores[trial]).sum(0), trial_ridge(survey.vectors[probes.rows]))


def weigh_experts(
    task: Task, experts: Experts, trial: Trial, targets: Float[Array, "P C"], usual_share: float
) -> Blend:
    """The experts, times the factors that suit the trial. Scores are read per frame, as logits."""
    generative, discriminative = task.pool.max_length * stack(*trial, targets, usual_share)
    pairs = zip(experts.hmms, experts.projections, strict=True)
    hcrfs = tuple(Expert(to_hcrf(hmm), generative + 1e-6, axes) for hmm, axes in pairs)
    ridge = jax.tree.map(lambda x: discriminative * x, experts.ridge)
    return Blend(hcrfs, task.shared.summary_weights(ridge))


def _fit_ridges(vectors: Float[Array, "N S"], labels: Array, weightings: list[Array], classes: int) -> list[Ridge]:
    """One for each of the `weightings`, as the columns of one problem."""
    targets, shares = jax.vmap(balanced, (None, 0, None), 1)(labels, jnp.stack(weightings), classes)
    penalty = RECIPE.summary_penalty / jnp.count_nonzero(weightings[0])
    weights = jnp.repeat(shares, classes, 1)
    ridge = fit_ridge(vectors, targets.reshape(len(labels), -1), weights, penalty, RECIPE.summary_steps)
    coefficients, intercepts = (jnp.split(x, len(weightings), -1) for x in ridge)
    return list(map(Ridge, coefficients, intercepts))


def _map_list(function: Callable, calls: list[tuple]) -> list:
    """`function(*call)` for each call, from one compiled copy of it."""
    results = lax.map(lambda call: function(*call), jax.tree.map(lambda *each: jnp.stack(each), *calls))
    return [jax.tree.map(operator.itemgetter(index), results) for index in range(len(calls))]
