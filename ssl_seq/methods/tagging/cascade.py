"""`cascade`: log-linear weights over a supervised CRF and semi-supervised emissions (Suzuki et al. 2007)."""

from typing import NamedTuple

import jax.numpy as jnp
import optax
from jax import Array, lax

from ssl_seq.methods.base import Method, config, option
from ssl_seq.methods.tagging.base import TaggerState
from ssl_seq.methods.tagging.crf import CrfTagger
from ssl_seq.models.crf import Crf, Lattice, lattice, zero_crf
from ssl_seq.training.minimize import minimize
from ssl_seq.training.tagging.emissions import Emissions, count_emissions
from ssl_seq.training.tagging.task import TaggingTask

_PULL = 30.0  # On the squared distance of the weights from where they start.


class Combination(NamedTuple):
    supervised: Crf
    held_out: Array  # [tagged tokens, K] scores from CRFs that did not see the token's sentence.
    beliefs: Lattice  # The combination's, over the pool.


@config
class CascadeTagger(CrfTagger):
    """Each round the combination tags the pool, emissions are counted, and weights are fitted on held-out scores."""

    reads_untagged = True

    rounds: int = option(3, "Rounds of training the pair.")
    folds: int = option(3, "Parts into which the tagged sentences are cut, to get held-out scores.", low=2)

    @property
    def start(self) -> Method | None:
        return self.narrowed(CrfTagger)

    @property
    def step_count(self) -> int:
        return self.rounds

    def init(self, task: TaggingTask, start: TaggerState | None) -> TaggerState:
        assert start is not None
        if not task.has_untagged:
            return start
        tokens, fold = task.tagged.tokens, jnp.arange(len(task.rows)) % self.folds

        def scores_without(left_out: Array) -> Array:
            rest = task._replace(weights=task.weights.at[task.rows].multiply(fold != left_out))
            scores = lattice(self.fit_crf(rest, zero_crf(task.pool, task.state_count)), tokens).scores.frames
            return scores * tokens.per_token(fold == left_out)[:, None]

        held_out = lax.map(scores_without, jnp.arange(self.folds)).sum(0)
        return start._replace(extra=Combination(start.crf, held_out, lattice(start.crf, task.pool)))

    def step(self, task: TaggingTask, state: TaggerState) -> TaggerState:
        if not task.has_untagged:
            return state
        posteriors = task.constrain(state.extra.beliefs).expected_counts(task.weights)[1]
        emissions = count_emissions(task.pool, posteriors)
        share, trust = _fit_weights(task, state.extra, emissions)
        crf = optax.tree.scale(share, state.extra.supervised)
        beliefs = lattice(crf, task.pool).plus(emissions.held_out_scores(task.pool, trust, posteriors))
        crf = crf._replace(sparse=crf.sparse + emissions.table(task.pool, trust))
        return TaggerState(crf, None, state.extra._replace(beliefs=beliefs))


def _fit_weights(task: TaggingTask, combination: Combination, emissions: Emissions) -> tuple[Array, Array]:
    """Of the CRF, and of each template's emissions."""
    tagged, own = task.tagged, emissions.posteriors[task.pool.take(task.rows)[1]]
    start = jnp.ones((), own.dtype), task.pool.trust.astype(own.dtype)

    def loss(weights: tuple[Array, Array], key: Array) -> Array:
        share, trust = weights
        scores = share * combination.held_out + emissions.held_out_scores(tagged.tokens, trust, own)
        chain = optax.tree.scale(share, combination.supervised.chain)
        misfit = tagged.conditional_loss(Lattice(chain, tagged.tokens.sentences.with_frames(scores)))
        return misfit + _PULL * optax.tree.norm(optax.tree.sub(weights, start), squared=True)

    return minimize(loss, start, task.key, 40, learning_rate=0.03)
