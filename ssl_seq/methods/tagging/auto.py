"""`auto`: a CRF on features learnt from the pool, a generative step, and a student of the two."""

import dataclasses

import jax.numpy as jnp
from jax import Array, lax

from ssl_seq.core.chain import Chain
from ssl_seq.features.tokens.featurizer import Needs
from ssl_seq.methods.base import config, option
from ssl_seq.methods.tagging.base import TaggerState
from ssl_seq.methods.tagging.crf import CrfTagger
from ssl_seq.models.crf import Crf, lattice, zero_crf
from ssl_seq.training.minimize import select
from ssl_seq.training.tagging.adagrad import Schedule, descend
from ssl_seq.training.tagging.emissions import Emissions, count_emissions
from ssl_seq.training.tagging.task import TaggingTask
from ssl_seq.training.tagging.windows import INNER, make_stream, target_loss

_WINDOWS = 16
_STUDY_DROPOUTS = 0.3, 0.6  # Sparse and dense: the student must find the teacher's tags from less than it saw.
_TAGGED_BOOST = 5.0  # How much more a tagged sentence counts for the student.
_FULL_MARGIN = 12_000  # With more tagged tokens the margin shrinks, down to half.
_FULL_REVISION = 10_000  # With fewer tagged tokens, the student's last pass over them takes smaller steps.


def _like(name: str, default: float) -> float:
    """One of the CRF's options, with another default."""
    field = next(field for field in dataclasses.fields(CrfTagger) if field.name == name)
    return dataclasses.field(default=default, metadata=field.metadata)


@config
class AutoTagger(CrfTagger):
    needs = Needs(features=True, pool=True)
    reads_untagged = True
    splits_spans = True
    decodes_marginals = True

    epochs: float = _like("epochs", 20.0)
    min_steps: float = _like("min_steps", 600.0)
    learning_rate: float = _like("learning_rate", 0.3)
    dropout: float = _like("dropout", 0.1)
    margin: float = _like("margin", 6.0)
    miss_cost: float = _like("miss_cost", 4.0)
    generative_weight: float = option(1.0, "How much the emissions counted in the pool add to the CRF's scores.")
    student_epochs: float = option(2.0, "The student's passes over the pool.", low=0.01)

    def costs(self, task: TaggingTask, targets: Array) -> Array:
        """Many tags need less of a margin."""
        share = jnp.clip(_FULL_MARGIN / task.tagged_size, 0.5, 1)
        return super().costs(task, targets) - (1 - share) * self.margin * (1 - targets)

    def init(self, task: TaggingTask, start: TaggerState | None) -> TaggerState:
        teacher = super().init(task, start)
        if not task.has_untagged:
            return teacher
        untagged = (task.pool.sentences.lengths * (task.untagged_weights > 0)).sum() / task.pool_size
        trust = self.generative_weight * untagged * task.pool.trust
        emissions = _generative_step(task, teacher.crf, trust)
        student = self.teach(task, emissions.posteriors)
        return TaggerState(student._replace(sparse=student.sparse + 0.5 * emissions.table(task.pool, trust)))

    def teach(self, task: TaggingTask, targets: Array) -> Crf:
        """A new CRF learns the pool's `targets` [F, K] under heavy dropout, then revises the tagged sentences."""

        def loss(chain: Chain, scores: Array, slots: Array) -> Array:
            return target_loss(chain, task.rules, scores + self.costs(task, targets[slots]), slots, targets[slots])

        def steps(tokens: Array) -> Array:
            return jnp.maximum(self.min_steps / 2, tokens / (_WINDOWS * INNER)).astype(int)

        rate = self.learning_rate
        study: tuple = steps(self.student_epochs * task.pool_size), rate, *_STUDY_DROPOUTS, 0.0
        revision_rate = rate * jnp.minimum(1, task.tagged_size / _FULL_REVISION)
        revision = steps(self.epochs * task.tagged_size), revision_rate, self.dropout, self.dense_dropout, self.rarity

        def stage(index: Array, crf: Crf) -> Crf:  # One loop, so that both stages share one compiled solver.
            count, rate, dropout, dense_dropout, rarity = select(index == 0, study, revision)
            weights = _TAGGED_BOOST * task.tagged_weights + (index == 0) * task.untagged_weights
            streams = [make_stream(task.pool.sentences, weights)]
            plan = Schedule(count, _WINDOWS, rate, dropout, dense_dropout, rarity)
            return descend(loss, crf, task.pool, streams, plan, task.key)

        return lax.fori_loop(0, 2, stage, zero_crf(task.pool, task.state_count))


def _generative_step(task: TaggingTask, crf: Crf, trust: Array) -> Emissions:
    """Tags the pool three times: by the CRF, then twice with the emissions counted in the pass before."""
    beliefs = task.constrain(lattice(crf, task.pool).obeying(task.rules))

    def retag(_: Array, emissions: Emissions) -> Emissions:
        scores = emissions.held_out_scores(task.pool, trust, emissions.posteriors)
        return count_emissions(task.pool, beliefs.plus(scores).expected_counts(task.weights > 0)[1])

    return lax.fori_loop(0, 3, retag, Emissions(jnp.zeros_like(crf.sparse), jnp.zeros_like(beliefs.scores.frames)))
