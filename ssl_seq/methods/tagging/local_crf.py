"""`local_crf`: an HMM trained to discriminate, which Yakhnenko et al. call a CRF."""

from collections.abc import Callable
from typing import ClassVar

import jax
import jax.numpy as jnp
import optax
from jax import Array, lax

from ssl_seq.methods.base import Method, config, option
from ssl_seq.methods.tagging.base import TaggerState
from ssl_seq.methods.tagging.hmm import Generative, HmmTagger
from ssl_seq.models.tag_hmm import TagHmm, hmm_lattice, log_totals, normalized, to_crf, zero_hmm
from ssl_seq.training.minimize import minimize
from ssl_seq.training.tagging.task import Tagged, TaggingTask

Hmms = tuple[TagHmm, ...]
_PENALTIES = (1.0, 10.0, 100.0, 1000.0)  # The paper's C_k, per token.


@config
class LocalCrf(HmmTagger):
    """Maximises p(tags | words) under the HMM's prior, while every distribution still sums to one."""

    reports: ClassVar[tuple[str, ...]] = ("crf",)
    reads_untagged = False

    constraints: str = option(
        "softmax", "How distributions are made to sum to one: exactly, or as printed.", ("softmax", "penalty")
    )
    iterations: int = option(200, "The most L-BFGS iterations.")
    tolerance: float = option(1e-6, "L-BFGS stops at a step that gains less than this share of the loss.")

    @property
    def start(self) -> Method | None:
        return self.narrowed(HmmTagger, **({} if self.reads_untagged else {"unlabeled_weight": 0.0}))

    @property
    def step_count(self) -> int:
        return 0

    def init(self, task: TaggingTask, start: TaggerState) -> TaggerState:
        tagged, fitted = task.tagged, start.extra
        (hmm,) = self.solve(
            task, lambda hmms: discriminative_loss(hmms[0], fitted, tagged), lambda moves: (moved(fitted, moves[0]),), 1
        )
        return start._replace(crf=to_crf(hmm, task.pool), extra=(hmm,))

    def solve(
        self, task: TaggingTask, loss: Callable[[Hmms], Array], place: Callable[[Hmms], Hmms], count: int
    ) -> Hmms:
        """The `count` proper HMMs that minimise `loss`. `place` maps the solver's variables, from zero, to logits."""
        zero = zero_hmm(task.pool, task.state_count)

        def proper(moves: Hmms) -> Hmms:
            return tuple(normalized(hmm, task.pool) for hmm in place(moves))

        def descend(objective: Callable[[Hmms], Array], moves: Hmms) -> Hmms:
            return minimize(lambda x, _: objective(x), moves, task.key, self.iterations, "lbfgs", 1.0, self.tolerance)

        def penalized(moves: Hmms, penalty: Array) -> Array:
            hmms = place(moves)
            excess = jax.tree.map(jnp.expm1, [log_totals(hmm, task.pool) for hmm in hmms])
            return loss(hmms) + penalty * optax.tree.norm(excess, squared=True)

        def tighten(moves: Hmms, penalty: Array) -> tuple[Hmms, None]:
            return descend(lambda moves: penalized(moves, penalty), moves), None

        if self.constraints == "softmax":
            return proper(descend(lambda moves: loss(proper(moves)), (zero,) * count))
        return proper(lax.scan(tighten, (zero,) * count, task.tagged_size * jnp.array(_PENALTIES))[0])


def moved(fitted: Generative, move: TagHmm, stiffness: Array | float = 0.0) -> TagHmm:
    """The HMM's logits after a `move` in units of their standard errors, in which L-BFGS converges fast."""
    return jax.tree.map(lambda x, step, n: x + step * lax.rsqrt(n + stiffness + 0.1), fitted.hmm, move, fitted.counts)


def discriminative_loss(hmm: TagHmm, fitted: Generative, tagged: Tagged) -> Array:
    """-log p(tags | words) - log of the Dirichlet prior, which is measured from the start so that it stays small."""
    log_prior = optax.tree.vdot(fitted.prior, optax.tree.sub(hmm, fitted.hmm))
    return tagged.conditional_loss(hmm_lattice(hmm, tagged.tokens)) - log_prior
