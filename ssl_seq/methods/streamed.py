"""`ssl_hmm`, `ssl_hcrf` and `iha` on unlabeled sequences that come in blocks, and so need not fit in memory."""

from collections.abc import Callable, Iterable

import jax
import jax.numpy as jnp
import optax
from jax import Array

from ssl_seq.core.semirings import MASK
from ssl_seq.core.sequences import Sequences
from ssl_seq.methods.base import Method
from ssl_seq.methods.driver import fit
from ssl_seq.methods.hcrf import SupervisedHcrf
from ssl_seq.methods.hmm import SupervisedHmm
from ssl_seq.methods.iha import Iha
from ssl_seq.methods.ssl_hcrf import SslHcrf
from ssl_seq.methods.ssl_hmm import SslHmm
from ssl_seq.methods.state import State
from ssl_seq.models.hmm import to_hcrf
from ssl_seq.training.em import Assignment, Statistics, e_step, m_step
from ssl_seq.training.pseudo_labels import assign
from ssl_seq.training.task import Task

STREAMED = (SslHmm, SslHcrf, Iha)
_m_step = jax.jit(m_step, static_argnums=2)
_fit_hcrf = jax.jit(SupervisedHcrf.fit_hcrf)
_to_hcrf = jax.jit(to_hcrf)


@jax.jit
def _statistics(state: State, batch: Sequences, assignment: Assignment) -> Statistics:
    return e_step(state.hmm, batch, assignment, state.prior.floor)[1]


@jax.jit
def _label(method: SslHmm, state: State, batch: Sequences, allowed: Array, weights: Array) -> Assignment:
    logits = jnp.where(allowed, method.pool_logits(state, batch), MASK)
    return assign(logits, weights * (batch.lengths > 0), method.strategy, method.threshold)


def fit_streamed(method: Method, task: Task, blocks: Callable[[], Iterable[Sequences]]) -> State:
    """What `fit` gives when the sequences of `blocks()` join the task's pool. They are read once for each EM step.

    Only a class and a weight are kept for each sequence; with the strategy all_classes, a weight for every class.
    """
    if (
        not isinstance(method, SslHmm)
        or type(method) not in STREAMED
        or method.unlabeled_weight is not None
        or getattr(method, "settle", None) is not None
    ):
        raise ValueError("Only ssl_hmm, ssl_hcrf and iha can stream, and without unlabeled_weight or settle.")

    def refit(teacher: SslHmm, state: State, steps: int) -> State:
        own = _label(teacher, state, task.pool, task.allowed, task.weights)
        assignments: list[Assignment] = []
        for _ in range(steps):
            total = _statistics(state, task.pool, own)
            for index, block in enumerate(blocks()):
                if index == len(assignments):
                    assignments.append(_label(teacher, state, block, True, 1.0))
                # Waiting keeps the reader from running ahead and filling the memory.
                total = jax.block_until_ready(optax.tree.add(total, _statistics(state, block, assignments[index])))
            state = state._replace(hmm=_m_step(total, state.prior, method.covariance))
        return state._replace(hcrf=_to_hcrf(state.hmm))

    state = fit(method.narrowed(SupervisedHmm), task)
    for _ in range(method.em_steps):
        state = refit(method.narrowed(SslHmm), state, 1)
    if isinstance(method, SslHcrf):
        state = state._replace(hcrf=_fit_hcrf(method, state.hmm, task.labeled, task.key))
    if isinstance(method, Iha):
        for index in range(method.rounds):
            state = refit(method, state, method.retrain_steps)
            state = state._replace(
                hcrf=_fit_hcrf(method, state.hmm, task.labeled, jax.random.fold_in(task.key, index + 1))
            )
    return state
