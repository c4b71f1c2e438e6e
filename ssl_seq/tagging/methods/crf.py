"""`crf`: the ordinary linear-chain CRF (Lafferty et al. 2001).

It trains by AdaGrad with dropout and a softmax margin (Gimpel and Smith 2010), or by L-BFGS.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float

from ssl_seq.core import Chain
from ssl_seq.tagging.adagrad import Schedule, adagrad
from ssl_seq.tagging.crf import Crf, add_chains, lattice, zero_crf
from ssl_seq.tagging.methods.base import TaggingMethod
from ssl_seq.tagging.task import TaggingTask
from ssl_seq.tagging.windows import INNER, make_tape, partial_loss, target_loss, window_lattice
from ssl_seq.training import config, option
from ssl_seq.training.minimize import minimize_with_losses

_MANY_SENTENCES = 1000
# In a step, with fewer tagged sentences than that and with more.
_FEW_WINDOWS, _MANY_WINDOWS = 8, 32
_SHARED_CURVATURE, _SPARSE_CURVATURE = 0.01, 0.05  # About what one use adds to a weight's.


@config
class CrfOptions:
    """For `fit_crf`."""

    solver: str = option("adagrad", "The CRF's optimiser.", ("adagrad", "lbfgs"))
    epochs: float = option(6.0, "AdaGrad's passes over the tagged sentences.")
    min_steps: float = option(1500.0, "AdaGrad's fewest steps, however few the sentences.", low=1)
    learning_rate: float = option(0.5, "AdaGrad's first step size.")
    dropout: float = option(0.15, "The share of the sparse features that AdaGrad hides in each step.", high=0.99)
    dense_dropout: float = option(0.25, "The share of the dense features that AdaGrad hides.", high=0.99)
    rarity: float = option(0.5, "AdaGrad also hides a feature seen n times with probability rarity / (rarity + n).")
    margin: float = option(2.0, "The lead that AdaGrad asks of each true tag.")
    miss_cost: float = option(0.0, "The further lead over O asked inside a span. It trades precision for recall.")
    l2: float = option(1.0, "L-BFGS adds this times the sum of the squared weights: CRFsuite's c2.", low=1e-9)
    iterations: int = option(200, "The most L-BFGS iterations.")
    tolerance: float = option(1e-6, "L-BFGS stops at a step that gains less than this share of the loss.")


class CrfState(NamedTuple):
    crf: Crf
    objective: Float[Array, " steps"]


def fit_crf(
    options: CrfOptions, task: TaggingTask, anchor: Crf | None = None, entropy_weight: float | None = None
) -> CrfState:
    """Maximises log p(tags | words) - entropy_weight H(tags | untagged words), from the `anchor` or from zero.

    The untagged sentences weigh as much in all as the tagged ones.
    """
    anchor = zero_crf(task.pool, task.state_count) if anchor is None else anchor
    solve = _by_lbfgs if options.solver == "lbfgs" else _by_adagrad
    crf, losses = solve(options, task, anchor, entropy_weight)
    return CrfState(crf, -losses)


def margins(options: CrfOptions, task: TaggingTask, targets: Float[Array, "*batch K"]) -> Float[Array, "*batch K"]:
    """What is added to the scores of wrong states."""
    return (1 - targets) * (options.margin + options.miss_cost * task.is_outside)


def _by_adagrad(options: CrfOptions, task: TaggingTask, start: Crf, entropy_weight: float | None) -> tuple[Crf, Array]:
    windows = _FEW_WINDOWS if len(task.rows) < _MANY_SENTENCES else _MANY_WINDOWS
    steps = jnp.maximum(options.min_steps, options.epochs * task.tagged_size / (windows * INNER)).astype(int)
    plan = Schedule(steps, options.learning_rate, options.dropout, options.dense_dropout, options.rarity)
    tapes = [make_tape(task.pool.sentences, task.tagged_weights)]
    if entropy_weight is not None:
        tapes.append(make_tape(task.pool.sentences, task.untagged_weights))

    def loss(chain: Chain, scores: Array, slots: Array) -> Array:
        total = _window_loss(options, task, chain, scores[:windows], slots[:windows])
        if entropy_weight is None:
            return total
        return total + entropy_weight * window_lattice(chain, scores[windows:], slots[windows:]).entropy().sum()

    return adagrad(loss, start, task.pool, tapes, windows, plan, task.key)


def _window_loss(options: CrfOptions, task: TaggingTask, chain: Chain, scores: Array, slots: Array) -> Array:
    if task.allowed is None:
        targets = jax.nn.one_hot(task.states[slots], task.state_count, dtype=scores.dtype)
        return target_loss(chain, task.rules, scores + margins(options, task, targets), slots, targets)
    allowed = task.allowed[slots]
    return partial_loss(add_chains(chain, task.rules), scores + margins(options, task, allowed), slots, allowed)


def _by_lbfgs(options: CrfOptions, task: TaggingTask, anchor: Crf, entropy_weight: float | None) -> tuple[Crf, Array]:
    """With l2 |w - anchor|^2 added, on weights divided by a guess at the root of their curvature."""
    tagged, untagged_weights = task.tagged, task.untagged_weights
    uses = tagged.tokens.per_token(tagged.weights)
    shared = (_SHARED_CURVATURE * uses.sum() + options.l2) ** -0.5
    sparse = (_SPARSE_CURVATURE * tagged.tokens.feature_counts(uses)[:, None] + options.l2) ** -0.5
    scales = Crf(Chain(shared, shared, shared), sparse, shared)

    def loss(moves: Crf, key: Array) -> Array:
        change = optax.tree.mul(moves, scales)
        crf = optax.tree.add(anchor, change)
        total = tagged.conditional_loss(lattice(crf, tagged.tokens).obeying(task.rules))
        if entropy_weight is not None:
            mean_entropy = (untagged_weights * lattice(crf, task.pool).entropy()).sum() / (
                untagged_weights.sum() + 1e-9
            )
            total += entropy_weight * tagged.weights.sum() * mean_entropy
        return total + options.l2 * optax.tree.norm(change, squared=True)

    zeros, steps = optax.tree.zeros_like(anchor), options.iterations
    moves, losses = minimize_with_losses(loss, zeros, task.key, steps, "lbfgs", tolerance=options.tolerance)
    return optax.tree.add(anchor, optax.tree.mul(moves, scales)), losses


@config
class CrfTagger(CrfOptions, TaggingMethod):
    reads_untagged = False

    def init(self, task: TaggingTask, start: None) -> CrfState:
        return fit_crf(self, task)
