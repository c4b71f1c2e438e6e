"""The linear-chain CRF: the one form in which every tagger is scored."""

import dataclasses
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from ssl_seq.core import chain as kernel
from ssl_seq.core import paths
from ssl_seq.core.chain import Chain
from ssl_seq.core.linalg import sum_rows
from ssl_seq.core.semirings import MASK, SCALED_LOG
from ssl_seq.core.sequences import Sequences, frame_index


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Tokens:
    """The features of N sentences, laid end to end in F rows.

    Attributes:
      sentences: their frames are the dense features, [F, D]. D may be 0.
      sparse: [F, S] the rows of the weight table that each token adds up.
      values: [F, S] what each is multiplied by, or None for one.
      families: [V] the template that each row of the table comes from.
      trust: [families] how much a generative model's evidence from each template should count at first.
      word_count: if not 0, `sparse[:, 0]` is the word, below this number, with 0 for an unseen one.
    """

    sentences: Sequences
    sparse: Array
    values: Array | None
    families: Array
    trust: Array
    word_count: Array

    @property
    def words(self) -> Array:
        return self.sparse[:, 0]

    def per_token(self, values: Array) -> Array:
        """[F] each token's share of `values` [N]: that of its sentence, or 0 for padding."""
        owner, _, is_token = frame_index(self.sentences)
        return jnp.where(is_token, values[owner], 0)

    def feature_counts(self, weights: Array) -> Array:
        """[V] how often each row of the table is used, with `weights` [F] on the tokens."""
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
    sparse: Array  # [V, K]
    dense: Array  # [D, 3, K] for the token before, the token itself and the token after.


class Lattice(NamedTuple):
    """A chain, and sentences whose frames are the scores of its states, [F, K]."""

    chain: Chain
    scores: Sequences

    def plus(self, scores: Array) -> "Lattice":
        return Lattice(self.chain, self.scores.with_frames(self.scores.frames + scores))

    def obeying(self, rules: Chain) -> "Lattice":
        return Lattice(add_chains(self.chain, rules), self.scores)

    def restricted(self, allowed: Array) -> "Lattice":
        """Only the paths through `allowed` [F, K]."""
        return self.plus(jnp.where(allowed, 0, MASK))

    def log_partition(self) -> Array:
        """[N] log of the summed weight of each sentence's paths."""
        return kernel.log_partition(self.chain, self.scores, semiring=SCALED_LOG)[:, 0]

    def marginals(self) -> Array:
        """[F, K]."""
        return self.expected_counts()[1]

    def expected_counts(self, weights: Array | float = 1.0) -> tuple[Chain, Array]:
        """Of the starts, moves and ends, and of each token's states [F, K], with `weights` [N] on the sentences."""
        return jax.grad(lambda chain, scores: (weights * self._at(chain, scores).log_partition()).sum(), (0, 1))(
            self.chain, self.scores.frames
        )

    def entropy(self) -> Array:
        """[N] of each sentence's paths: log Z minus the expected score, which is log Z's slope along the scores."""
        point = self.chain, self.scores.frames
        slope = jax.tree.map(lambda x: jnp.where(x > MASK / 2, x, 0), point)
        total, expected = jax.jvp(lambda *point: self._at(*point).log_partition(), point, slope)
        return total - expected

    def viterbi(self) -> Array:
        """[F] the states of the best paths."""
        return paths.viterbi(self.chain, self.scores)

    def path_scores(self, states: Array) -> Array:
        """[N] the score of the paths through `states` [F]."""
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
    return Crf(
        chain, jnp.zeros((len(tokens.families), states)), jnp.zeros((tokens.sentences.frames.shape[1], 3, states))
    )


def add_chains(first: Chain, second: Chain) -> Chain:
    return jax.tree.map(jnp.add, first, second)


def dense_scores(weights: Array, features: Array, is_first: Array) -> Array | float:
    """[F, K] from the `features` [F, D] of each token and its neighbours, which stop where `is_first` [F] is true."""
    if features.shape[1] == 0:
        return 0.0
    scores = jnp.matmul(features, weights.reshape(len(weights), -1), precision="highest")
    before, own, after = jnp.split(scores, 3, axis=1)
    joined = ~is_first[:, None]
    return own + joined * jnp.roll(before, 1, axis=0) + jnp.roll(joined * after, -1, axis=0)


def lattice(crf: Crf, tokens: Tokens) -> Lattice:
    sentences = tokens.sentences
    edges = jnp.concatenate([sentences.starts, sentences.starts + sentences.lengths])
    is_first = jnp.zeros(len(tokens.sparse), bool).at[edges].set(True, mode="drop")
    scores = sum_rows(crf.sparse, tokens.sparse, tokens.values) + dense_scores(crf.dense, sentences.frames, is_first)
    return Lattice(crf.chain, sentences.with_frames(scores))
