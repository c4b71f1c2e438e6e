"""`ssl_hmm`: the mixture approach, EM over labeled and unlabeled sequences."""

from jax import Array

from ssl_seq.core.sequences import Sequences
from ssl_seq.methods.base import Method, config, option
from ssl_seq.methods.hmm import SupervisedHmm
from ssl_seq.methods.state import State
from ssl_seq.models.hcrf import class_scores
from ssl_seq.models.hmm import to_hcrf
from ssl_seq.training.em import Assignment, blur, em_step
from ssl_seq.training.minimize import select
from ssl_seq.training.pseudo_labels import STRATEGIES, assign, pool_matters, sequence_weights
from ssl_seq.training.task import Task


@config
class SslHmm(SupervisedHmm):
    """Each round the HMM labels the pool and takes an EM step. With all_classes that maximises Eq. 1."""

    unlabeled_weight: float | None = option(
        None, "The unlabeled sequences' share of the objective (Eq. 1). None counts every sequence once.", high=1
    )
    strategy: str = option("max_prob", "How posteriors on the pool become EM weights.", STRATEGIES)
    threshold: float = option(0.9, "The posterior that select_prob asks for.", high=1)

    @property
    def start(self) -> Method | None:
        return self.narrowed(SupervisedHmm)

    @property
    def step_count(self) -> int:
        return self.em_steps

    def weights(self, task: Task) -> Array:
        return sequence_weights(task, self.unlabeled_weight)

    def pool_logits(self, state: State, batch: Sequences) -> Array:
        """[N, C] what the pseudo-labels come from."""
        return class_scores(blur(state.hcrf, state.prior.floor), batch)

    def assignment(self, task: Task, logits: Array) -> Assignment:
        """EM's weights on the pool, from a model's `logits` [N, C] there."""
        return assign(task.constrain(logits), self.weights(task), self.strategy, self.threshold)

    def unless_supervised(self, task: Task, new: State, old: State) -> State:
        """`new`, or `old` where the unlabeled sequences have no weight."""
        return select(pool_matters(task, self.weights(task)), new, old)

    def init(self, task: Task, start: State) -> State:
        return start

    def step(self, task: Task, state: State) -> State:
        if not task.has_unlabeled:
            return state
        logits = self.pool_logits(state, task.pool)
        hmm = em_step(state.hmm, task.pool, self.assignment(task, logits), state.prior)
        return self.unless_supervised(task, state._replace(hmm=hmm, hcrf=to_hcrf(hmm)), state)
