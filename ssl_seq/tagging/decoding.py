"""From a CRF to tags, when several states may stand for one tag."""

import dataclasses

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from ssl_seq.core import Chain
from ssl_seq.tagging.crf import Crf, Lattice, Tokens, lattice
from ssl_seq.tagging.scheme import Scheme


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Decoder:
    """How a CRF's states are read.

    Attributes:
      rules: `MASK` on what valid output never does.
      state_tags: each state's tag.
      by_token: whether to pick the valid path with the most tokens expected right, rather than the
        likeliest path.
      has_rules: whether `rules` forbids anything.
    """

    rules: Chain
    state_tags: Int[Array, " K"]
    by_token: bool = dataclasses.field(metadata={"static": True})
    has_rules: bool = dataclasses.field(metadata={"static": True})

    def lattice(self, crf: Crf, tokens: Tokens) -> Lattice:
        return lattice(crf, tokens).obeying(self.rules)

    def states(self, lattice: Lattice) -> Int[Array, " F"]:
        if not self.by_token:
            return lattice.viterbi()
        marginals = lattice.marginals()
        if not self.has_rules:
            return marginals.argmax(1)
        return Lattice(self.rules, lattice.scores.with_frames(marginals)).viterbi()

    def tags(self, crf: Crf, tokens: Tokens) -> Int[Array, " F"]:
        return self.state_tags[self.states(self.lattice(crf, tokens))]

    def confidence(self, crf: Crf, tokens: Tokens) -> Float[Array, " N"]:
        """The probability that all of a sentence's predicted tags are right."""
        paths = self.lattice(crf, tokens)
        return jnp.exp(jnp.minimum(paths.path_scores(self.states(paths)) - paths.log_partition(), 0))


def decoder_for(scheme: Scheme, decodes_marginals: bool) -> Decoder:
    by_token = decodes_marginals and not scheme.split
    return Decoder(scheme.rules, jax.device_put(scheme.state_tags), by_token, scheme.has_spans)
