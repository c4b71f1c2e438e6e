"""`cotraining`: an HMM and an HCRF teach each other on the same view (Wang and Zhou 2007)."""

from ssl_seq.methods.discriminative import fit_hcrf, logits_of
from ssl_seq.methods.generative import Pair, fit_hmm
from ssl_seq.methods.hcrf import SupervisedHcrf
from ssl_seq.methods.lessons import CotrainingState, Lessons
from ssl_seq.methods.options import HcrfOptions, HmmOptions, PoolOptions
from ssl_seq.methods.pool import unless_supervised
from ssl_seq.models import to_hcrf
from ssl_seq.training import Method, Task, config, option, option_like
from ssl_seq.training.minimize import last


@config
class Cotraining(HmmOptions, HcrfOptions, Method):
    """Each model has a pool of its own and adds its surest sequences to the other's.

    The HCRF starts each round from a second HMM, fitted on the HCRF's pool.
    """

    starts_from = SupervisedHcrf
    reports = ("hmm", "hcrf")

    unlabeled_weight: float | None = option_like(PoolOptions, "unlabeled_weight")
    rounds: int = option(5, "Rounds of training the pair.")
    additions: int = option(5, "Sequences per class that each model hands to the other in a round.")

    @property
    def step_count(self) -> int:
        return self.rounds

    def init(self, task: Task, start: Pair) -> CotrainingState:
        return CotrainingState(start.hmm, start.hcrf, start.objective, (Lessons.given(task),) * 2)

    def step(self, task: Task, state: CotrainingState) -> CotrainingState:
        if not task.has_unlabeled:
            return state
        hmm_lessons, hcrf_lessons = state.lessons
        hmm_lessons = hmm_lessons.add_surest(task, logits_of(self, state.hcrf, task.pool), self.additions)
        hcrf_lessons = hcrf_lessons.add_surest(task, logits_of(self, to_hcrf(state.hmm), task.pool), self.additions)
        for_hmm = hmm_lessons.labeled(task, self.unlabeled_weight, self.rounds * self.additions)
        for_hcrf = hcrf_lessons.labeled(task, self.unlabeled_weight, self.rounds * self.additions)
        hmm = fit_hmm(self, for_hmm, task.class_count).hmm
        anchor = fit_hmm(self, for_hcrf, task.class_count).hmm
        hcrf, objective = fit_hcrf(self, anchor, for_hcrf, task.key)
        new = CotrainingState(hmm, hcrf, last(objective), (hmm_lessons, hcrf_lessons))
        return unless_supervised(task, self.unlabeled_weight, new, state)
