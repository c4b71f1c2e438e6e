"""`two_view_cotraining`: HMMs on two sets of channels teach each other (Blum and Mitchell 1998)."""

import numpy as np
from jaxtyping import Array, Float

from ssl_seq.methods.cotraining import Cotraining, CotrainingState, Lessons
from ssl_seq.methods.discriminative import fit_hcrf, logits_of
from ssl_seq.methods.hcrf import SupervisedHcrf
from ssl_seq.methods.hmm import Pair, fit_hmm
from ssl_seq.methods.options import HcrfOptions, HmmOptions, PoolOptions
from ssl_seq.methods.pool import unless_supervised
from ssl_seq.training import Method, Task, config, option, option_like
from ssl_seq.training.minimize import last


@config
class TwoViewCotraining(HmmOptions, HcrfOptions, Method):
    """The pair that predicts sees all channels, and learns from what either view was taught."""

    starts_from = SupervisedHcrf
    reports = ("hmm", "hcrf")

    unlabeled_weight: float | None = option_like(PoolOptions, "unlabeled_weight")
    rounds: int = option_like(Cotraining, "rounds")
    additions: int = option_like(Cotraining, "additions")
    first_view: tuple[int, ...] = option((), "Channels of the first view, from 0. By default, every second one.")

    @property
    def step_count(self) -> int:
        return self.rounds

    def init(self, task: Task, start: Pair) -> CotrainingState:
        return CotrainingState(start.hmm, start.hcrf, start.objective, (Lessons.given(task),) * 2)

    def step(self, task: Task, state: CotrainingState) -> CotrainingState:
        first_channels, second_channels = _split(self.first_view, task.pool.frames.shape[1])
        if not task.has_unlabeled:
            return state
        first, second = state.lessons
        first_logits = _view_logits(self, task, first_channels, first)
        second_logits = _view_logits(self, task, second_channels, second)
        first = first.add_surest(task, second_logits, self.additions)
        second = second.add_surest(task, first_logits, self.additions)
        labeled = first.merge(second).labeled(task, self.unlabeled_weight, 2 * self.rounds * self.additions)
        hmm = fit_hmm(self, labeled, task.class_count).hmm
        hcrf, objective = fit_hcrf(self, hmm, labeled, task.key)
        new = CotrainingState(hmm, hcrf, last(objective), (first, second))
        return unless_supervised(task, self.unlabeled_weight, new, state)


def _split(first_view: tuple[int, ...], channels: int) -> tuple[np.ndarray, np.ndarray]:
    """Each view's channels. With a single one both views see it, which is self-training."""
    first = np.array(first_view or range(0, channels, 2))
    second = np.setdiff1d(np.arange(channels), first)
    if first_view and (len(second) == 0 or len(first) + len(second) != channels):
        raise ValueError(f"first_view must name some, but not all, of the channels 0 to {channels - 1}, once each.")
    return first, second if len(second) else first


def _view_logits(method: TwoViewCotraining, task: Task, channels: np.ndarray, lessons: Lessons) -> Float[Array, "N C"]:
    seen = task._replace(pool=task.pool.with_frames(task.pool.frames[:, channels]))
    labeled = lessons.labeled(seen, method.unlabeled_weight, method.rounds * method.additions)
    return logits_of(method, fit_hmm(method, labeled, task.class_count).hcrf, seen.pool)
