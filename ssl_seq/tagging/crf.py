"""The linear-chain CRF: the one form in which every tagger is scored."""

import dataclasses
from typing import NamedTuple

import chex
import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Bool, Float, Int, Shaped

from ssl_seq.core import MASK, SCALED_LOG, Chain, Sequences, frame_index, matmul, paths, sum_rows
from ssl_seq.core import chain as kernel


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Tokens:
    """The features of N sentences, laid end to end in F rows.

    Attributes:
      sentences: their frames are the dense features, [F, D]. D may be 0.
      sparse: the rows of the weight table that each token adds up.
      values: what each is multiplied by, or None for one.
      families: the template that each row of the table comes from.
      trust: how much a generative model's evidence from each template should count at first.
      word_count: if not 0, `sparse[:, 0]` is the word, below this number, with 0 for an unseen one.
    """

    sentences: Sequences
    sparse: Int[Array, "F S"]
    values: Float[Array, "F S"] | None
    families: Int[Array, " V"]
    trust: Float[Array, " families"]
    word_count: Int[Array, ""]

    @property
    def words(self) -> Int[Array, " F"]:
        return self.sparse[:, 0]

    def per_token(self, values: Shaped[Array, " N"]) -> Shaped[Array, " F"]:
        """The value of each token's sentence, or 0 for padding."""
        owner, _, is_token = frame_index(self.sentences)
        return jnp.where(is_token, values[owner], 0)

    def feature_counts(self, weights: Shaped[Array, " F"]) -> Float[Array, " V"]:
        """How often each row of the table is used, with `weights` on the tokens."""
        counts = jnp.zeros(len(self.families), self.sentences.frames.dtype)
        return counts.at[self.sparse].add(weights[:, None].astype(counts.dtype))

    def take(self, rows: ArrayLike) -> tuple["Tokens", Array]:
        """The distinct sentences at `rows`, moved together, and the row that each of their tokens came from."""
        chosen = self.sentences.take(rows, distinct=True)
        owner, time, _ = frame_index(chosen)
        source = chosen.starts[owner] + time
        starts = jnp.where(chosen.lengths > 0, jnp.cumsum(chosen.lengths) - chosen.lengths, 0)
        sentences = dataclasses.replace(chosen, frames=chosen.frames[source], starts=starts)
        values = None if self.values is None else self.values[source]
        return dataclasses.replace(self, sentences=sentences, sparse=self.sparse[source], values=values), source


class Crf(NamedTuple):
    """Log-linear weights over K states."""

    chain: Chain  # One class, with dense transitions.
    sparse: Float[Array, "V K"]
    dense: Float[Array, "D 3 K"]  # For the token before, the token itself and the token after.


class Expectations(NamedTuple):
    log_total: Float[Array, ""]  # The weighted sum of log Z, whose gradients the others are.
    chain: Chain  # Counts of starts, moves and ends.
    states: Float[Array, "F K"]


class Lattice(NamedTuple):
    """A chain, and sentences whose frames are the scores of its states, [F, K]."""

    chain: Chain
    scores: Sequences

    def plus(self, scores: Float[Array, "F K"]) -> "Lattice":
        return Lattice(self.chain, self.scores.with_frames(self.scores.frames + scores))

    def obeying(self, rules: Chain) -> "Lattice":
        return Lattice(add_chains(self.chain, rules), self.scores)

    def restricted(self, allowed: Bool[Array, "F K"]) -> "Lattice":
        """Only the paths through the `allowed` states."""
        return self.plus(jnp.where(allowed, 0, MASK))

    def log_partition(self) -> Float[Array, " N"]:
        """log Z: the log of the summed weight of each sentence's paths."""
        return kernel.log_partition(self.chain, self.scores, semiring=SCALED_LOG)[:, 0]

    def marginals(self) -> Float[Array, "F K"]:
        """p(state at t | sentence)."""
        return self.expected_counts().states

    def expected_counts(self, weights: Shaped[Array, " N"] | float = 1.0) -> Expectations:
        """With `weights` on the sentences."""

        def total(chain: Chain, scores: Array) -> Array:
            return (weights * self._at(chain, scores).log_partition()).sum()

        log_total, counts = jax.value_and_grad(total, (0, 1))(self.chain, self.scores.frames)
        return Expectations(log_total, *counts)

    def entropy(self) -> Float[Array, " N"]:
        """Of each sentence's paths: log Z minus the expected score, which is log Z's slope along the scores."""
        point = self.chain, self.scores.frames
        slope = jax.tree.map(lambda x: jnp.where(x > MASK / 2, x, 0), point)
        total, expected = jax.jvp(lambda *point: self._at(*point).log_partition(), point, slope)
        return total - expected

    def viterbi(self) -> Int[Array, " F"]:
        """The states of the best paths."""
        return paths.viterbi(self.chain, self.scores)

    def path_scores(self, states: Int[Array, " F"]) -> Float[Array, " N"]:
        """The score of each sentence's path through the `states`."""
        owner, time, is_token = frame_index(self.scores)
        rows = self.scores.starts[owner] + time
        now, before = states[rows], states[jnp.maximum(rows - 1, 0)]
        arrival = jnp.where(time == 0, self.chain.start[0, now], self.chain.transitions[0, before, now])
        leaving = jnp.where(time == self.scores.lengths[owner] - 1, self.chain.end[0, now], 0)
        steps = jnp.where(is_token, arrival + self.scores.frames[rows, now] + leaving, 0)
        return jax.ops.segment_sum(steps, owner, self.scores.count)

    def _at(self, chain: Chain, scores: Array) -> "Lattice":
        return Lattice(chain, self.scores.with_frames(scores))


def zero_crf(tokens: Tokens, states: int) -> Crf:
    chain = Chain(jnp.zeros((1, states)), jnp.zeros((1, states, states)), jnp.zeros((1, states)))
    dense = jnp.zeros((tokens.sentences.frames.shape[1], 3, states))
    return Crf(chain, jnp.zeros((len(tokens.families), states)), dense)


def add_chains(first: Chain, second: Chain) -> Chain:
    return jax.tree.map(jnp.add, first, second)


def dense_scores(
    weights: Float[Array, "D 3 K"], features: Float[Array, "F D"], is_first: Bool[Array, " F"]
) -> Float[Array, "F K"] | float:
    """From the `features` of each token and its neighbours, which stop at a sentence's first token."""
    if features.shape[1] == 0:
        return 0.0
    scores = matmul(features, weights.reshape(len(weights), -1))
    before, own, after = jnp.split(scores, 3, axis=1)
    joined = ~is_first[:, None]
    return own + joined * jnp.roll(before, 1, axis=0) + jnp.roll(joined * after, -1, axis=0)


def lattice(crf: Crf, tokens: Tokens) -> Lattice:
    """Scores state k at token t by sum_s value_ts sparse[row_ts, k] + sum_(u = t-1, t, t+1) x_u . dense[:, u, k]."""
    sentences = tokens.sentences
    chex.assert_shape(crf.dense, (sentences.frames.shape[1], 3, crf.sparse.shape[1]))
    edges = jnp.concatenate([sentences.starts, sentences.starts + sentences.lengths])
    is_first = jnp.zeros(len(tokens.sparse), bool).at[edges].set(True, mode="drop")
    scores = sum_rows(crf.sparse, tokens.sparse, tokens.values) + dense_scores(crf.dense, sentences.frames, is_first)
    return Lattice(crf.chain, sentences.with_frames(scores))
