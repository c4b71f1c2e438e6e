"""What `auto` learns about a pool without any labels."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from ssl_seq.auto.geometry import measure
from ssl_seq.auto.graph import Graph
from ssl_seq.auto.recipe import RECIPE
from ssl_seq.auto.summary import SummaryWeights, as_block, closeness, summaries_of
from ssl_seq.core import Sequences, matmul
from ssl_seq.core.k_means import k_means
from ssl_seq.core.linalg import inverse_cholesky
from ssl_seq.features.vectors import described, vectors_of
from ssl_seq.runtime.programs import jit
from ssl_seq.runtime.threads import map_in_threads
from ssl_seq.training.ridge import Linear, Ridge, factor_ridge

_LEAST_SPREAD = 1e-3
_LEAST_RANK = 128


class Summarizer(NamedTuple):
    center: Float[Array, " S"]
    scale: Float[Array, " S"]
    prototypes: Float[Array, "P S"]
    # Makes a ridge on the closenesses a kernel ridge (Nyström's method).
    whiten: Float[Array, "P P"]


class Survey(NamedTuple):
    first_view: Float[Array, " D"]  # 1 for its channels.
    summarizer: Summarizer
    ridges: tuple[Ridge, ...]  # On the frames' summaries, and then on each of the pool's vectors.
    graph: Graph | None

    def summary_weights(self, linear: Linear) -> SummaryWeights:
        """The model that scores any sequence as `linear` scores the first ridge's features."""
        center, scale, prototypes, whiten = self.summarizer
        own, rest = jnp.split(linear.weights, [len(center)])
        weights = jnp.concatenate([RECIPE.linear_scale * own, matmul(whiten, rest)])
        return SummaryWeights(center, scale, prototypes, weights, linear.bias)


def survey(pool: Sequences, widths: tuple[int, ...], has_unlabeled: bool) -> Survey:
    """Of equally long sequences whose first channels are views of the given `widths`.

    Its programs run side by side, and ridges on vectors of one width share theirs.
    """
    if not widths:
        raise ValueError("auto needs a view that gives frames, such as shape, beside those that give vectors.")
    frames, dtype = described(pool, ()), pool.frames.dtype
    most = max(RECIPE.embedded_numbers // pool.count, _LEAST_RANK)
    rank = min(RECIPE.rank * (1 if has_unlabeled else 2), most)
    penalty = np.array(RECIPE.pool_penalty if has_unlabeled else RECIPE.supervised_penalty, dtype)
    is_row = np.asarray(pool.lengths) > 0

    def of_summaries() -> tuple[Summarizer, tuple[Ridge, ...]]:
        summarizer, summaries = _summarize(frames)
        return summarizer, (_factor_ridge(summaries, is_row, penalty, rank),)

    def of_vectors() -> tuple[Ridge, ...]:
        return tuple(jax.block_until_ready(_factor_ridge(x, is_row, penalty, rank)) for x in vectors_of(pool))

    def of_frames() -> Graph | None:
        return _measure(frames, widths) if has_unlabeled else None

    jobs: list[Callable[[], Any]] = [of_frames, of_vectors, of_summaries]
    graph, ridges, (summarizer, first) = map_in_threads(operator.call, jobs)
    first_view = (np.arange(pool.frames.shape[1]) < widths[0]).astype(dtype)
    return Survey(jax.device_put(first_view), summarizer, first + ridges, graph)


@jit
@jax.default_matmul_precision("highest")
def _summarize(pool: Sequences) -> tuple[Summarizer, Float[Array, "N S+P"]]:
    """With each sequence's summary and its whitened closenesses to the prototypes."""
    summaries = summaries_of(as_block(pool))
    center = summaries.mean(0)
    scale = 1 / ((summaries.std(0) + _LEAST_SPREAD) * summaries.shape[1] ** 0.5)
    summaries = (summaries - center) * scale
    prototypes = _prototypes(summaries)
    identity = jnp.eye(len(prototypes), dtype=summaries.dtype)
    whiten = inverse_cholesky(closeness(prototypes, prototypes) + _LEAST_SPREAD * identity).T
    features = jnp.concatenate([RECIPE.linear_scale * summaries, closeness(summaries, prototypes) @ whiten], 1)
    return Summarizer(center, scale, prototypes, whiten), features


def _prototypes(summaries: Float[Array, "N S"]) -> Float[Array, "P S"]:
    """The means of clusters, of which there is one for every two sequences."""
    sample = summaries[np.random.default_rng(0).permutation(len(summaries))[: RECIPE.clustered]]
    count = min(RECIPE.prototypes, (len(sample) + 1) // 2)
    return k_means(sample, jnp.ones_like(sample[:, 0]), sample[:count], RECIPE.prototype_steps)[0]


_factor_ridge = jit(factor_ridge, static="rank")
_measure = jit(lambda pool, widths: measure(as_block(pool), widths), static="widths")
