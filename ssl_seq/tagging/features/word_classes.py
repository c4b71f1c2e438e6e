"""Unsupervised HMMs over words, fitted by leave-one-out EM.

Plain EM lets a rare word keep whatever state it starts in, since its emissions are estimated from
itself. Here a token's own posterior is taken out of the counts that score it, so its state comes
from its word's other uses, its neighbours and its suffixes. A word seen once is scored just as an
unseen word will be.
"""

import functools
from typing import NamedTuple

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int

from ssl_seq.core import Chain, Sequences
from ssl_seq.runtime.programs import jit
from ssl_seq.tagging.crf import Lattice

_WORD_PRIOR = 2.0  # How many uses of a word its suffixes are worth.
_SUFFIX_PRIOR = 3.0  # How many words with a suffix the next shorter suffix is worth.
# Softer posteriors show which states are alike, which makes them better features.
_WORD_POWER = 0.9
_MOVE_PRIOR = 0.1


class Observed(NamedTuple):
    """A text as numbers. 0 is a value that the pool lacks."""

    sentences: Sequences
    types: Int[Array, " F"]  # Each token's place among the text's W distinct lower-cased words.
    words: Int[Array, " W"]  # Their numbers in the pool.
    suffixes: Int[Array, "lengths W"]  # The numbers of their suffixes, the shortest first.
    extras: Int[Array, "columns F"]  # The numbers of the tokens' shapes and other columns.


class Counts(NamedTuple):
    """An HMM of K states, as its expected counts in the pool."""

    chain: Chain
    words: Float[Array, "words K"]
    suffixes: Float[Array, "suffixes K"]  # Every distinct word counts once.
    extras: Float[Array, "values K"]


def _shares(counts: Array) -> Array:
    return counts / jnp.maximum(counts.sum(-1, keepdims=True), 1e-9)


def _count(text: Observed, sizes: tuple[int, int, int], chain: Chain, posteriors: Array) -> Counts:
    def add_up(values: Array, columns: Array, size: int) -> Array:
        table = jnp.zeros((size, values.shape[1]), values.dtype)
        return lax.scan(lambda table, ids: (table.at[ids].add(values), None), table, columns)[0]

    words = add_up(posteriors, text.words[text.types][None], sizes[0])
    suffixes = add_up(_shares(words[text.words]), text.suffixes, sizes[1])
    return Counts(chain, words, suffixes, add_up(posteriors, text.extras, sizes[2]))


def _lattice(counts: Counts, text: Observed, own: Array | float) -> Lattice:
    """Scores p(state | observation) / p(state), which is p(observation | state) up to a factor, without `own`."""
    prior = _shares(counts.words.sum(0) + 1e-3)
    words = counts.words[text.words]

    def back_off(shorter: Array, suffixes: Array) -> tuple[Array, None]:
        other_words = jnp.maximum(counts.suffixes[suffixes] - _shares(words), 0)
        return _shares(other_words + _SUFFIX_PRIOR * shorter), None

    spelling = lax.scan(back_off, jnp.broadcast_to(prior, words.shape), text.suffixes)[0]
    other_uses = (words + _WORD_PRIOR * spelling)[text.types] - own
    scores = _WORD_POWER * jnp.log(jnp.maximum(other_uses, 1e-7) / prior)
    for ids in text.extras:
        scores += jnp.log(jnp.maximum(counts.extras[ids] - own, 0) / prior + 1)
    start, moves, end = (x + _MOVE_PRIOR for x in (counts.chain.start, counts.chain.transitions, counts.chain.end))
    leaving = moves.sum(-1) + end
    chain = Chain(jnp.log(_shares(start)), jnp.log(moves / leaving[..., None]), jnp.log(end / leaving))
    return Lattice(chain, text.sentences.with_frames(scores))


@functools.partial(jit, static="sizes")
def fit_word_classes(pool: Observed, sizes: tuple[int, int, int], start: Array, rounds: int) -> tuple[Counts, Array]:
    """The HMM and the pool's posteriors [F, K], from the posteriors `start`.

    Args:
      sizes: bounds on the numbers of the words, the suffixes and the extras.
    """

    def step(_: Array, carry: tuple[Chain, Array]) -> tuple[Chain, Array]:
        chain, posteriors = carry
        return _lattice(_count(pool, sizes, chain, posteriors), pool, posteriors).expected_counts()[1:]

    flat = jnp.ones((1, start.shape[1]), start.dtype)
    pairs = start[:-1].T @ start[1:]
    chain, posteriors = lax.fori_loop(0, rounds, step, (Chain(flat, pairs[None], flat), start))
    return _count(pool, sizes, chain, posteriors), posteriors


@jit
def class_posteriors(counts: Counts, text: Observed) -> Float[Array, "F K"]:
    """For a text outside the pool."""
    return _lattice(counts, text, 0.0).marginals()
