"""`auto`: a CRF on features learnt from the pool, a generative step, and a student of the two."""

import dataclasses

import jax.numpy as jnp
import optax
from jax import lax
from jaxtyping import Array, Float

from ssl_seq.core import Chain
from ssl_seq.tagging.adagrad import Schedule, adagrad
from ssl_seq.tagging.crf import Crf, lattice, zero_crf
from ssl_seq.tagging.emissions import Emissions, count_emissions
from ssl_seq.tagging.features.featurizer import Needs
from ssl_seq.tagging.methods.base import TaggingMethod, TextPreparation
from ssl_seq.tagging.methods.crf import CrfOptions, CrfState, fit_crf, margins
from ssl_seq.tagging.task import TaggingTask
from ssl_seq.tagging.windows import INNER, make_tape, target_loss
from ssl_seq.training import config, option, option_like

# With more tagged tokens the margin shrinks, down to this share.
_FULL_MARGIN, _LEAST_MARGIN = 12_000, 0.5
_TAGGING_PASSES = 3
# Their share in the final weights, beside a student that has learnt from them.
_KEPT_EMISSIONS = 0.5
_WINDOWS = 16
# Sparse and dense: the student must find the teacher's tags from less than it saw.
_STUDY_DROPOUTS = 0.3, 0.6
_TAGGED_BOOST = 5.0  # How much more a tagged sentence counts for the student.
# With fewer tagged tokens, the student's last pass over them takes smaller steps.
_FULL_REVISION = 10_000


@config
class AutoTagger(CrfOptions, TaggingMethod):
    preparation = TextPreparation(Needs(features=True, pool=True), splits_spans=True, decodes_marginals=True)

    epochs: float = option_like(CrfOptions, "epochs", 20.0)
    min_steps: float = option_like(CrfOptions, "min_steps", 600.0)
    learning_rate: float = option_like(CrfOptions, "learning_rate", 0.3)
    dropout: float = option_like(CrfOptions, "dropout", 0.1)
    margin: float = option_like(CrfOptions, "margin", 6.0)
    miss_cost: float = option_like(CrfOptions, "miss_cost", 4.0)
    generative_weight: float = option(1.0, "How much the emissions counted in the pool add to the CRF's scores.")
    student_epochs: float = option(2.0, "The student's passes over the pool.", low=0.01)

    def init(self, task: TaggingTask, start: None) -> CrfState:
        margin = self.margin * jnp.clip(_FULL_MARGIN / task.tagged_size, _LEAST_MARGIN, 1)
        options = dataclasses.replace(self, margin=margin)  # type: ignore[arg-type]
        teacher = fit_crf(options, task)
        if not task.has_untagged:
            return teacher
        untagged_share = (task.pool.sentences.lengths * (task.untagged_weights > 0)).sum() / task.pool_size
        trust = self.generative_weight * untagged_share * task.pool.trust
        emissions = _generative_step(task, teacher.crf, trust)
        student, objective = _teach(options, task, emissions.posteriors)
        sparse = student.sparse + _KEPT_EMISSIONS * emissions.table(task.pool, trust)
        return CrfState(student._replace(sparse=sparse), objective)


def _generative_step(task: TaggingTask, crf: Crf, trust: Float[Array, " families"]) -> Emissions:
    """Tags the pool by the CRF, and then again with the emissions counted in the pass before."""
    beliefs = task.constrain(lattice(crf, task.pool).obeying(task.rules))

    def retag(_: Array, emissions: Emissions) -> Emissions:
        scores = emissions.held_out_scores(task.pool, trust, emissions.posteriors)
        return count_emissions(task.pool, beliefs.plus(scores).expected_counts(task.weights > 0).states)

    none = Emissions(jnp.zeros_like(crf.sparse), jnp.zeros_like(beliefs.scores.frames))
    return lax.fori_loop(0, _TAGGING_PASSES, retag, none)


def _teach(options: AutoTagger, task: TaggingTask, targets: Float[Array, "F K"]) -> CrfState:
    """A new CRF studies the pool's `targets` under heavy dropout, then revises the tagged sentences."""

    def loss(chain: Chain, scores: Array, slots: Array) -> Array:
        wanted = targets[slots]
        return target_loss(chain, task.rules, scores + margins(options, task, wanted), slots, wanted)

    def steps(tokens: Array) -> Array:
        return jnp.maximum(options.min_steps / 2, tokens / (_WINDOWS * INNER)).astype(int)

    study = Schedule(steps(options.student_epochs * task.pool_size), options.learning_rate, *_STUDY_DROPOUTS, 0.0)
    gentle_rate = options.learning_rate * jnp.minimum(1, task.tagged_size / _FULL_REVISION)
    dropouts = options.dropout, options.dense_dropout, options.rarity
    revision = Schedule(steps(options.epochs * task.tagged_size), gentle_rate, *dropouts)

    # In a loop, so that the solver is compiled once.
    def learn(crf: Crf, is_study: Array) -> tuple[Crf, Array]:
        tape = make_tape(task.pool.sentences, _TAGGED_BOOST * task.tagged_weights + is_study * task.untagged_weights)
        return adagrad(loss, crf, task.pool, [tape], _WINDOWS, optax.tree.where(is_study, study, revision), task.key)

    crf, losses = lax.scan(learn, zero_crf(task.pool, task.state_count), jnp.array([True, False]))
    return CrfState(crf, -losses.ravel())
