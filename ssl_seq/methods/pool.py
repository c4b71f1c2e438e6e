"""Turns a model's posteriors on the pool into weights for EM (Soullard et al. 2013, Section 4.4)."""

from typing import NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import optax
from jax.tree_util import Partial
from jaxtyping import Array, Bool, Float, Int

from ssl_seq.core import Sequences
from ssl_seq.methods.options import PoolOptions
from ssl_seq.models import Hcrf, Hmm
from ssl_seq.runtime.programs import jit
from ssl_seq.training import Task
from ssl_seq.training.em import Assignment, Prior, Statistics, expectations, iterate_em

State = TypeVar("State")


def sequence_weights(task: Task, unlabeled_weight: Array | float | None) -> Float[Array, " N"]:
    """(1 - g) / |L| and g / |U| of Eq. 1, scaled so that the larger is one and priors see real counts.

    None counts every sequence once, which is g = |U| / (|L| + |U|).
    """
    if unlabeled_weight is None:
        return task.weights
    labeled, unlabeled = task.weights[task.rows].sum(), task.unlabeled_weights.sum()
    each_labeled = jnp.where(unlabeled > 0, (1 - unlabeled_weight) * unlabeled, 1)
    each_unlabeled = jnp.where(unlabeled > 0, unlabeled_weight * labeled, 0)
    each = jnp.where(task.is_labeled, each_labeled, each_unlabeled)
    return task.weights * each / jnp.maximum(each_labeled, each_unlabeled)


def pool_matters(task: Task, unlabeled_weight: Array | float | None) -> Bool[Array, ""]:
    """Whether any unlabeled sequence has a say."""
    return jnp.where(task.is_labeled, 0, sequence_weights(task, unlabeled_weight)).sum() > 0


def unless_supervised(task: Task, unlabeled_weight: Array | float | None, new: State, old: State) -> State:
    """`new`, or `old` where no unlabeled sequence has a say."""
    return new if task.blocks else optax.tree.where(pool_matters(task, unlabeled_weight), new, old)


def assign(
    logits: Float[Array, "N C"], weights: Float[Array, " N"], strategy: str, threshold: Array | float
) -> Assignment:
    """Shares each sequence's weight among the classes, given `logits` in which labels are masks.

    all_classes: to every class, by its posterior (Eq. 12).
    max_prob: to the likeliest class, by its posterior (Eq. 11).
    weight_one: to the likeliest class, in full.
    select_prob: likewise, but only if the posterior reaches `threshold`.
    """
    posteriors = jax.nn.softmax(logits)
    if strategy == "all_classes":
        return Assignment(weights[:, None] * posteriors)
    best = posteriors.max(1)
    shares = {"max_prob": best, "weight_one": jnp.ones_like(best), "select_prob": best >= threshold}
    return Assignment(weights * shares[strategy], logits.argmax(1))


def label_pool(options: PoolOptions, task: Task, logits: Float[Array, "N C"]) -> Assignment:
    """EM's weights on the pool, from any model's `logits` there. Labels overrule the model."""
    weights = sequence_weights(task, options.unlabeled_weight)
    return assign(task.constrain(logits), weights, options.strategy, options.threshold)


class Refit(NamedTuple):
    hmm: Hmm
    classes: Int[Array, " N"]  # The teacher's choices in the task's own pool.
    evidence: Float[Array, ""]  # sum_n w_n log sum_c exp(logit_nc), over the allowed classes.


def refit_hmm(options: PoolOptions, task: Task, teacher: Partial, hmm: Hmm, prior: Prior, steps: int) -> Refit:
    """`teacher(batch)` gives logits that label the pool, and then the HMM takes `steps` of EM.

    Streaming is only a way to sum statistics: those of the task's blocks are added to its pool's.
    """
    in_memory = task._replace(blocks=None)
    own, classes, evidence = _teach(options, in_memory, teacher)
    streamed: list[Assignment] = []

    def expect(weights: Hcrf) -> tuple[Array, Statistics]:
        nonlocal evidence
        total = expectations(weights, task.pool, own, prior.floor)
        for index, block in enumerate(task.blocks() if task.blocks else ()):
            # Labeled on the first pass, which saves reading the blocks once more.
            if index == len(streamed):
                assignment, _, more = _teach_block(options, in_memory, block, teacher)
                streamed.append(assignment)
                evidence += more
            # Waiting keeps the reader from running ahead and filling the memory.
            total = jax.block_until_ready(_add(total, expectations(weights, block, streamed[index], prior.floor)))
        return total

    hmm, _ = iterate_em(hmm, expect, prior, steps, on_host=task.blocks is not None)
    return Refit(hmm, classes, evidence)


@jit
def _teach(options: PoolOptions, task: Task, teacher: Partial) -> tuple[Assignment, Array, Array]:
    logits = task.constrain(teacher(task.pool))
    evidence = sequence_weights(task, options.unlabeled_weight) @ jax.nn.logsumexp(logits, 1)
    return label_pool(options, task, logits), logits.argmax(1), evidence


@jit
def _teach_block(options: PoolOptions, task: Task, block: Sequences, teacher: Partial) -> tuple:
    allowed, weights = jnp.ones((block.count, task.class_count), bool), (block.lengths > 0).astype(task.weights.dtype)
    return _teach(options, Task(block, task.rows[:0], task.labels[:0], allowed, weights, task.key), teacher)


_add = jit(optax.tree.add)
