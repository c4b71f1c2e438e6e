"""What `auto` learns about a pool without any labels."""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ssl_seq.core.linalg import eigh, squared_distances, sum_by
from ssl_seq.core.sequences import Sequences
from ssl_seq.models.summary import SummaryWeights, as_block, closeness, summarize
from ssl_seq.training.geometry import Geometry, measure
from ssl_seq.training.ridge import Ridge

_MOST_PROTOTYPES = 512
_CLUSTERED = 4096  # The most summaries that the prototypes are found from.
_LINEAR_SCALE = 0.3  # Of the summaries beside the closenesses: it sets how hard a ridge shrinks each part.


class Survey(NamedTuple):
    first_stream: Array  # [D] marks the channels of the first stream
    center: Array
    scale: Array
    prototypes: Array
    whiten: Array  # [P, P] makes a ridge on the closenesses a kernel ridge (Nystrom's method)
    vectors: Array  # [N, S + P] each sequence's summary and whitened closenesses
    geometry: Geometry | None

    def summary_weights(self, ridge: Ridge) -> SummaryWeights:
        """The model that scores any sequence as `ridge` scores the pool's `vectors`."""
        linear, rest = jnp.split(ridge.coefficients, [len(self.center)])
        weights = jnp.concatenate([_LINEAR_SCALE * linear, jnp.matmul(self.whiten, rest, precision="highest")])
        return SummaryWeights(self.center, self.scale, self.prototypes, weights, ridge.intercept)


def _prototypes(summaries: Array) -> Array:
    """Three steps of k-means, with a cluster for every two sequences."""
    sample = summaries[np.random.default_rng(0).permutation(len(summaries))[:_CLUSTERED]]
    count = min(_MOST_PROTOTYPES, (len(sample) + 1) // 2)

    def step(_: Array, centers: Array) -> Array:
        nearest = squared_distances(sample, centers).argmin(1)
        return sum_by(nearest, sample, count) / jnp.maximum(jnp.bincount(nearest, length=count), 1)[:, None]

    return lax.fori_loop(0, 3, step, sample[:count])


@functools.partial(jax.jit, static_argnums=(1, 2))
def survey(pool: Sequences, widths: tuple[int, ...], with_geometry: bool) -> Survey:
    """Of equally long sequences whose first channels are streams of the given `widths`."""
    frames = as_block(pool)
    summaries = summarize(frames)
    center, scale = summaries.mean(0), 1 / ((summaries.std(0) + 1e-3) * summaries.shape[1] ** 0.5)
    summaries = (summaries - center) * scale
    with jax.default_matmul_precision("highest"):
        prototypes = _prototypes(summaries)
        spreads, axes = eigh(closeness(prototypes, prototypes))
        whiten = axes * lax.rsqrt(jnp.maximum(spreads, 1e-3))
        vectors = jnp.concatenate([_LINEAR_SCALE * summaries, closeness(summaries, prototypes) @ whiten], 1)
    first_stream = (jnp.arange(frames.shape[2]) < widths[0]).astype(frames.dtype)
    geometry = measure(frames, widths, summaries) if with_geometry else None
    return Survey(first_stream, center, scale, prototypes, whiten, vectors, geometry)
