"""`iha`: the Iterative Hybrid Algorithm (Soullard et al. 2013, Section 4.2)."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from ssl_seq.core.sequences import Sequences
from ssl_seq.methods.base import Method, config, option
from ssl_seq.methods.ssl_hcrf import Alternating, SslHcrf
from ssl_seq.methods.state import State
from ssl_seq.training.em import fit_em
from ssl_seq.training.task import Task


class PseudoLabels(NamedTuple):
    classes: Array  # [N]
    changed: Array  # The share of the unlabeled sequences whose class changed in the last round.


@config
class Iha(Alternating):
    """Each round the HCRF labels the pool, the HMM is refitted to it, and a new HCRF is anchored at that HMM."""

    reports = ("hmm", "hcrf")

    retrain_steps: int = option(4, "EM steps in each round.")
    settle: float | None = option(
        None, "Stop once no more than this share of the pseudo-labels changes in a round.", high=1
    )

    @property
    def start(self) -> Method | None:
        return self.narrowed(SslHcrf)

    def pool_logits(self, state: State, batch: Sequences) -> Array:
        return self.logits(state.hcrf, batch)

    def init(self, task: Task, start: State) -> State:
        return start._replace(extra=PseudoLabels(jnp.full(task.pool.count, -1), jnp.array(jnp.inf, task.weights.dtype)))

    def step(self, task: Task, state: State) -> State:
        if not task.has_unlabeled:
            return state
        logits = task.constrain(self.pool_logits(state, task.pool))
        hmm = fit_em(state.hmm, task.pool, self.assignment(task, logits), state.prior, self.retrain_steps)
        classes, weights = logits.argmax(1), task.unlabeled_weights
        changed = (weights * (classes != state.extra.classes)).sum() / (weights.sum() + 1e-9)
        hcrf = self.fit_hcrf(hmm, task.labeled, task.key)
        return self.unless_supervised(task, State(hmm, hcrf, state.prior, PseudoLabels(classes, changed)), state)

    def has_settled(self, state: State) -> Array | bool:
        return False if self.settle is None else state.extra.changed <= self.settle
