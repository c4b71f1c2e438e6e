"""A sparse graph over a pool, and smoothing along it."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from ssl_seq.auto.recipe import RECIPE
from ssl_seq.core import sum_rows


class Graph(NamedTuple):
    """The matrix W with W[n, neighbors[n, e]] = weights[n, e]. Its rows sum to one."""

    neighbors: Int[Array, "N E"]
    weights: Float[Array, "N E"]

    def gather(self, values: Float[Array, "N C"]) -> Float[Array, "N C"]:
        """W values."""
        return sum_rows(jnp.asarray(values), self.neighbors, self.weights)

    def joined(self, other: "Graph") -> "Graph":
        """The mean of the two."""
        neighbors = jnp.concatenate([self.neighbors, other.neighbors], 1)
        return Graph(neighbors, jnp.concatenate([self.weights, other.weights], 1) / 2)

    def smooth(self, own: Float[Array, "N C"], is_fixed: Bool[Array, " N"], share: Array | float) -> Float[Array, "N C"]:
        """A few steps of F <- (1 - share) own + share W F (Zhou et al. 2004), but for the fixed rows."""

        def step(_: Array, values: Array) -> Array:
            return jnp.where(is_fixed[:, None], own, (1 - share) * own + share * self.gather(values))

        return lax.fori_loop(0, RECIPE.smoothing_steps, step, own)
