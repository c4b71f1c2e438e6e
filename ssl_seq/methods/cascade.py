"""`cascade`: log-linear weights over a supervised HCRF and a semi-supervised HMM (Suzuki et al. 2007)."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float

from ssl_seq.methods.discriminative import fit_hcrf, logits_of
from ssl_seq.methods.hcrf import SupervisedHcrf
from ssl_seq.methods.hmm import Pair, fit_hmm
from ssl_seq.methods.options import HcrfOptions, HmmOptions, PoolOptions
from ssl_seq.methods.pool import label_pool, unless_supervised
from ssl_seq.models import Expert, Hcrf, Hmm, Scorer, per_frame, to_hcrf
from ssl_seq.training import Method, Task, config, option
from ssl_seq.training.em import Prior, em_step, fit_em
from ssl_seq.training.folds import can_be_held_out, class_folds, out_of_fold
from ssl_seq.training.losses import cross_entropy, pull
from ssl_seq.training.minimize import minimize_with_losses

_FOLDS = 2
_USUAL_SHARE = 0.5
_SHARE_STEPS, _SHARE_RATE = 50, 0.1


class CascadeState(NamedTuple):
    hmm: Hmm
    hcrf: Hcrf  # The supervised one.
    prior: Prior
    # The held-out labels' log-likelihood, with the shares' log prior.
    objective: Float[Array, "*rounds"]
    shares: Float[Array, "2"]  # Of the HCRF and the HMM.
    # Each labeled sequence's logits, from an HCRF that did not see it.
    held_out: Float[Array, "L C"]


@config
class Cascade(HmmOptions, PoolOptions, HcrfOptions, Method):
    """Each round the combination labels the pool, the HMM is refitted, and the shares are fitted on held-out scores."""

    starts_from = SupervisedHcrf

    rounds: int = option(5, "Rounds of training the pair.")

    @property
    def step_count(self) -> int:
        return self.rounds

    def models(self, state: CascadeState) -> dict[str, Scorer]:
        experts = Expert(state.hcrf, state.shares[0]), Expert(to_hcrf(state.hmm), state.shares[1])
        return {"hcrf": Scorer(experts)}

    def init(self, task: Task, start: Pair) -> CascadeState:
        labeled = task.labeled
        folds = class_folds(labeled.labels, labeled.weights, _FOLDS)

        def logits_without(fold: Array) -> Array:
            rest = labeled._replace(weights=labeled.weights * (folds != fold))
            hcrf, _ = fit_hcrf(self, fit_hmm(self, rest, task.class_count).hmm, rest, task.key)
            return logits_of(self, hcrf, labeled.sequences)

        held_out = out_of_fold(logits_without, folds, _FOLDS)
        return CascadeState(*start, jnp.array([1, 0], held_out.dtype), held_out)

    def step(self, task: Task, state: CascadeState) -> CascadeState:
        if not task.has_unlabeled:
            return state
        logits = self.sharpness * per_frame(self.scorer(state)(task.pool), task.pool)
        assignment = label_pool(self, task, logits)
        hmm = fit_em(state.hmm, task.pool, assignment, state.prior, self.em_steps)
        unlabeled = assignment._replace(weights=(assignment.weights.T * ~task.is_labeled).T)
        without_labels = to_hcrf(em_step(hmm, task.pool, unlabeled, state.prior))
        shares, objective = _fit_shares(task, state.held_out, logits_of(self, without_labels, task.labeled.sequences))
        new = state._replace(hmm=hmm, shares=shares, objective=objective)
        return unless_supervised(task, self.unlabeled_weight, new, state)


def _fit_shares(task: Task, *experts: Float[Array, "L C"]) -> tuple[Float[Array, " E"], Float[Array, ""]]:
    """Positive weights on the `experts`' logits, and the objective that they reach."""
    logits, (_, labels, weights) = jnp.stack(experts, -1), task.labeled
    weights *= can_be_held_out(labels, weights, task.class_count)

    def loss(log_factors: Array, key: Array) -> Array:
        combined = (logits * _USUAL_SHARE * jnp.exp(log_factors)).sum(-1)
        return (weights * cross_entropy(combined, labels)).sum() + pull(log_factors, 1.0)

    zeros = jnp.zeros(len(experts), logits.dtype)
    log_factors, losses = minimize_with_losses(loss, zeros, task.key, _SHARE_STEPS, "adam", _SHARE_RATE)
    return _USUAL_SHARE * jnp.exp(log_factors), -losses[-1]
