"""Options that several methods share, grouped by the function that reads them.

They train nothing.
"""

import math

import numpy as np

from ssl_seq.core.gaussians import COVARIANCE_KINDS
from ssl_seq.core.topology import check_states
from ssl_seq.features.preparation import Preparation
from ssl_seq.features.views import FEATURES_DOC, Features, as_views
from ssl_seq.training import Size, config, option
from ssl_seq.training.minimize import SOLVERS

STRATEGIES = ("all_classes", "max_prob", "weight_one", "select_prob")
_FRAMES_PER_STATE, _PAPERS_STATES = 3, 8


def states_for(lengths: np.ndarray) -> int:
    """A state count that suits sequences of these lengths."""
    return int(np.clip(math.ceil(np.median(lengths) / _FRAMES_PER_STATE), 1, _PAPERS_STATES))


@config
class HmmOptions:
    """For `fit_hmm`: the model."""

    features: Features = option("none", FEATURES_DOC, check=as_views)
    states: int | tuple[int, ...] = option(5, "States per class: one count, or one for each class.", check=check_states)
    topology: str = option("left_right", "Which transitions are allowed.", ("left_right", "ergodic"))
    skips: int = option(0, "States that a left-right chain may skip in one move.")
    start_cost: float = option(3.0, "Prior cost in nats of each state that a left-right path leaves out at the start.")
    end_cost: float = option(3.0, "Cost in nats of each state that a left-right path leaves out at the end.")
    covariance: str = option("full", "The kind of covariance.", COVARIANCE_KINDS)
    prior_frames: float = option(1.0, "Frames per channel that the covariance prior is worth. 0 is maximum likelihood.")
    variance_floor: float = option(0.1, "Variance added in every direction of the standardised frames.", low=1e-9)
    em_steps: int = option(4, "EM steps in each fit of the HMM.")

    @property
    def preparation(self) -> Preparation:
        return Preparation(as_views(self.features))

    def size(self, class_count: int, channels: int) -> Size:
        states = int(np.max(self.states))
        cells = states * (states if self.topology == "ergodic" else 1)
        per_state = states + channels * (channels if self.covariance == "full" else 2)
        return Size(class_count * cells, class_count * states * per_state)


@config
class PoolOptions:
    """For `label_pool`: how unlabeled sequences count."""

    unlabeled_weight: float | None = option(
        None, "The unlabeled sequences' share of the objective (Eq. 1). None counts every sequence once.", high=1
    )
    strategy: str = option("max_prob", "How posteriors on the pool become EM weights.", STRATEGIES)
    threshold: float = option(0.9, "The posterior that select_prob asks for.", high=1)


@config
class DescentOptions:
    """For `descend` and `labeled_loss`: discriminative training."""

    sharpness: float = option(1.0, "What the HCRF multiplies per-frame class scores by, to get logits.", low=1e-6)
    margin: float = option(2.0, "The lead in logits that the HCRF asks of the true class.")
    solver: str = option("adam", "The HCRF's optimiser.", SOLVERS)
    epochs: int = option(10, "Passes over the labeled sequences in each fit of the HCRF; L-BFGS iterations.")
    batch_size: int = option(256, "Sequences per step of SGD or Adam.", low=1)
    learning_rate: float | None = option(None, "First step size. By default 0.02 for Adam and 1 for SGD.")


@config
class HcrfOptions(DescentOptions):
    """For `fit_hcrf`."""

    anchor_strength: float = option(1.0, "How hard the HCRF is pulled toward the HMM.")
