"""`hybrid`: a discriminative and a generative HMM, tied by a prior (Yakhnenko et al.; Lasserre et al. 2006)."""

from typing import NamedTuple

import jax
import optax
from jaxtyping import Array, Float

from ssl_seq.tagging.crf import Crf
from ssl_seq.tagging.hmm import TagHmm, hmm_lattice, to_crf
from ssl_seq.tagging.methods.base import TaggingMethod
from ssl_seq.tagging.methods.hmm import HmmState, HmmTagger, SmoothingOptions, UntaggedOptions, sentence_weights
from ssl_seq.tagging.methods.local_crf import ConstraintOptions, Hmms, discriminative_loss, fit_proper, moved, stiffness
from ssl_seq.tagging.task import TaggingTask
from ssl_seq.training import config, option, option_like
from ssl_seq.training.losses import pull


class HybridState(NamedTuple):
    crf: Crf  # D, mapped.
    hmm: Crf  # G, mapped.
    objective: Float[Array, " steps"]


@config
class HybridTagger(SmoothingOptions, UntaggedOptions, ConstraintOptions, TaggingMethod):
    """Maximises log p(tags | words, D) + log p(all words | G) - precision |log D - log G|^2 / 2."""

    starts_from = HmmTagger
    reports = ("hmm", "crf")
    preparation = HmmTagger.preparation

    rounds: int = option_like(HmmTagger, "rounds")
    coupling: float = option(0.15, "The tie's precision per token. Near 0 it gives local_crf; large, hmm.", high=1e6)

    def init(self, task: TaggingTask, start: HmmState) -> HybridState:
        tagged, weights, counts = task.tagged, sentence_weights(self, task), start.counts
        precision = self.coupling * (weights * task.pool.sentences.lengths).sum()

        def place(move: TagHmm, apart: TagHmm) -> Hmms:
            """G follows D's move as far as the tie outweighs its own counts, so that both ends converge fast."""
            followed = jax.tree.map(lambda x, n: x * precision / stiffness(n, precision), move, counts)
            generative = moved(moved(start.hmm, counts, followed), counts, apart, precision)
            return moved(start.hmm, counts, move), generative

        def loss(hmms: Hmms) -> Array:
            discriminative, generative = hmms
            likelihood = (weights * hmm_lattice(generative, task.pool).log_partition()).sum()
            tie = pull(optax.tree.sub(discriminative, generative), precision)
            return discriminative_loss(discriminative, start, tagged) - likelihood + tie

        (discriminative, generative), objective = fit_proper(self, task, loss, place, 2)
        return HybridState(to_crf(discriminative, task.pool), to_crf(generative, task.pool), objective)
