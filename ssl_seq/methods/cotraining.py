"""`cotraining`: an HMM and an HCRF teach each other on the same view (Wang and Zhou 2007)."""

from ssl_seq.methods.base import config, option
from ssl_seq.methods.ssl_hcrf import Alternating
from ssl_seq.methods.state import State
from ssl_seq.models.hmm import to_hcrf
from ssl_seq.training.task import Labeled, Task
from ssl_seq.training.teaching import Lessons


@config
class Cotraining(Alternating):
    """Each model has a pool of its own and adds its surest sequences to the other's.

    The HCRF starts each round from a second HMM, fitted on the HCRF's pool.
    """

    reports = ("hmm", "hcrf")

    additions: int = option(5, "Sequences per class that each model hands to the other in a round.")

    def training_set(self, task: Task, lessons: Lessons, teachers: int = 1) -> Labeled:
        return lessons.labeled(task, self.weights(task), teachers * self.rounds * self.additions * task.class_count)

    def init(self, task: Task, start: State) -> State:
        return start._replace(extra=(Lessons.given(task), Lessons.given(task)))

    def step(self, task: Task, state: State) -> State:
        if not task.has_unlabeled:
            return state
        for_hmm = state.extra[0].add_surest(task, self.logits(state.hcrf, task.pool), self.additions)
        for_hcrf = state.extra[1].add_surest(task, self.logits(to_hcrf(state.hmm), task.pool), self.additions)
        hmm, prior = self.fit_hmm(self.training_set(task, for_hmm), task.class_count)
        labeled = self.training_set(task, for_hcrf)
        hcrf = self.fit_hcrf(self.fit_hmm(labeled, task.class_count)[0], labeled, task.key)
        return self.unless_supervised(task, State(hmm, hcrf, prior, (for_hmm, for_hcrf)), state)
