"""A generative model in which each state emits every one of a token's sparse features, independently."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float

from ssl_seq.tagging.crf import Tokens


class Emissions(NamedTuple):
    counts: Float[Array, "V K"]
    posteriors: Float[Array, "F K"]  # What each token added to them.

    def evidence(self, counts: Float[Array, "*batch K"]) -> Float[Array, "*batch K"]:
        """log(1 + count / p(state)): log p(feature | state) with one pseudo-count, up to a constant."""
        totals = self.posteriors.sum(0) + 0.1
        return jnp.log1p(jnp.maximum(counts, 0) * (totals.sum() / totals))

    def table(self, tokens: Tokens, trust: Float[Array, " families"]) -> Float[Array, "V K"]:
        """Weights for a CRF, each template's multiplied by its `trust`."""
        return trust[tokens.families, None] * self.evidence(self.counts)

    def held_out_scores(self, tokens: Tokens, trust: Array, own: Float[Array, "F K"]) -> Float[Array, "F K"]:
        """The table's scores of `tokens`, each without its `own` share of the counts."""

        def add(total: Array, slot: tuple[Array, Array]) -> tuple[Array, None]:
            rows, weights = slot
            return total + weights[:, None] * self.evidence(self.counts[rows] - own), None

        weights = trust[tokens.families[tokens.sparse]] * _is_indicator(tokens)
        return lax.scan(add, jnp.zeros_like(own), (tokens.sparse.T, weights.T))[0]


def _is_indicator(tokens: Tokens) -> Bool[Array, "F S"]:
    """A feature with any other value than 1 is not an event that a state could emit."""
    return jnp.ones(tokens.sparse.shape, bool) if tokens.values is None else tokens.values == 1


def count_emissions(tokens: Tokens, posteriors: Float[Array, "F K"]) -> Emissions:
    def add(counts: Array, slot: tuple[Array, Array]) -> tuple[Array, None]:
        return counts.at[slot[0]].add(slot[1][:, None] * posteriors), None

    empty = jnp.zeros((len(tokens.families), posteriors.shape[1]), posteriors.dtype)
    counts = lax.scan(add, empty, (tokens.sparse.T, _is_indicator(tokens).T))[0]
    if tokens.values is not None:
        is_number = (tokens.values != 0) & (tokens.values != 1)
        counts *= ~jnp.zeros(len(counts), bool).at[tokens.sparse].max(is_number)[:, None]
    return Emissions(counts, posteriors)
