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
      by_token: whether each token gets its likeliest state, rather than its state on the best path.
    """

    rules: Chain
    state_tags: Array
    by_token: bool = dataclasses.field(metadata={"static": True})

    def lattice(self, crf: Crf, tokens: Tokens) -> Lattice:
        return lattice(crf, tokens).obeying(self.rules)

    def states(self, lattice: Lattice) -> Array:
        return lattice.marginals().argmax(1) if self.by_token else lattice.viterbi()

    def tags(self, crf: Crf, tokens: Tokens) -> Array:
        """[F]."""
        return self.state_tags[self.states(self.lattice(crf, tokens))]

    def confidence(self, crf: Crf, tokens: Tokens) -> Array:
        """[N] the probability that all of a sentence's predicted tags are right."""
        paths = self.lattice(crf, tokens)
        return jnp.exp(jnp.minimum(paths.path_scores(self.states(paths)) - paths.log_partition(), 0))
