"""Step 7: HMMs on the frames, and trial HMMs that leave some probes out."""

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
from ssl_seq.auto.summary import as_block
from ssl_seq.core import from_padded
from ssl_seq.core.topology import left_right, states_by_class
from ssl_seq.models import Hmm, class_scores, to_hcrf
from ssl_seq.training import Task
from ssl_seq.training.folds import rank_within

_PROBE_PLACE = 2  # Of every `folds` in a class, so that a class of two keeps both.


class Probes(NamedTuple):
    rows: Int[Array, " P"]  # They include the held-out sequences.
    is_held_out: Bool[Array, " N"]


class Experts(NamedTuple):
    hmms: list[Hmm]  # On all views, and on the first alone.
    projections: list[Float[Array, "D W"]]
    trial: Float[Array, "P C"]  # The probes' scores, from such HMMs that have not seen them.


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
) -> Experts:
    """One program fits all four HMMs."""
    survey, frames, classes = task.shared, as_block(task.pool), task.class_count
    states = max(states_by_class(states or min(RECIPE.states, frames.shape[1]), classes))
    chain = jax.tree.map(lambda x: x.astype(frames.dtype), left_right([states]))
    chains = min(chains, max(1, (task.pool.count - classes + 1) // RECIPE.sequences_per_chain))
    trial_weights = weights * ~probes.is_held_out

    def fit_view(weights: Array, used: Array) -> tuple[Hmm, Array, Array]:
        members = weights[:, None] * jax.nn.one_hot(labels, classes, dtype=weights.dtype)
        axes, _ = discriminant(
            frames, members, min(states, frames.shape[1]), RECIPE.width, RECIPE.discriminant_ridge, used
        )
        with jax.default_matmul_precision("highest"):
            projected = frames @ axes
            hmm = fit_mixture(projected, labels, weights, classes, chains, chain, em_steps, task.key)
        return hmm, axes, class_scores(to_hcrf(hmm), from_padded(projected[probes.rows]))

    views = [jnp.ones_like(survey.first_view), survey.first_view]
    fits = [(own, used) for own in (weights, trial_weights) for used in views]
    hmms, projections, scores = zip(*_map_list(fit_view, fits), strict=True)
    final, trial = slice(len(views)), slice(len(views), None)
    return Experts(list(hmms[final]), list(projections[final]), jnp.stack(scores[trial]).sum(0))


def _map_list(function: Callable, calls: list[tuple]) -> list:
    """`function(*call)` for each call, from one compiled copy of it."""
    results = lax.map(lambda call: function(*call), jax.tree.map(lambda *each: jnp.stack(each), *calls))
    return [jax.tree.map(operator.itemgetter(index), results) for index in range(len(calls))]
