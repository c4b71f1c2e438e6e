"""`two_view_cotraining`: HMMs on two sets of channels teach each other (Blum and Mitchell 1998)."""

import numpy as np
from jax import Array

from ssl_seq.methods.base import config, option
from ssl_seq.methods.cotraining import Cotraining
from ssl_seq.methods.state import State
from ssl_seq.models.hmm import to_hcrf
from ssl_seq.training.task import Task
from ssl_seq.training.teaching import Lessons


@config
class TwoViewCotraining(Cotraining):
    """The pair that predicts sees all channels, and learns from what either view was taught."""

    first_view: tuple[int, ...] = option((), "Channels of the first view, from 0. By default, every second one.")

    def views(self, channels: int) -> tuple[np.ndarray, np.ndarray]:
        """With a single channel both views see it, which is self-training."""
        first = np.array(self.first_view or range(0, channels, 2))
        second = np.setdiff1d(np.arange(channels), first)
        if self.first_view and (len(second) == 0 or len(first) + len(second) != channels):
            raise ValueError(f"first_view must name some, but not all, of the channels 0 to {channels - 1}, once each.")
        return first, second if len(second) else first

    def view_logits(self, task: Task, channels: np.ndarray, lessons: Lessons) -> Array:
        seen = task._replace(pool=task.pool.with_frames(task.pool.frames[:, channels]))
        hmm, _ = self.fit_hmm(self.training_set(seen, lessons), task.class_count)
        return self.logits(to_hcrf(hmm), seen.pool)

    def step(self, task: Task, state: State) -> State:
        views = self.views(task.pool.frames.shape[1])
        if not task.has_unlabeled:
            return state
        logits = [self.view_logits(task, view, lessons) for view, lessons in zip(views, state.extra, strict=True)]
        first, second = (state.extra[n].add_surest(task, logits[1 - n], self.additions) for n in (0, 1))
        labeled = self.training_set(task, first.merge(second), teachers=2)
        hmm, prior = self.fit_hmm(labeled, task.class_count)
        taught = State(hmm, self.fit_hcrf(hmm, labeled, task.key), prior, (first, second))
        return self.unless_supervised(task, taught, state)
