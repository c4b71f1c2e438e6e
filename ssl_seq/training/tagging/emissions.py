"""A generative model in which each state emits every one of a token's sparse features, independently."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from ssl_seq.models.crf import Tokens


class Emissions(NamedTuple):
    counts: Array  # [V, K]
    posteriors: Array  # [F, K] what each token added to them.

    def evidence(self, counts: Array) -> Array:
        """log p(feature | state), up to a constant for each feature, with one pseudo-count shared as the states are."""
        totals = self.posteriors.sum(0) + 0.1
        return jnp.log1p(jnp.maximum(counts, 0) * (totals.sum() / totals))

    def table(self, tokens: Tokens, trust: Array) -> Array:
        """[V, K] weights for a CRF, each template's multiplied by its `trust`."""
        return trust[tokens.families, None] * self.evidence(self.counts)

    def held_out_scores(self, tokens: Tokens, trust: Array, own: Array) -> Array:
        """[F, K] the table's scores of `tokens`, each without what it added itself, `own` [F, K]."""

        def add(total: Array, slot: tuple[Array, Array]) -> tuple[Array, None]:
            rows, weights = slot
            return total + weights[:, None] * self.evidence(self.counts[rows] - own), None

        weights = trust[tokens.families[tokens.sparse]] * _is_indicator(tokens)
        return lax.scan(add, jnp.zeros_like(own), (tokens.sparse.T, weights.T))[0]


def _is_indicator(tokens: Tokens) -> Array:
    """[F, S]. A feature with any other value than 1 is not an event that a state could emit."""
    return jnp.ones(tokens.sparse.shape, bool) if tokens.values is None else tokens.values == 1


def count_emissions(tokens: Tokens, posteriors: Array) -> Emissions:
    def add(counts: Array, slot: tuple[Array, Array]) -> tuple[Array, None]:
        return counts.at[slot[0]].add(slot[1][:, None] * posteriors), None

    empty = jnp.zeros((len(tokens.families), posteriors.shape[1]), posteriors.dtype)
    counts = lax.scan(add, empty, (tokens.sparse.T, _is_indicator(tokens).T))[0]
    if tokens.values is not None:
        is_number = (tokens.values != 0) & (tokens.values != 1)
        counts *= ~jnp.zeros(len(counts), bool).at[tokens.sparse].max(is_number)[:, None]
    return Emissions(counts, posteriors)
