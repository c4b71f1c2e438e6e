"""A sparse graph over a pool, and smoothing along it."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from ssl_seq.core import sum_rows


class Graph(NamedTuple):
    """The matrix W with W[n, neighbors[n, e]] = weights[n, e]. Its rows sum to one."""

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

    def smooth(
        self, own: Float[Array, "N C"], share: Array | float, steps: int, is_fixed: Bool[Array, " N"] | None = None
    ) -> Float[Array, "N C"]:
        """Steps of F <- (1 - share) own + share W F from F = own (Zhou et al. 2004), but for any fixed rows."""
        shares = share if is_fixed is None else share * ~is_fixed[:, None]
        return lax.fori_loop(0, steps, lambda _, values: (1 - shares) * own + shares * self.gather(values), own)
