"""What one run of a tagger learns from."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Int

from ssl_seq.core import Chain, round_up
from ssl_seq.tagging.crf import Lattice, Tokens
from ssl_seq.tagging.scheme import Scheme, free_chain
from ssl_seq.tagging.tags import Tags
from ssl_seq.tagging.text import Text


def _possible(states: Array, allowed: Array | None, lattice: Lattice) -> Array:
    return jax.nn.one_hot(states, lattice.chain.start.shape[1], dtype=bool) if allowed is None else allowed


class Tagged(NamedTuple):
    """L sentences in F rows, with what is known of their states and their weights."""

    tokens: Tokens
    states: Int[Array, " F"]
    allowed: Bool[Array, "F K"] | None
    weights: Float[Array, " L"]

    def constrain(self, lattice: Lattice) -> Lattice:
        """Only the paths that agree with the tags."""
        return lattice.restricted(_possible(self.states, self.allowed, lattice))

    def known_score(self, lattice: Lattice) -> Float[Array, " L"]:
        """The log of the weight of the paths that agree with the tags."""
        if self.allowed is None:
            return lattice.path_scores(self.states)
        return self.constrain(lattice).log_partition()

    def conditional_loss(self, lattice: Lattice) -> Float[Array, ""]:
        """-log p(tags | words), summed. Unknown tags are summed out."""
        return (self.weights * (lattice.log_partition() - self.known_score(lattice))).sum()


class TaggingTask(NamedTuple):
    """A pool of N sentences in F rows, of which L have tags.

    Runs that share a pool differ in `rows` and `key`.
    """

    pool: Tokens
    rows: Int[Array, " L"]  # The sentences with tags: distinct, except for empty ones.
    states: Int[Array, " F"]  # The tokens' states. Only those of `rows` are read.
    # The states that each token may have, if `rows` are only partly tagged.
    allowed: Bool[Array, "F K"] | None
    weights: Float[Array, " N"]  # How much each sentence counts; 0 for an empty one.
    rules: Chain  # `MASK` on the starts, moves and ends that the states cannot make.
    is_outside: Bool[Array, " K"]  # Which state is the O of B/I/O tags.
    # About how many tokens `rows` hold. It sets the number of steps, so runs must share it.
    tagged_size: Array
    key: Array

    @property
    def state_count(self) -> int:
        return self.is_outside.shape[-1]

    @property
    def tagged(self) -> Tagged:
        tokens, source = self.pool.take(self.rows)
        allowed = None if self.allowed is None else self.allowed[source]
        return Tagged(tokens, self.states[source], allowed, self.weights[self.rows])

    @property
    def is_tagged(self) -> Bool[Array, " N"]:
        return jnp.zeros(len(self.weights), bool).at[self.rows].set(True)

    @property
    def tagged_weights(self) -> Float[Array, " N"]:
        return jnp.where(self.is_tagged, self.weights, 0)

    @property
    def untagged_weights(self) -> Float[Array, " N"]:
        return jnp.where(self.is_tagged, 0, self.weights)

    @property
    def has_untagged(self) -> bool:
        return self.rows.shape[-1] < self.pool.sentences.count

    @property
    def pool_size(self) -> Array:
        return self.pool.sentences.lengths.sum()

    def constrain(self, lattice: Lattice) -> Lattice:
        """A lattice over the pool, with only the paths that agree with the tags."""
        is_free = self.pool.per_token(self.is_tagged) == 0
        return lattice.restricted(_possible(self.states, self.allowed, lattice) | is_free[:, None])


def make_task(
    pool: Tokens, text: Text, tags: Tags, scheme: Scheme, key: Array, weights: ArrayLike | None = None
) -> TaggingTask:
    """The task in which every sentence with a known tag is tagged.

    `pool` holds the features of `text`.
    """
    count, known = len(text.lengths), tags.known_counts(text)
    rows = np.flatnonzero(known)
    # With nothing untagged, the rows are the whole pool, which is how `has_untagged` tells.
    size = pool.sentences.count if len(rows) == count else min(round_up(len(rows)), pool.sentences.count - 1)
    allowed = np.ones((len(pool.sparse), len(scheme.state_tags)), bool)
    allowed[: len(tags.ids)] = scheme.allowed(tags.ids, text.times)
    sentence_weights = np.zeros(pool.sentences.count, pool.sentences.frames.dtype)
    sentence_weights[:count] = 1 if weights is None else weights
    is_partial = (known[rows] < text.lengths[rows]).any()
    fields: dict = {
        "rows": np.pad(rows, (0, size - len(rows)), constant_values=count),
        "states": allowed.argmax(1),
        "allowed": allowed if is_partial else None,
        "weights": sentence_weights,
        "rules": scheme.rules if scheme.split else free_chain(len(scheme.tags)),
        "is_outside": scheme.is_outside,
        "tagged_size": text.lengths[rows].sum(),
    }
    return jax.device_put(TaggingTask(pool, key=key, **fields))
