"""`cascade`: log-linear weights over a supervised HCRF and a semi-supervised HMM (Suzuki et al. 2007)."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from ssl_seq.methods.base import config
from ssl_seq.methods.ssl_hcrf import Alternating
from ssl_seq.methods.state import State
from ssl_seq.models.hcrf import per_frame
from ssl_seq.models.hmm import to_hcrf
from ssl_seq.models.scorer import Expert, Scorer
from ssl_seq.training.em import em_step, fit_em
from ssl_seq.training.losses import misfit, pull
from ssl_seq.training.minimize import minimize
from ssl_seq.training.pseudo_labels import rank_within
from ssl_seq.training.task import Task


class Combination(NamedTuple):
    shares: Array  # [2] of the HCRF and the HMM
    held_out: Array  # [L, C] logits of each labeled sequence, from an HCRF that did not see it


@config
class Cascade(Alternating):
    """Each round the combination labels the pool, the HMM is refitted, and the shares are fitted on held-out scores."""

    def models(self, state: State) -> dict[str, Scorer]:
        shares = state.extra.shares
        return {"hcrf": Scorer((Expert(state.hcrf, shares[0]), Expert(to_hcrf(state.hmm), shares[1])))}

    def init(self, task: Task, start: State) -> State:
        labeled = task.labeled
        fold = rank_within(labeled.labels, labeled.weights) % 2

        def logits_without(left_out: Array) -> Array:
            rest = labeled._replace(weights=labeled.weights * (fold != left_out))
            hcrf = self.fit_hcrf(self.fit_hmm(rest, task.class_count)[0], rest, task.key)
            return self.logits(hcrf, labeled.sequences)

        held_out = lax.map(logits_without, jnp.arange(2))[fold, jnp.arange(len(fold))]
        return start._replace(extra=Combination(jnp.array([1, 0], held_out.dtype), held_out))

    def step(self, task: Task, state: State) -> State:
        if not task.has_unlabeled:
            return state
        logits = self.sharpness * per_frame(self.models(state)["hcrf"](task.pool), task.pool)
        assignment = self.assignment(task, logits)
        hmm = fit_em(state.hmm, task.pool, assignment, state.prior, self.em_steps)
        unlabeled = assignment._replace(weights=(assignment.weights.T * ~task.is_labeled).T)
        blind = to_hcrf(em_step(hmm, task.pool, unlabeled, state.prior))
        experts = jnp.stack([state.extra.held_out, self.logits(blind, task.labeled.sequences)], -1)
        extra = state.extra._replace(shares=_fit_shares(experts, task))
        return self.unless_supervised(task, state._replace(hmm=hmm, extra=extra), state)


def _fit_shares(experts: Array, task: Task) -> Array:
    """Positive weights on `experts` [L, C, 2]. A class's only label cannot be held out, so it has no say."""
    weights = task.labeled.weights * (jnp.bincount(task.labels, length=task.class_count)[task.labels] > 1)

    def loss(log_shares: Array, key: Array) -> Array:
        logits = (experts * jnp.exp(log_shares) / 2).sum(-1)
        return (weights * misfit(logits, task.labels)).sum() + pull(log_shares, 1.0)

    return jnp.exp(minimize(loss, jnp.zeros(2, experts.dtype), task.key, 50, learning_rate=0.1)) / 2
