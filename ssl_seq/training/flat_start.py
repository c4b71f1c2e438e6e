"""An HMM's first parameters and its prior, from cutting every sequence into equal parts."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ssl_seq.core.chain import Chain
from ssl_seq.core.gaussians import feature_order, features, identity_features, outer_features, quadratic_size
from ssl_seq.core.sequences import frame_index
from ssl_seq.core.topology import is_allowed
from ssl_seq.training.em import Prior, Statistics
from ssl_seq.training.task import Labeled

_MEAN_FRAMES = 0.1  # Enough to give an unvisited state its class's mean, too little to move a visited one.
_BLOCK_NUMBERS = 2_000_000  # The quadratic features of all frames at once could be 30 times the data.


def even_statistics(labeled: Labeled, chain: Chain, kind: str, floor: Array | float) -> Statistics:
    """The statistics of the alignment that gives each state of a class an equal share of every sequence."""
    batch, (classes, states) = labeled.sequences, chain.start.shape
    channels = batch.frames.shape[1]
    size = quadratic_size(kind, channels)
    owner, time, is_frame = frame_index(batch)
    label, length = labeled.labels[owner], jnp.maximum(batch.lengths[owner], 1)
    used = is_allowed(chain.transitions).any(-1).sum(-1)[label]
    state = (2 * time + 1) * used // (2 * length)
    weight = jnp.where(is_frame, labeled.weights[owner], 0)

    def add_block(sums: Array, block: list[Array]) -> tuple[Array, None]:
        rows, cell, weight = block
        shares = jnp.where(cell[:, None] == jnp.arange(classes * states), weight[:, None], 0)
        return sums + jnp.matmul(features(batch.frames[rows].T, size), shares, precision="highest"), None

    blocks = -(-len(owner) * max(size, classes * states) // _BLOCK_NUMBERS)
    per_frame = batch.starts[owner] + time, label * states + state, weight
    inputs = [jnp.pad(x, (0, -len(x) % blocks)).reshape(blocks, -1) for x in per_frame]
    inputs[0] = jnp.where(inputs[2] > 0, inputs[0], batch.starts[0])
    sums, _ = jax.lax.scan(add_block, jnp.zeros((1 + channels + size, classes * states), weight.dtype), inputs)
    sums = sums[np.argsort(feature_order(size, channels))].T.reshape(classes, states, -1)
    counts, class_counts = sums[..., 0], jnp.zeros(classes, weight.dtype).at[labeled.labels].add(labeled.weights)
    visits = jnp.minimum(class_counts[:, None], counts)
    moves = (counts - visits)[..., None] * jnp.eye(states) + visits[..., None] * jnp.eye(states, k=1)
    starts = class_counts[:, None] * jnp.eye(states)[0]
    chain_counts = Chain(starts, moves, jnp.zeros_like(starts), chain.reach)
    quadratic = sums[..., 1 + channels :] + floor * counts[..., None] * identity_features(size, channels)
    return Statistics(class_counts, chain_counts, counts, sums[..., 1 : 1 + channels], quadratic)


def pooled_prior(statistics: Statistics, chain: Chain, covariance_frames: Array | float, floor: Array | float) -> Prior:
    """A prior that shrinks covariances toward the pooled within-state one, and means toward their class's.

    With about a frame per state there is no spread within states to measure, so the pooled covariance is in turn
    shrunk toward the overall variance, by one frame per channel.
    """
    channels, size = statistics.linear.shape[-1], statistics.quadratic.shape[-1]
    counts, identity = statistics.constant[..., None], identity_features(size, channels)
    total = counts.sum() + 1e-6
    mean = statistics.linear.sum((0, 1)) / total
    overall = statistics.quadratic.sum((0, 1)) / total - outer_features(mean, size)
    within = (statistics.quadratic - counts * outer_features(statistics.linear / (counts + 1e-9), size)).sum((0, 1))
    freedom = total - jnp.minimum(counts, 1).sum()
    measured = within - floor * identity * total  # The floor is added back once, whatever the degrees of freedom.
    moments = (measured + channels * (overall - floor * identity) * (identity > 0)) / (freedom + channels)
    class_means = (statistics.linear.sum(1, keepdims=True) + 1e-6 * mean) / (counts.sum(1, keepdims=True) + 1e-6)
    return Prior(chain, 1.0, class_means, _MEAN_FRAMES, moments + floor * identity, covariance_frames, floor)
