"""`hcrf`: the supervised HMM, mapped to an HCRF and then trained to discriminate."""

from collections.abc import Callable
from typing import ClassVar, TypeVar

import optax
from jax import Array

from ssl_seq.core.sequences import Sequences
from ssl_seq.methods.base import Method, config, option
from ssl_seq.methods.hmm import SupervisedHmm
from ssl_seq.methods.state import State
from ssl_seq.models.hcrf import Hcrf, frame_logits
from ssl_seq.models.hmm import Hmm, to_hcrf
from ssl_seq.training.losses import anchored, conditional_loss
from ssl_seq.training.minimize import SOLVERS, minimize
from ssl_seq.training.task import Labeled, Task

Params = TypeVar("Params")
_LEARNING_RATES = {"adam": 0.02, "sgd": 1.0, "lbfgs": 1.0}


@config
class SupervisedHcrf(SupervisedHmm):
    """Maximises the conditional likelihood, anchored at the HMM (Soullard et al. 2013, Eq. 9)."""

    reports: ClassVar[tuple[str, ...]] = ("hcrf",)

    anchor_strength: float = option(1.0, "How hard the HCRF is pulled toward the HMM.")
    sharpness: float = option(1.0, "What the HCRF multiplies per-frame class scores by, to get logits.", low=1e-6)
    margin: float = option(2.0, "The lead in logits that the HCRF asks of the true class.")
    solver: str = option("adam", "The HCRF's optimiser.", SOLVERS)
    epochs: int = option(10, "Passes over the labeled sequences in each fit of the HCRF; L-BFGS iterations.")
    batch_size: int = option(256, "Sequences per step of SGD or Adam.", low=1)
    learning_rate: float | None = option(None, "First step size. By default 0.02 for Adam and 1 for SGD.")

    @property
    def start(self) -> Method | None:
        return self.narrowed(SupervisedHmm)

    def logits(self, weights: Hcrf, batch: Sequences) -> Array:
        return self.sharpness * frame_logits(weights, batch)

    def minibatch_size(self, count: int) -> int:
        return count if self.solver == "lbfgs" else min(count, self.batch_size)

    def labeled_loss(self, weights: Hcrf, labeled: Labeled, key: Array) -> Array:
        minibatch = labeled.minibatch(key, self.minibatch_size(labeled.sequences.count))
        return conditional_loss(weights, minibatch, self.sharpness, self.margin)

    def descend(self, loss: Callable[[Params, Array], Array], start: Params, key: Array, count: int) -> Params:
        """Minimises `loss` for `epochs` passes over `count` sequences."""
        rate = _LEARNING_RATES[self.solver] if self.learning_rate is None else self.learning_rate
        steps = self.epochs * -(-count // self.minibatch_size(count))
        return minimize(lambda params, key: loss(params, key) / count, start, key, steps, self.solver, rate)

    def fit_hcrf(
        self, hmm: Hmm, labeled: Labeled, key: Array, penalty: Callable[[Hcrf, Array], Array] | None = None
    ) -> Hcrf:
        """The HCRF that starts from `hmm` and stays near it. `penalty(weights, key)` is added to its loss."""

        def loss(weights: Hcrf, key: Array) -> Array:
            return self.labeled_loss(weights, labeled, key) + (penalty(weights, key) if penalty else 0)

        anchor = to_hcrf(hmm)
        objective = anchored(loss, anchor, self.anchor_strength)
        return optax.tree.add(
            anchor, self.descend(objective, optax.tree.zeros_like(anchor), key, labeled.sequences.count)
        )

    def init(self, task: Task, start: State) -> State:
        return start._replace(hcrf=self.fit_hcrf(start.hmm, task.labeled, task.key))
