"""`hybrid`: a discriminative and a generative HMM, tied by a prior (Yakhnenko et al.; Lasserre et al. 2006)."""

import jax
import optax
from jax import Array

from ssl_seq.methods.base import config, option
from ssl_seq.methods.tagging.base import TaggerState
from ssl_seq.methods.tagging.local_crf import Hmms, LocalCrf, discriminative_loss, moved
from ssl_seq.models.tag_hmm import hmm_lattice, to_crf
from ssl_seq.training.tagging.task import TaggingTask


@config
class HybridTagger(LocalCrf):
    """Maximises log p(tags | words, D) + log p(all words | G) - precision / 2 * |log D - log G|^2."""

    reports = ("hmm", "crf")
    reads_untagged = True

    coupling: float = option(0.15, "The tie's precision per token. Near 0 it gives local_crf; large, hmm.", high=1e6)

    def init(self, task: TaggingTask, start: TaggerState) -> TaggerState:
        tagged, fitted, weights = task.tagged, start.extra, self.sentence_weights(task)
        precision = self.coupling * (weights * task.pool.sentences.lengths).sum()

        def place(moves: Hmms) -> Hmms:
            """G follows D's moves as far as the tie outweighs its own counts, so that both ends converge fast."""
            followed = jax.tree.map(lambda move, n: move * precision / (precision + n + 0.1), moves[0], fitted.counts)
            return moved(fitted, moves[0]), moved(fitted._replace(hmm=moved(fitted, followed)), moves[1], precision)

        def loss(hmms: Hmms) -> Array:
            discriminative, generative = hmms
            likelihood = (weights * hmm_lattice(generative, task.pool).log_partition()).sum()
            tie = 0.5 * precision * optax.tree.norm(optax.tree.sub(*hmms), squared=True)
            return discriminative_loss(discriminative, fitted, tagged) - likelihood + tie

        hmms = self.solve(task, loss, place, 2)
        return TaggerState(to_crf(hmms[0], task.pool), to_crf(hmms[1], task.pool), hmms)
