"""`iha`: the Iterative Hybrid Algorithm (Soullard et al. 2013, Section 4.2)."""

from typing import NamedTuple

import jax.numpy as jnp
from jax.tree_util import Partial
from jaxtyping import Array, Float, Int

from ssl_seq.methods.discriminative import fit_hcrf, logits_of
from ssl_seq.methods.hmm import Pair
from ssl_seq.methods.options import HcrfOptions, HmmOptions, PoolOptions
from ssl_seq.methods.pool import refit_hmm, unless_supervised
from ssl_seq.methods.ssl_hcrf import SslHcrf
from ssl_seq.models import Hcrf, Hmm
from ssl_seq.training import Method, Task, config, option
from ssl_seq.training.em import Prior
from ssl_seq.training.minimize import last


class IhaState(NamedTuple):
    hmm: Hmm
    hcrf: Hcrf
    prior: Prior
    objective: Float[Array, "*rounds"]  # Eq. 9, as the round's HCRF ends.
    classes: Int[Array, " N"]  # The pseudo-labels.
    changed: Float[Array, ""]  # The share of them that the last round changed.


@config
class Iha(HmmOptions, PoolOptions, HcrfOptions, Method):
    """Each round the HCRF labels the pool, the HMM is refitted to it, and a new HCRF is anchored at that HMM."""

    starts_from = SslHcrf
    reports = ("hmm", "hcrf")

    rounds: int = option(5, "Rounds of training the pair.")
    retrain_steps: int = option(4, "EM steps in each round.")
    settle: float | None = option(None, "Stop once at most this share of the pseudo-labels changes in a round.", high=1)

    @property
    def step_count(self) -> int:
        return self.rounds

    @property
    def can_stream(self) -> bool:
        return self.unlabeled_weight is None and self.settle is None

    def init(self, task: Task, start: Pair) -> IhaState:
        return IhaState(*start, jnp.full(task.pool.count, -1), jnp.array(jnp.inf, task.weights.dtype))

    def step(self, task: Task, state: IhaState) -> IhaState:
        if not task.has_unlabeled:
            return state
        teacher = Partial(logits_of, self, state.hcrf)
        hmm, classes, _ = refit_hmm(self, task, teacher, state.hmm, state.prior, self.retrain_steps)
        hcrf, objective = fit_hcrf(self, hmm, task.labeled, task.key)
        weights = task.unlabeled_weights
        changed = (weights * (classes != state.classes)).sum() / (weights.sum() + 1e-9)
        new = IhaState(hmm, hcrf, state.prior, last(objective), classes, changed)
        return unless_supervised(task, self.unlabeled_weight, new, state)

    def has_settled(self, state: IhaState) -> Array | bool:
        return False if self.settle is None else state.changed <= self.settle
