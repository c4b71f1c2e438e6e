"""`local_crf`: an HMM trained to discriminate, which Yakhnenko et al. call a CRF."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import optax
from jax import lax
from jaxtyping import Array, Float

from ssl_seq.tagging.hmm import TagHmm, hmm_lattice, log_totals, normalized, to_crf, zero_hmm
from ssl_seq.tagging.methods.base import TaggingMethod
from ssl_seq.tagging.methods.crf import CrfOptions, CrfState
from ssl_seq.tagging.methods.hmm import HmmState, HmmTagger, SmoothingOptions
from ssl_seq.tagging.task import Tagged, TaggingTask
from ssl_seq.training import config, option, option_like, options_of
from ssl_seq.training.minimize import minimize_with_losses

Hmms = tuple[TagHmm, ...]
_LEAST_COUNT = 0.1
_PENALTIES = (1.0, 10.0, 100.0, 1000.0)  # The paper's C_k, per token.


@config
class ConstraintOptions:
    """For `fit_proper`."""

    constraints: str = option(
        "softmax", "How distributions sum to one: exactly, or as printed.", ("softmax", "penalty")
    )
    iterations: int = option_like(CrfOptions, "iterations")
    tolerance: float = option_like(CrfOptions, "tolerance")


def fit_proper(
    options: ConstraintOptions, task: TaggingTask, loss: Callable[[Hmms], Array], place: Callable[..., Hmms], count: int
) -> tuple[Hmms, Float[Array, " steps"]]:
    """The `count` proper HMMs that minimise `loss`, and minus it at each step.

    Args:
      place: maps the solver's `count` variables, which start at zero, to the HMMs' logits.
    """
    zeros = (zero_hmm(task.pool, task.state_count),) * count

    def proper(moves: Hmms) -> Hmms:
        return tuple(normalized(hmm, task.pool) for hmm in place(*moves))

    def solve(total: Callable[[Hmms], Array], moves: Hmms) -> tuple[Hmms, Array]:
        steps, tolerance = options.iterations, options.tolerance
        return minimize_with_losses(lambda x, _: total(x), moves, task.key, steps, "lbfgs", tolerance=tolerance)

    def penalized(moves: Hmms, penalty: Array) -> Array:
        hmms = place(*moves)
        excess = jax.tree.map(jnp.expm1, [log_totals(hmm, task.pool) for hmm in hmms])
        return loss(hmms) + penalty * optax.tree.norm(excess, squared=True)

    def tighten(moves: Hmms, penalty: Array) -> tuple[Hmms, Array]:
        return solve(lambda moves: penalized(moves, penalty), moves)

    if options.constraints == "softmax":
        moves, losses = solve(lambda moves: loss(proper(moves)), zeros)
    else:
        moves, losses = lax.scan(tighten, zeros, task.tagged_size * jnp.array(_PENALTIES))
    return proper(moves), -losses.ravel()


def stiffness(counts: Array, precision: Array | float) -> Array:
    """About the curvature of the loss along the logits that have these `counts`, under a tie's `precision`."""
    return counts + precision + _LEAST_COUNT


def moved(hmm: TagHmm, counts: TagHmm, move: TagHmm, precision: Array | float = 0.0) -> TagHmm:
    """The logits after a `move` in units of their standard errors, in which L-BFGS converges fast."""
    return jax.tree.map(lambda x, step, n: x + step * lax.rsqrt(stiffness(n, precision)), hmm, move, counts)


def discriminative_loss(hmm: TagHmm, start: HmmState, tagged: Tagged) -> Float[Array, ""]:
    """-log p(tags | words) - log of the Dirichlet prior, which is measured from the start so that it stays small."""
    log_prior = optax.tree.vdot(start.prior, optax.tree.sub(hmm, start.hmm))
    return tagged.conditional_loss(hmm_lattice(hmm, tagged.tokens)) - log_prior


@config
class LocalCrf(SmoothingOptions, ConstraintOptions, TaggingMethod):
    """Maximises log p(tags | words) under the HMM's prior."""

    preparation = HmmTagger.preparation
    reads_untagged = False

    rounds: int = option(5, "Rounds of EM on partly tagged sentences, for the HMM that it starts from.")

    @property
    def start(self) -> TaggingMethod:
        return HmmTagger(**options_of(self, SmoothingOptions), rounds=self.rounds, unlabeled_weight=0.0)

    def init(self, task: TaggingTask, start: HmmState) -> CrfState:
        tagged = task.tagged

        def place(move: TagHmm) -> Hmms:
            return (moved(start.hmm, start.counts, move),)

        def loss(hmms: Hmms) -> Array:
            return discriminative_loss(hmms[0], start, tagged)

        (hmm,), objective = fit_proper(self, task, loss, place, 1)
        return CrfState(to_crf(hmm, task.pool), objective)
