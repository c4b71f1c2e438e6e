"""`hmm`: one HMM per class, from the labeled sequences alone."""

import math
from typing import ClassVar

import jax
import numpy as np

from ssl_seq.core import topology
from ssl_seq.core.chain import Chain
from ssl_seq.core.gaussians import COVARIANCE_KINDS
from ssl_seq.methods.base import config, option
from ssl_seq.methods.classifier import ClassifierMethod, check_states, states_by_class
from ssl_seq.methods.state import State
from ssl_seq.models.hmm import Hmm, to_hcrf
from ssl_seq.training.em import Assignment, Prior, fit_em, m_step
from ssl_seq.training.flat_start import even_statistics, pooled_prior
from ssl_seq.training.task import Labeled, Task


def states_for(lengths: np.ndarray) -> int:
    """A state count for sequences of these lengths: about three frames a state, and at most the paper's eight."""
    return int(np.clip(math.ceil(np.median(lengths) / 3), 1, 8))


@config
class SupervisedHmm(ClassifierMethod):
    """A flat start, then EM. Its options describe the model, and every other method of the paper inherits them."""

    reports: ClassVar[tuple[str, ...]] = ("hmm",)

    states: int | tuple[int, ...] = option(5, "States per class: one count, or one for each class.")
    topology: str = option("left_right", "Which transitions are allowed.", ("left_right", "ergodic"))
    skips: int = option(0, "States that a left-right chain may skip in one move.")
    start_cost: float = option(3.0, "Prior cost in nats of each state that a left-right path leaves out at the start.")
    end_cost: float = option(3.0, "Cost in nats of each state that a left-right path leaves out at the end.")
    covariance: str = option("full", "The kind of covariance.", COVARIANCE_KINDS)
    prior_frames: float = option(
        1.0, "Frames per channel that the covariance prior is worth. 0 is maximum likelihood with a floor."
    )
    variance_floor: float = option(0.1, "Variance added in every direction of the standardised frames.", low=1e-9)
    em_steps: int = option(4, "EM steps in each fit of the HMM.")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_states(self.states)

    def cells_per_frame(self, class_count: int) -> int:
        states = int(np.max(self.states))
        return class_count * states * (states if self.topology == "ergodic" else 1)

    def parameter_count(self, class_count: int, channels: int) -> int:
        states = int(np.max(self.states))
        return class_count * states * (states + channels * (channels if self.covariance == "full" else 2))

    def chain(self, class_count: int) -> Chain:
        states = states_by_class(self.states, class_count)
        if self.topology == "ergodic":
            return topology.ergodic(states)
        return topology.left_right(states, self.skips, self.start_cost, self.end_cost)

    def fit_hmm(self, labeled: Labeled, class_count: int) -> tuple[Hmm, Prior]:
        """The HMM of `labeled`, and the prior that it was fitted with."""
        chain = jax.tree.map(lambda x: x.astype(labeled.weights.dtype), self.chain(class_count))
        statistics = even_statistics(labeled, chain, self.covariance, self.variance_floor)
        frames = self.prior_frames * labeled.sequences.frames.shape[1]
        prior = pooled_prior(statistics, chain, frames, self.variance_floor)
        hmm = m_step(statistics, prior, self.covariance)
        return fit_em(hmm, labeled.sequences, Assignment(labeled.weights, labeled.labels), prior, self.em_steps), prior

    def init(self, task: Task, start: State) -> State:
        hmm, prior = self.fit_hmm(task.labeled, task.class_count)
        return State(hmm, to_hcrf(hmm), prior)
