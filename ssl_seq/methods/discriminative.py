"""Training by gradient descent: HCRFs, and the losses that methods build from."""

from collections.abc import Callable
from typing import TypeVar

import jax
import optax
from jax.tree_util import Partial
from jaxtyping import Array, Float

from ssl_seq.core import Sequences
from ssl_seq.methods.options import DescentOptions, HcrfOptions
from ssl_seq.methods.pool import sequence_weights
from ssl_seq.models import Hcrf, Hmm, class_scores, frame_logits, to_hcrf
from ssl_seq.runtime.programs import jit
from ssl_seq.training import Labeled, Task
from ssl_seq.training.em import Prior, blur, log_prior
from ssl_seq.training.losses import anchored, conditional_loss
from ssl_seq.training.minimize import minimize_with_losses

Params = TypeVar("Params")
_LEARNING_RATES = {"adam": 0.02, "sgd": 1.0, "lbfgs": 1.0}


def logits_of(options: DescentOptions, weights: Hcrf, batch: Sequences) -> Float[Array, "N C"]:
    return options.sharpness * frame_logits(weights, batch)


def minibatch_size(options: DescentOptions, count: int) -> int:
    return count if options.solver == "lbfgs" else min(count, options.batch_size)


def labeled_loss(options: DescentOptions, weights: Hcrf, labeled: Labeled, key: Array) -> Float[Array, ""]:
    """-sum_n w_n log p(y_n | x_n), as a minibatch estimates it."""
    minibatch = labeled.minibatch(key, minibatch_size(options, labeled.sequences.count))
    return conditional_loss(weights, minibatch, options.sharpness, options.margin)


def descend(
    options: DescentOptions, loss: Callable[[Params, Array], Array], start: Params, key: Array, count: int
) -> tuple[Params, Float[Array, " steps"]]:
    """Minimises `loss` for `epochs` passes over `count` sequences.

    The objective at each step is minus it.
    """
    rate = _LEARNING_RATES[options.solver] if options.learning_rate is None else options.learning_rate
    steps = options.epochs * -(-count // minibatch_size(options, count))
    found, losses = minimize_with_losses(lambda x, key: loss(x, key) / count, start, key, steps, options.solver, rate)
    return found, -count * losses


@jit
def fit_hcrf(
    options: HcrfOptions, hmm: Hmm, labeled: Labeled, key: Array, penalty: Partial | None = None
) -> tuple[Hcrf, Float[Array, " steps"]]:
    """The HCRF w that starts from the mapped `hmm` and stays near it, and the objective at each step:

        sum_n w_n log p(y_n | x_n) - anchor_strength |w - to_hcrf(hmm)|^2 / 2 - penalty(w, key)

    Without the penalty, that is Eq. 9 of Soullard et al. 2013.
    """

    def loss(weights: Hcrf, key: Array) -> Array:
        return labeled_loss(options, weights, labeled, key) + (penalty(weights, key) if penalty else 0)

    anchor = to_hcrf(hmm)
    total = anchored(loss, anchor, options.anchor_strength)
    offset, objective = descend(options, total, optax.tree.zeros_like(anchor), key, labeled.sequences.count)
    return optax.tree.add(anchor, offset), objective


def unlabeled_minibatch(
    options: DescentOptions, task: Task, unlabeled_weight: float | None, weights: Hcrf, key: Array
) -> tuple[Float[Array, "B C"], Float[Array, " B"]]:
    """The logits of some of the pool, and their weights in a penalty on the unlabeled sequences.

    Those weigh as much in all as the labels do, so that one default suits pools of any size.
    """
    share = task.labeled.weights.sum() / (task.unlabeled_weights.sum() + 1e-9)
    counts = share * sequence_weights(task, unlabeled_weight) * ~task.is_labeled
    rows, batch, scale = task.minibatch(key, minibatch_size(options, task.pool.count))
    return task.constrain(logits_of(options, weights, batch), rows), scale * counts[rows]


def blend_losses(
    options: DescentOptions, task: Task, unlabeled_weight: float | None, prior: Prior
) -> tuple[Callable[[Hmm, Array], Array], Callable[[Hmm, Array], Array]]:
    """Two losses of an HMM and a key, on one scale: minus mixture EM's objective, and -log p(y | x)."""
    weights, labeled = sequence_weights(task, unlabeled_weight), task.labeled
    mean_length = labeled.sequences.lengths.mean()

    def generative(hmm: Hmm, key: Array) -> Array:
        rows, batch, scale = task.minibatch(key, minibatch_size(options, task.pool.count))
        scores = task.constrain(class_scores(blur(to_hcrf(hmm), prior.floor), batch), rows)
        likelihood = scale * (weights[rows] * jax.nn.logsumexp(scores, 1)).sum()
        return -options.sharpness * (likelihood + log_prior(hmm, prior)) / mean_length

    def discriminative(hmm: Hmm, key: Array) -> Array:
        by_length = weights[task.rows] * labeled.sequences.lengths / mean_length
        return labeled_loss(options, to_hcrf(hmm), labeled._replace(weights=by_length), key)

    return generative, discriminative
