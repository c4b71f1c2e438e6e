"""HMMs with several chains per class and one covariance per class, for sequences of one length.

A class's chains lie side by side in one banded chain with no moves between them. Sharing the covariance makes the
quadratic part of the score cost one product per class instead of one per state.
"""

import jax
import jax.numpy as jnp
from jax import Array, lax

from ssl_seq.core.chain import Chain
from ssl_seq.core.linalg import factorize, sum_by
from ssl_seq.core.paths import marginals
from ssl_seq.core.semirings import MASK
from ssl_seq.core.sequences import from_padded
from ssl_seq.core.topology import normalize
from ssl_seq.models.hmm import Hmm
from ssl_seq.training.discriminant import even_states
from ssl_seq.training.pseudo_labels import rank_within

SEQUENCES_PER_CHAIN = 2
_MEAN_FRAMES = 3.0  # What the class's own mean at a state is worth to each chain.
_COVARIANCE_FRAMES = 5.0  # Per channel: what the pooled covariance is worth to each class.
_FLOOR = 0.07


def cluster(vectors: Array, labels: Array, weights: Array, classes: int, chains: int, key: Array) -> Array:
    """[N] each sequence's chain, numbered through all classes, by k-means within its class."""
    rank = rank_within(jnp.where(weights > 0, labels, -1), jax.random.uniform(key, labels.shape))
    sizes = jnp.bincount(labels, (weights > 0).astype(int), length=classes)
    wanted = jnp.clip(sizes // SEQUENCES_PER_CHAIN, 1, chains)
    is_own = labels[:, None] == jnp.arange(classes * chains) // chains

    def reassign(_: Array, carry: tuple[Array, Array]) -> tuple[Array, Array]:
        chain, counted = carry
        totals = sum_by(chain, counted, classes * chains)
        centers = sum_by(chain, counted[:, None] * vectors, classes * chains) / (totals[:, None] + 1e-12)
        distances = jnp.square(centers).sum(1) - 2 * vectors @ centers.T
        return jnp.where(is_own & (totals > 0), distances, jnp.inf).argmin(1), weights

    seeds = labels * chains + jnp.minimum(rank, chains - 1), weights * (rank < wanted[labels])
    return lax.fori_loop(0, 6, reassign, seeds)[0]


def side_by_side(chain: Chain, log_shares: Array) -> Chain:
    """For each class, copies of the one `chain` that are entered with `log_shares` [C, M]."""
    classes, copies = log_shares.shape
    is_same = jnp.eye(copies, dtype=bool)[:, None, :, None]
    moves = jnp.where(is_same, chain.transitions[0][:, None], MASK).reshape(1, *[copies * chain.start.size] * 2)
    start = jnp.maximum(log_shares[..., None] + chain.start, MASK).reshape(classes, -1)
    return Chain(start, jnp.tile(moves, (classes, 1, 1)), jnp.tile(chain.end, (classes, copies)), chain.reach)


def fit_mixture(
    frames: Array, labels: Array, weights: Array, classes: int, chains: int, chain: Chain, steps: int, key: Array
) -> Hmm:
    """EM for the means and covariances, with every sequence kept to the chain that k-means gives it.

    Args:
      frames: [N, T, D], about white within states.
      chain: the one chain whose starts, moves and ends all chains have.
    """
    count, length, channels = frames.shape
    states, eye = chain.start.size, jnp.eye(channels, dtype=frames.dtype)
    own = cluster(frames.reshape(count, -1), labels, weights, classes, chains, key)
    weighted = weights[:, None, None] * frames
    squares = sum_by(labels, weighted.mT @ frames, classes)

    def m_step(occupancy: Array) -> tuple[Array, Array]:
        counts = sum_by(own, weights[:, None] * occupancy.sum(1), classes * chains).reshape(classes, chains, states, 1)
        sums = sum_by(own, occupancy.mT @ weighted, classes * chains).reshape(classes, chains, states, channels)
        overall = sums.sum((1, 2), keepdims=True) / (counts.sum((1, 2), keepdims=True) + 1e-9)
        shared = (sums.sum(1, keepdims=True) + 0.01 * overall) / (counts.sum(1, keepdims=True) + 0.01)
        means = (sums + _MEAN_FRAMES * shared) / (counts + _MEAN_FRAMES)
        means, sums, counts = (x.reshape(classes, chains * states, -1) for x in (means, sums, counts))
        cross = means.mT @ (sums - counts * means / 2)
        scatter, prior_frames = squares - cross - cross.mT, _COVARIANCE_FRAMES * channels
        pooled = scatter.sum(0) / (counts.sum() + 1e-9)
        return means, (scatter + prior_frames * pooled) / (counts.sum(1, keepdims=True) + prior_frames) + _FLOOR * eye

    def e_step(means: Array, covariances: Array) -> Array:
        # The quadratic part is the same in all of a class's states, so it cannot change an alignment.
        linear = (means @ factorize(covariances)[0]).reshape(classes * chains, states, channels)
        constant = -0.5 * (linear * means.reshape(linear.shape)).sum(-1)
        scores = frames @ linear[own].mT + constant[own][:, None]
        return marginals(chain, from_padded(scores)).reshape(count, length, states)

    def step(index: Array, parameters: tuple[Array, Array]) -> tuple[Array, Array]:
        even = jnp.broadcast_to(jnp.asarray(even_states(length, states), frames.dtype), (count, length, states))
        return m_step(lax.cond(index == 0, lambda: even, lambda: e_step(*parameters)))

    start = jnp.zeros((classes, chains * states, channels), frames.dtype), jnp.tile(eye, (classes, 1, 1))
    means, covariances = lax.fori_loop(0, steps + 1, step, start)
    sizes = sum_by(own, weights, classes * chains).reshape(classes, chains)
    log_shares = normalize(jnp.where((sizes > 0) | (jnp.arange(chains) == 0), jnp.log(sizes + 1e-9), MASK))
    return Hmm(normalize(jnp.zeros_like(sizes[:, 0])), side_by_side(chain, log_shares), means, covariances[:, None])
