"""Step 3: a ridge on each kind of vector is one voice. They score the pool, and no sequence votes for itself."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from ssl_seq.auto.recipe import RECIPE
from ssl_seq.core import factorize, matmul
from ssl_seq.training import Task
from ssl_seq.training.calibration import lead
from ssl_seq.training.folds import rank_within
from ssl_seq.training.ridge import Linear, Ridge

Scores = Float[Array, "N C"]


class Anchors(NamedTuple):
    """The A labels that scores are corrected toward: all, or as many of each class."""

    rows: Int[Array, " A"]
    targets: Float[Array, "A C"]
    is_used: Bool[Array, " A"]
    embeddings: tuple[Float[Array, "A R"], ...]
    kernels: Float[Array, "V A A"]

    def inverse(self, says: Float[Array, " V"]) -> Float[Array, "A A"]:
        """(K + 1 + noise I)^-1, for a Gaussian process whose kernel K is the voices', weighed by their `says`."""
        is_pair = self.is_used[:, None] & self.is_used
        kernel = is_pair * (jnp.tensordot(says, self.kernels, 1, precision="highest") + 1)
        return is_pair * factorize(kernel + RECIPE.label_noise * jnp.eye(len(kernel), dtype=kernel.dtype)).inverse

    def coefficients(self, says: Float[Array, " V"], duals: Float[Array, "A C"]) -> list[Float[Array, "R C"]]:
        """The process's mean K duals, as coefficients on each voice's embedding."""
        return [say * matmul(duals.T, embedding).T for say, embedding in zip(says, self.embeddings, strict=True)]


class Chorus(NamedTuple):
    """The voices, fitted to soft labels. Scores are gaps to the labels' mean."""

    coefficients: list[Float[Array, "R C"]]  # Times the voice's say, and with its share of the correction.
    mean: Float[Array, " C"]
    says: Float[Array, " V"]  # They sum to one.
    left_out: Scores  # From the other sequences alone.
    corrected: Scores  # The same, corrected toward the labels.
    misfit: Float[Array, ""]  # The share of the soft labels' variance that `left_out` misses.

    def linears(self, ridges: tuple[Ridge, ...]) -> list[Linear]:
        return [ridge.linear(x) for ridge, x in zip(ridges, self.coefficients, strict=True)]


def anchors_of(task: Task) -> Anchors:
    _, labels, weights = task.labeled
    count = min(len(labels), max(RECIPE.anchors, task.class_count))
    turn = jnp.where(weights > 0, rank_within(labels, weights), len(labels))
    chosen = jnp.argsort(turn)[:count] if count < len(labels) else jnp.arange(count)
    embeddings = tuple(ridge.embedding[task.rows[chosen]] for ridge in task.shared.ridges)
    targets = jax.nn.one_hot(labels[chosen], task.class_count, dtype=weights.dtype)
    kernels = jnp.stack([matmul(x, x.T) for x in embeddings])
    return Anchors(task.rows[chosen], targets, weights[chosen] > 0, embeddings, kernels)


def supervised_scores(task: Task, anchors: Anchors) -> tuple[Scores, Float[Array, "A C"]]:
    """From the labels alone, with equal says: the pool's scores, and each anchor's from the others."""
    ridges = task.shared.ridges
    says = jnp.full(len(ridges), 1 / len(ridges), task.weights.dtype)
    inverse, targets = anchors.inverse(says), anchors.targets - 1 / task.class_count
    duals = matmul(inverse, targets)
    left_out = targets - duals / (jnp.diagonal(inverse)[:, None] + 1e-12)
    return _pool_scores(ridges, anchors.coefficients(says, duals)) + duals.sum(0), left_out


def fit_chorus(task: Task, posteriors: Scores, anchors: Anchors | None) -> Chorus:
    """Ridges on the soft labels, weighed by how well they predict each from the others.

    The pseudo-labels would drown the few labels. So with `anchors`, a Gaussian process on those
    takes up most of what the ridges miss there.
    """
    ridges = task.shared.ridges
    weights = (task.weights * jnp.count_nonzero(task.weights) / task.weights.sum())[:, None]
    mean = (weights * posteriors).sum(0) / weights.sum()
    gaps = posteriors - mean
    fitted = [ridge.coefficients(weights * gaps) for ridge in ridges]
    each = jnp.stack([ridge.left_out(x, weights * gaps) for ridge, x in zip(ridges, fitted, strict=True)])
    says = weigh_voices((jnp.sqrt(weights) * (each - gaps)).reshape(len(ridges), -1))
    left_out = jnp.tensordot(says, each, 1, precision="highest")
    misfit = (weights * jnp.square(left_out - gaps)).sum() / ((weights * jnp.square(gaps)).sum() + 1e-12)
    coefficients = [say * x for say, x in zip(says, fitted, strict=True)]
    if anchors is None:
        return Chorus(coefficients, mean, says, left_out, left_out, misfit)
    missed = anchors.targets - mean - left_out[anchors.rows]
    corrections = anchors.coefficients(says, RECIPE.correction * matmul(anchors.inverse(says), missed))
    coefficients = jax.tree.map(jnp.add, coefficients, corrections)
    return Chorus(coefficients, mean, says, left_out, left_out + _pool_scores(ridges, corrections), misfit)


def weigh_voices(errors: Float[Array, "V M"]) -> Float[Array, " V"]:
    """The says a >= 0, with a sum of one, that minimise a' (G + doubt diag G) a for G = errors errors'.

    That is stacked regression (Breiman 1996). The doubt keeps one voice from taking all. Each
    step is multiplicative, so the says stay positive.
    """
    products = jnp.maximum(matmul(errors, errors.T), 0) + 1e-12
    products += RECIPE.voice_doubt * jnp.diag(jnp.diagonal(products))

    def step(_: Array, says: Array) -> Array:
        says = says / matmul(products, says)
        return says / says.sum()

    return lax.fori_loop(0, RECIPE.weighing_steps, step, jnp.ones_like(products[0]))


def unit_of(scores: Scores, counts: Bool[Array, " N"]) -> Float[Array, ""]:
    """The factor that gives the best class the usual lead, on average over the rows that count."""
    return RECIPE.usual_lead * counts.sum() / (jnp.where(counts, lead(scores), 0).sum() + 1e-9)


def scaled(scores: Scores, counts: Bool[Array, " N"]) -> Scores:
    return unit_of(scores, counts) * scores


def _pool_scores(ridges: tuple[Ridge, ...], coefficients: list[Array]) -> Scores:
    first, *others = (matmul(ridge.embedding, x) for ridge, x in zip(ridges, coefficients, strict=True))
    return sum(others, first)
