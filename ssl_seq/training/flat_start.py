"""An HMM's first parameters and its prior, from cutting every sequence into equal parts."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ssl_seq.core import Chain, frame_index, matmul
from ssl_seq.core.gaussians import feature_order, features, identity_features, outer_features, quadratic_size
from ssl_seq.core.topology import is_allowed
from ssl_seq.training.em import Prior, Statistics
from ssl_seq.training.task import Labeled

# Enough to give an unvisited state its class's mean, too little to move a visited one.
_MEAN_FRAMES = 0.1
# The quadratic features of all frames at once could be 30 times the data.
_BLOCK_NUMBERS = 2_000_000


def even_statistics(labeled: Labeled, chain: Chain, kind: str, floor: Array | float) -> Statistics:
    """The statistics of the alignment that gives each state of a class an equal share of every sequence."""
    classes, states = chain.start.shape
    channels = labeled.sequences.frames.shape[1]
    size = quadratic_size(kind, channels)
    counts, linear, quadratic = jnp.split(_feature_sums(labeled, chain, size), [1, 1 + channels], axis=-1)
    quadratic += floor * counts * identity_features(size, channels)
    counts = counts[..., 0]
    class_counts = jnp.zeros(classes, counts.dtype).at[labeled.labels].add(labeled.weights)
    visits = jnp.minimum(class_counts[:, None], counts)
    moves = (counts - visits)[..., None] * jnp.eye(states) + visits[..., None] * jnp.eye(states, k=1)
    starts = class_counts[:, None] * jnp.eye(states)[0]
    chain_counts = Chain(starts, moves, jnp.zeros_like(starts), chain.reach)
    return Statistics(class_counts, chain_counts, counts, linear, quadratic)


def _feature_sums(labeled: Labeled, chain: Chain, size: int) -> Array:
    """[C, K, 1 + D + size] the weighted sum of the features of each state's frames."""
    batch, (classes, states) = labeled.sequences, chain.start.shape
    channels, cells = batch.frames.shape[1], classes * states
    owner, time, is_frame = frame_index(batch)
    label = labeled.labels[owner]
    used_states = is_allowed(chain.transitions).any(-1).sum(-1)[label]
    state = (2 * time + 1) * used_states // (2 * jnp.maximum(batch.lengths[owner], 1))
    weight = jnp.where(is_frame, labeled.weights[owner], 0)

    def add_block(sums: Array, block: list[Array]) -> tuple[Array, None]:
        rows, cell, weight = block
        rows = jnp.where(weight > 0, rows, batch.starts[0])  # Padding may hold anything.
        shares = jnp.where(cell[:, None] == jnp.arange(cells), weight[:, None], 0)
        return sums + matmul(features(batch.frames[rows].T, size), shares), None

    count = -(-len(owner) * max(size, cells) // _BLOCK_NUMBERS)
    per_frame = batch.starts[owner] + time, label * states + state, weight
    blocks = [jnp.pad(x, (0, -len(x) % count)).reshape(count, -1) for x in per_frame]
    sums, _ = jax.lax.scan(add_block, jnp.zeros((1 + channels + size, cells), weight.dtype), blocks)
    return sums[np.argsort(feature_order(size, channels))].T.reshape(classes, states, -1)


def pooled_prior(statistics: Statistics, chain: Chain, covariance_frames: Array | float, floor: Array | float) -> Prior:
    """A prior that shrinks covariances toward the pooled within-state one, and means toward their class's.

    With about a frame per state there is no spread within states to measure, so the pooled
    covariance is in turn shrunk toward the overall variances, by one frame per channel.
    """
    _, _, counts, sums, squares = statistics
    channels, size = sums.shape[-1], squares.shape[-1]
    counts, identity = counts[..., None], identity_features(size, channels)
    total = counts.sum() + 1e-6
    mean = sums.sum((0, 1)) / total
    overall = squares.sum((0, 1)) / total - outer_features(mean, size)
    within = (squares - counts * outer_features(sums / (counts + 1e-9), size)).sum((0, 1))
    freedom = total - jnp.minimum(counts, 1).sum()
    # The floor is taken out of both, and added back once, whatever the degrees of freedom.
    scatter = within - floor * identity * total
    variances = (overall - floor * identity) * (identity > 0)
    moments = (scatter + channels * variances) / (freedom + channels) + floor * identity
    class_means = (sums.sum(1, keepdims=True) + 1e-6 * mean) / (counts.sum(1, keepdims=True) + 1e-6)
    return Prior(chain, 1.0, class_means, _MEAN_FRAMES, moments, covariance_frames, floor)
