"""The discrete HMM whose states are tags and whose observations are words."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from ssl_seq.core import MASK, Chain
from ssl_seq.tagging.crf import Crf, Lattice, Tokens, zero_crf


class TagHmm(NamedTuple):
    """Log-probabilities, or counts. Each field is distributed over its first axis."""

    start: Float[Array, " K"]
    transitions: Float[Array, "K K"]  # To, from.
    emissions: Float[Array, "V K"]  # Over the rows of the table that are words; the others hold 0.


def zero_hmm(tokens: Tokens, states: int) -> TagHmm:
    return TagHmm(jnp.zeros(states), jnp.zeros((states, states)), jnp.zeros((len(tokens.families), states)))


def support(tokens: Tokens) -> TagHmm:
    """Which entries belong to the model, in shapes that broadcast."""
    is_word = jnp.arange(len(tokens.families)) < tokens.word_count
    return TagHmm(jnp.array(True), jnp.array(True), is_word[:, None])


def log_totals(hmm: TagHmm, tokens: Tokens) -> TagHmm:
    """The log of each distribution's sum: zero for a proper HMM."""
    return jax.tree.map(lambda x, used: jax.nn.logsumexp(jnp.where(used, x, MASK), 0), hmm, support(tokens))


def normalized(logits: TagHmm, tokens: Tokens) -> TagHmm:
    totals = log_totals(logits, tokens)
    return jax.tree.map(lambda x, total, used: jnp.where(used, x - total, 0), logits, totals, support(tokens))


def from_counts(counts: TagHmm, tokens: Tokens) -> TagHmm:
    return normalized(jax.tree.map(lambda count: jnp.log(jnp.maximum(count, 1e-30)), counts), tokens)


def _chain(hmm: TagHmm) -> Chain:
    return Chain(hmm.start[None], hmm.transitions.T[None], jnp.zeros_like(hmm.start)[None])


def hmm_lattice(hmm: TagHmm, tokens: Tokens) -> Lattice:
    """Each path scores log p(words, tags)."""
    return Lattice(_chain(hmm), tokens.sentences.with_frames(hmm.emissions[tokens.words]))


def to_crf(hmm: TagHmm, tokens: Tokens) -> Crf:
    """The CRF over the features of `tokens` that gives each path the score log p(words, tags)."""
    return zero_crf(tokens, len(hmm.start))._replace(chain=_chain(hmm), sparse=hmm.emissions)


def expected_counts(lattice: Lattice, tokens: Tokens, weights: Float[Array, " N"]) -> tuple[Float[Array, ""], TagHmm]:
    """The weighted sum of log Z of any lattice over `tokens`, and the HMM's counts under its posteriors."""
    log_total, chain, states = lattice.expected_counts(weights)
    emissions = jax.ops.segment_sum(states, tokens.words, len(tokens.families))
    return log_total, TagHmm(chain.start[0], chain.transitions[0].T, emissions)
