"""A sparse graph over a pool, and label spreading along it."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int

from ssl_seq.auto.recipe import RECIPE
from ssl_seq.core import sum_rows
from ssl_seq.training import Task
from ssl_seq.training.ridge import balanced

LEAST_POSTERIOR = 1e-3  # Added before a log is taken, so that no one voice rules a class out.


class Graph(NamedTuple):
    """The matrix W with W[n, neighbors[n, e]] = weights[n, e]."""

    neighbors: Int[Array, "N E"]
    weights: Float[Array, "N E"]

    def gather(self, values: Float[Array, "N C"]) -> Float[Array, "N C"]:
        """W values."""
        return sum_rows(jnp.asarray(values), self.neighbors, self.weights)

    def scatter(self, rows: Int[Array, " L"], values: Float[Array, "L C"]) -> Float[Array, "N C"]:
        """W[rows]' values: what those rows give to their neighbours."""
        given = self.weights[rows][..., None] * values[:, None]
        zeros = jnp.zeros((len(self.weights), values.shape[1]), values.dtype)
        return zeros.at[self.neighbors[rows]].add(given)

    def averaging(self) -> "Graph":
        """W over the degrees, so that rows sum to one."""
        return self._replace(weights=self.weights / (self.weights.sum(1, keepdims=True) + 1e-12))

    def symmetric(self) -> "Graph":
        """Each weight over the root of its two ends' degrees."""
        scale = lax.rsqrt(self.weights.sum(1) + 1e-12)
        return self._replace(weights=self.weights * scale[:, None] * scale[self.neighbors])


def spread_labels(task: Task, graph: Graph, weights: Float[Array, " L"]) -> Float[Array, "N C"]:
    """Log-posteriors from label spreading, F <- (1 - a) S F + a Y (Zhou et al. 2004).

    The labels Y are first pushed to their neighbours, since one that is no landmark is nobody's
    neighbour.
    """
    graph, restart = graph.symmetric(), RECIPE.spread_restart
    targets, weights = balanced(task.labels, weights, task.class_count)
    seeds = targets * weights[:, None]
    seeds = graph.scatter(task.rows, RECIPE.spread_push * seeds).at[task.rows].add(seeds)

    def step(_: Array, mass: Array) -> Array:
        return (1 - restart) * graph.gather(mass) + restart * seeds

    mass = lax.fori_loop(0, RECIPE.spread_steps, step, seeds) + 1e-12
    return jnp.log(mass / mass.sum(1, keepdims=True) + LEAST_POSTERIOR)
