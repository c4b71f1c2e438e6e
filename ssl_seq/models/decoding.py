"""From a CRF to tags, when several states may stand for one tag."""

import dataclasses

import jax
import jax.numpy as jnp
from jax import Array

from ssl_seq.core.chain import Chain
from ssl_seq.models.crf import Crf, Lattice, Tokens, lattice


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Decoder:
    """How a CRF's states are read.

    Attributes:
      rules: `MASK` on what valid output never does.
      state_tags: [K] each state's tag.
      by_token: whether to pick the valid path with the most tokens expected right, rather than the likeliest path.
      has_rules: whether `rules` forbids anything.
    """

    rules: Chain
    state_tags: Array
    by_token: bool = dataclasses.field(metadata={"static": True})
    has_rules: bool = dataclasses.field(metadata={"static": True})

    def lattice(self, crf: Crf, tokens: Tokens) -> Lattice:
        return lattice(crf, tokens).obeying(self.rules)

    def states(self, lattice: Lattice) -> Array:
        if not self.by_token:
            return lattice.viterbi()
        marginals = lattice.marginals()
        return (
            Lattice(self.rules, lattice.scores.with_frames(marginals)).viterbi()
            if self.has_rules
            else marginals.argmax(1)
        )

    def tags(self, crf: Crf, tokens: Tokens) -> Array:
        """[F]."""
        return self.state_tags[self.states(self.lattice(crf, tokens))]

    def confidence(self, crf: Crf, tokens: Tokens) -> Array:
        """[N] the probability that all of a sentence's predicted tags are right."""
        paths = self.lattice(crf, tokens)
        return jnp.exp(jnp.minimum(paths.path_scores(self.states(paths)) - paths.log_partition(), 0))
