"""What `auto` learns about a pool without any labels."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

from ssl_seq.auto.geometry import Geometry, measure
from ssl_seq.auto.recipe import RECIPE
from ssl_seq.auto.summary import SummaryWeights, as_block, closeness, summaries_of
from ssl_seq.core import Sequences, eigh, matmul
from ssl_seq.core.k_means import k_means
from ssl_seq.runtime.programs import jit
from ssl_seq.training.ridge import Ridge

_LEAST_SPREAD = 1e-3


class Survey(NamedTuple):
    first_view: Float[Array, " D"]  # 1 for its channels.
    center: Float[Array, " S"]
    scale: Float[Array, " S"]
    prototypes: Float[Array, "P S"]
    # Makes a ridge on the closenesses a kernel ridge (Nyström's method).
    whiten: Float[Array, "P P"]
    vectors: Float[Array, "N S+P"]  # Each sequence's summary and whitened closenesses.
    geometry: Geometry | None

    def summary_weights(self, ridge: Ridge) -> SummaryWeights:
        """The model that scores any sequence as `ridge` scores the pool's `vectors`."""
        linear, rest = jnp.split(ridge.coefficients, [len(self.center)])
        weights = jnp.concatenate([RECIPE.linear_scale * linear, matmul(self.whiten, rest)])
        return SummaryWeights(self.center, self.scale, self.prototypes, weights, ridge.intercept)


@jax.default_matmul_precision("highest")
def _survey(pool: Sequences, widths: tuple[int, ...], with_geometry: bool) -> Survey:
    """Of equally long sequences whose first channels are views of the given `widths`."""
    frames = as_block(pool)
    summaries = summaries_of(frames)
    center = summaries.mean(0)
    scale = 1 / ((summaries.std(0) + _LEAST_SPREAD) * summaries.shape[1] ** 0.5)
    summaries = (summaries - center) * scale
    prototypes = _prototypes(summaries)
    spreads, axes = eigh(closeness(prototypes, prototypes))
    whiten = axes * lax.rsqrt(jnp.maximum(spreads, _LEAST_SPREAD))
    vectors = jnp.concatenate([RECIPE.linear_scale * summaries, closeness(summaries, prototypes) @ whiten], 1)
    first_view = (jnp.arange(frames.shape[2]) < widths[0]).astype(frames.dtype)
    geometry = measure(frames, widths, summaries) if with_geometry else None
    return Survey(first_view, center, scale, prototypes, whiten, vectors, geometry)


def _prototypes(summaries: Float[Array, "N S"]) -> Float[Array, "P S"]:
    """The means of clusters, of which there is one for every two sequences."""
    sample = summaries[np.random.default_rng(0).permutation(len(summaries))[: RECIPE.clustered]]
    count = min(RECIPE.prototypes, (len(sample) + 1) // 2)
    return k_means(sample, jnp.ones_like(sample[:, 0]), sample[:count], RECIPE.prototype_steps)[0]


survey = jit(_survey, static=("widths", "with_geometry"))
