"""HMMs with M chains and one covariance per class, for sequences of one length.

A class's chains lie in parallel in one banded chain, with no moves between them. Sharing the
covariance makes the quadratic part of the score cost one product per class instead of one per
state.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from ssl_seq.auto.recipe import RECIPE
from ssl_seq.core import MASK, Chain, from_padded, sum_by
from ssl_seq.core.gaussians import as_moments, identity_features
from ssl_seq.core.k_means import k_means
from ssl_seq.core.paths import marginals
from ssl_seq.core.topology import normalize
from ssl_seq.features.sampling import stretch_index
from ssl_seq.models import Hmm, to_hcrf
from ssl_seq.training.em import Prior, Statistics, m_step, shrunk_means, tied_scatter
from ssl_seq.training.folds import class_sizes, rank_within


def cluster(
    vectors: Float[Array, "N S"], labels: Int[Array, " N"], weights: Array, classes: int, chains: int, key: Array
) -> Int[Array, " N"]:
    """Each sequence's chain, numbered through all classes, by k-means within its class from random members."""
    rank = rank_within(jnp.where(weights > 0, labels, -1), jax.random.uniform(key, labels.shape))
    wanted = jnp.clip(class_sizes(labels, weights, classes) // RECIPE.sequences_per_chain, 1, chains)
    is_seed = (rank < wanted[labels]) & (weights > 0)
    seeded = jnp.where(is_seed, labels * chains + rank, -1)
    slots = jnp.arange(classes * chains)
    allowed = (labels[:, None] == slots // chains) & (seeded[:, None] == slots).any(0)
    return k_means(vectors, weights, sum_by(seeded, vectors, len(slots)), RECIPE.chain_steps, allowed)[1]


def parallel_chains(chain: Chain, log_shares: Float[Array, "C M"]) -> Chain:
    """For each class, copies of the one `chain` that are entered with `log_shares`."""
    classes, copies = log_shares.shape
    size = copies * chain.start.size
    is_same = jnp.eye(copies, dtype=bool)[:, None, :, None]
    moves = jnp.where(is_same, chain.transitions[0][:, None], MASK).reshape(1, size, size)
    start = jnp.maximum(log_shares[..., None] + chain.start, MASK).reshape(classes, -1)
    return Chain(start, jnp.tile(moves, (classes, 1, 1)), jnp.tile(chain.end, (classes, copies)), chain.reach)


def fit_mixture(
    frames: Float[Array, "N T D"],
    labels: Int[Array, " N"],
    weights: Float[Array, " N"],
    classes: int,
    chains: int,
    chain: Chain,
    steps: int,
    key: Array,
) -> Hmm:
    """A flat start and `steps` of EM, with every sequence kept to the chain that k-means gives it.

    The `frames` are about white within states. Starts, moves and ends stay those of the one
    `chain`.
    """
    count, length, channels = frames.shape
    states, slots = chain.start.size, classes * chains
    own = cluster(frames.reshape(count, -1), labels, weights, classes, chains, key)
    sizes = sum_by(own, weights, slots).reshape(classes, chains)
    is_used = (sizes > 0) | (jnp.arange(chains) == 0)
    mixture = parallel_chains(chain, normalize(jnp.where(is_used, jnp.log(sizes + 1e-9), MASK)))
    weighted = weights[:, None, None] * frames
    squares = as_moments(sum_by(labels, weighted.mT @ frames, classes))[:, None]

    def maximize(occupancy: Float[Array, "N T K"]) -> Hmm:
        counts = sum_by(own, weights[:, None] * occupancy.sum(1), slots).reshape(classes, -1)
        sums = sum_by(own, occupancy.mT @ weighted, slots).reshape(classes, -1, channels)
        floor = RECIPE.variance_floor * counts.sum(1)[:, None, None] * identity_features(squares.shape[-1], channels)
        no_moves = jax.tree.map(jnp.zeros_like, mixture)
        statistics = Statistics(jnp.zeros_like(sizes[:, 0]), no_moves, counts, sums, squares + floor)
        return m_step(statistics, _prior(statistics, mixture, chains), "full")._replace(chain=mixture)

    def expect(hmm: Hmm) -> Float[Array, "N T K"]:
        # The quadratic part is the same in all of a class's states, so it cannot change an
        # alignment.
        hcrf = to_hcrf(hmm)
        linear, constant = hcrf.linear.reshape(slots, states, -1), hcrf.constant.reshape(slots, 1, -1)
        scores = frames @ linear[own].mT + constant[own]
        return marginals(chain, from_padded(scores)).reshape(count, length, states)

    even = np.eye(states)[stretch_index(length, states)]
    even = jnp.broadcast_to(jnp.asarray(even, frames.dtype), (count, length, states))
    unset = jax.tree.map(jnp.zeros_like, jax.eval_shape(maximize, even))
    # The flat start goes through the loop too, so that the M-step is compiled once.
    return lax.fori_loop(0, steps + 1, lambda n, hmm: maximize(lax.cond(n == 0, lambda _: even, expect, hmm)), unset)


def _prior(statistics: Statistics, mixture: Chain, chains: int) -> Prior:
    """A chain's means shrink toward its class's at the same state, and a class's covariance toward the pooled one."""
    classes, _, channels = statistics.linear.shape
    counts = statistics.constant.reshape(classes, chains, -1, 1).sum(1)
    sums = statistics.linear.reshape(classes, chains, -1, channels).sum(1)
    overall = sums.sum(1, keepdims=True) / (counts.sum(1, keepdims=True) + 1e-9)
    shared = (sums + RECIPE.class_mean_frames * overall) / (counts + RECIPE.class_mean_frames)
    toward = jnp.tile(shared, (1, chains, 1))
    scatter = tied_scatter(statistics, shrunk_means(statistics, toward, RECIPE.mean_frames))
    pooled = scatter.sum(0) / (counts.sum() + 1e-9)
    frames = RECIPE.covariance_frames * channels
    return Prior(mixture, 1.0, toward, RECIPE.mean_frames, pooled, frames, RECIPE.variance_floor)
