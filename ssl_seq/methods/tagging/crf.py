"""`crf`: the ordinary linear-chain CRF (Lafferty et al. 2001)."""

import functools
from typing import ClassVar

import jax
import jax.numpy as jnp
import optax
from jax import Array

from ssl_seq.core.chain import Chain
from ssl_seq.methods.base import config, option
from ssl_seq.methods.tagging.base import TaggerState, TaggingMethod
from ssl_seq.models.crf import Crf, add_chains, lattice, zero_crf
from ssl_seq.training.minimize import minimize
from ssl_seq.training.tagging.adagrad import Schedule, descend
from ssl_seq.training.tagging.task import Tagged, TaggingTask
from ssl_seq.training.tagging.windows import INNER, Stream, make_stream, partial_loss, target_loss


@config
class CrfTagger(TaggingMethod):
    """By AdaGrad with dropout and a softmax margin (Gimpel and Smith 2010), or by L-BFGS with an L2 penalty."""

    reports: ClassVar[tuple[str, ...]] = ("crf",)
    reads_untagged = False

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

    def init(self, task: TaggingTask, start: TaggerState | None) -> TaggerState:
        return TaggerState(self.fit_crf(task, zero_crf(task.pool, task.state_count)))

    def fit_crf(self, task: TaggingTask, anchor: Crf) -> Crf:
        """Starts from `anchor`, to which L-BFGS's penalty also pulls."""
        if self.solver == "lbfgs":
            return self.converge(task, anchor)
        loss, plan = functools.partial(self.window_loss, task), self.schedule(task, task.tagged_size)
        return descend(loss, anchor, task.pool, self.streams(task), plan, task.key)

    def schedule(self, task: TaggingTask, tokens: Array) -> Schedule:
        windows = 8 if len(task.rows) < 1000 else 32
        steps = jnp.maximum(self.min_steps, self.epochs * tokens / (windows * INNER)).astype(int)
        return Schedule(steps, windows, self.learning_rate, self.dropout, self.dense_dropout, self.rarity)

    def streams(self, task: TaggingTask) -> list[Stream]:
        return [make_stream(task.pool.sentences, task.tagged_weights)]

    def costs(self, task: TaggingTask, targets: Array) -> Array:
        """What is added to the scores of wrong states, given the `targets` [..., K]."""
        return (1 - targets) * (self.margin + self.miss_cost * task.is_outside)

    def window_loss(self, task: TaggingTask, chain: Chain, scores: Array, slots: Array) -> Array:
        if task.allowed is None:
            targets = jax.nn.one_hot(task.states[slots], task.state_count, dtype=scores.dtype)
            return target_loss(chain, task.rules, scores + self.costs(task, targets), slots, targets)
        allowed = task.allowed[slots]
        return partial_loss(add_chains(chain, task.rules), scores + self.costs(task, allowed), slots, allowed)

    def exact_loss(self, task: TaggingTask, tagged: Tagged, crf: Crf) -> Array:
        return tagged.conditional_loss(lattice(crf, tagged.tokens).obeying(task.rules))

    def converge(self, task: TaggingTask, anchor: Crf) -> Crf:
        """L-BFGS, on weights divided by a guess at the root of their curvature."""
        tagged = task.tagged
        uses = tagged.tokens.per_token(tagged.weights)
        overall = (0.01 * uses.sum() + self.l2) ** -0.5
        sparse = (0.05 * tagged.tokens.feature_counts(uses)[:, None] + self.l2) ** -0.5
        scales = Crf(Chain(overall, overall, overall), sparse, overall)

        def loss(moves: Crf, key: Array) -> Array:
            change = optax.tree.mul(moves, scales)
            misfit = self.exact_loss(task, tagged, optax.tree.add(anchor, change))
            return misfit + self.l2 * optax.tree.norm(change, squared=True)

        moves = minimize(loss, optax.tree.zeros_like(anchor), task.key, self.iterations, "lbfgs", 1.0, self.tolerance)
        return optax.tree.add(anchor, optax.tree.mul(moves, scales))
