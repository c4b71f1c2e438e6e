"""`hmm`: one HMM per class, from the labeled sequences alone."""

import functools
from typing import NamedTuple

import jax
from jaxtyping import Array, Float

from ssl_seq.core import Chain
from ssl_seq.core.topology import ergodic, left_right, states_by_class
from ssl_seq.methods.options import HmmOptions
from ssl_seq.models import Hcrf, Hmm, Scorer, to_hcrf
from ssl_seq.training import Labeled, Method, Task, config
from ssl_seq.training.em import Assignment, Prior, expectations, iterate_em, m_step
from ssl_seq.training.flat_start import even_statistics, pooled_prior


class Pair(NamedTuple):
    """The state of a method that carries nothing else.

    One that trains no HCRF keeps the mapped HMM there.
    """

    hmm: Hmm
    hcrf: Hcrf
    prior: Prior
    objective: Float[Array, "*steps"]


def chain_for(options: HmmOptions, class_count: int) -> Chain:
    states = states_by_class(options.states, class_count)
    if options.topology == "ergodic":
        return ergodic(states)
    return left_right(states, options.skips, options.start_cost, options.end_cost)


def fit_hmm(options: HmmOptions, labeled: Labeled, class_count: int) -> Pair:
    """A flat start, then EM on sum_n w_n log p(x_n, y_n) + log p(parameters)."""
    sequences, labels, weights = labeled
    floor = options.variance_floor
    chain = jax.tree.map(lambda x: x.astype(weights.dtype), chain_for(options, class_count))
    statistics = even_statistics(labeled, chain, options.covariance, floor)
    prior = pooled_prior(statistics, chain, options.prior_frames * sequences.frames.shape[1], floor)
    hmm = m_step(statistics, prior, options.covariance)
    expect = functools.partial(expectations, batch=sequences, assignment=Assignment(weights, labels), floor=floor)
    hmm, objective = iterate_em(hmm, expect, prior, options.em_steps, with_objective=True)
    assert objective is not None
    return Pair(hmm, to_hcrf(hmm), prior, objective)


@config
class SupervisedHmm(HmmOptions, Method):
    reports = ("hmm",)

    def init(self, task: Task, start: None) -> Pair:
        return fit_hmm(self, task.labeled, task.class_count)

    def models(self, state: Pair) -> dict[str, Scorer]:
        return {"hmm": Scorer.of(state.hcrf)}
