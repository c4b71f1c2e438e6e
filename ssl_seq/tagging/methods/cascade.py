"""`cascade`: log-linear weights over a supervised CRF and semi-supervised emissions (Suzuki et al. 2007)."""

from typing import NamedTuple

import jax.numpy as jnp
import optax
from jaxtyping import Array, Float

from ssl_seq.tagging.crf import Crf, Lattice, lattice
from ssl_seq.tagging.emissions import Emissions, count_emissions
from ssl_seq.tagging.methods.base import TaggingMethod
from ssl_seq.tagging.methods.crf import CrfOptions, CrfState, CrfTagger, fit_crf
from ssl_seq.tagging.task import TaggingTask
from ssl_seq.training import config, option
from ssl_seq.training.folds import out_of_fold
from ssl_seq.training.losses import pull
from ssl_seq.training.minimize import minimize_with_losses

_PULL = 60.0  # Toward where the weights start.
_STEPS, _RATE = 40, 0.03


class CascadeTaggerState(NamedTuple):
    crf: Crf
    # The held-out tags' log-likelihood, with the weights' log prior.
    objective: Float[Array, "*rounds"]
    supervised: Crf
    # The tagged tokens' scores, from CRFs that did not see their sentences.
    held_out: Float[Array, "F K"]
    beliefs: Lattice  # The combination's, over the pool.


@config
class CascadeTagger(CrfOptions, TaggingMethod):
    """Each round the combination tags the pool, emissions are counted, and weights are fitted on held-out scores."""

    starts_from = CrfTagger

    rounds: int = option(3, "Rounds of training the pair.")
    folds: int = option(3, "Parts into which the tagged sentences are cut, to get held-out scores.", low=2)

    @property
    def step_count(self) -> int:
        return self.rounds

    def init(self, task: TaggingTask, start: CrfState) -> CascadeTaggerState | CrfState:
        if not task.has_untagged:
            return start
        tokens, folds = task.tagged.tokens, jnp.arange(len(task.rows)) % self.folds

        def scores_without(fold: Array) -> Array:
            rest = task._replace(weights=task.weights.at[task.rows].multiply(folds != fold))
            return lattice(fit_crf(self, rest).crf, tokens).scores.frames

        held_out = out_of_fold(scores_without, tokens.per_token(folds), self.folds)
        return CascadeTaggerState(*start, start.crf, held_out, lattice(start.crf, task.pool))

    def step(self, task: TaggingTask, state: CascadeTaggerState) -> CascadeTaggerState:
        if not task.has_untagged:
            return state
        posteriors = task.constrain(state.beliefs).expected_counts(task.weights).states
        emissions = count_emissions(task.pool, posteriors)
        (share, trust), objective = _fit_weights(task, state, emissions)
        crf = optax.tree.scale(share, state.supervised)
        beliefs = lattice(crf, task.pool).plus(emissions.held_out_scores(task.pool, trust, posteriors))
        crf = crf._replace(sparse=crf.sparse + emissions.table(task.pool, trust))
        return state._replace(crf=crf, objective=objective, beliefs=beliefs)


def _fit_weights(task: TaggingTask, state: CascadeTaggerState, emissions: Emissions) -> tuple[tuple, Array]:
    """Of the CRF and of each template's emissions; and the objective that they reach."""
    tagged, own = task.tagged, emissions.posteriors[task.pool.take(task.rows)[1]]
    start = jnp.ones((), own.dtype), task.pool.trust.astype(own.dtype)

    def loss(weights: tuple[Array, Array], key: Array) -> Array:
        share, trust = weights
        scores = share * state.held_out + emissions.held_out_scores(tagged.tokens, trust, own)
        chain = optax.tree.scale(share, state.supervised.chain)
        paths = Lattice(chain, tagged.tokens.sentences.with_frames(scores))
        return tagged.conditional_loss(paths) + pull(optax.tree.sub(weights, start), _PULL)

    weights, losses = minimize_with_losses(loss, start, task.key, _STEPS, "adam", _RATE)
    return weights, -losses[-1]
