"""Data of the shape of the paper's largest task, drawn from known HMMs."""

import jax
import jax.numpy as jnp
import numpy as np

import ssl_seq
from ssl_seq.datasets.dataset import Dataset, split
from ssl_seq.io.corpus import make_corpus

CLASSES, STATES, FRAMES, CHANNELS, PER_CLASS = 20, 8, 40, 9, 512


def source(classes: int = CLASSES, states: int = STATES, channels: int = CHANNELS) -> ssl_seq.Hmm:
    """Textbook left-right HMMs with full covariances, whose classes differ only a little."""
    random = np.random.default_rng(0)
    means = random.normal(size=(states, channels)) + 0.25 * random.normal(size=(classes, states, channels))
    roots = np.eye(channels) + 0.2 * random.normal(size=(states, channels, channels))
    roots = roots + 0.03 * random.normal(size=(classes, states, channels, channels))
    chain = ssl_seq.left_right([states] * classes, end_cost=0)
    moves = ssl_seq.core.topology.normalize(chain.transitions + 1.4 * jnp.eye(states))
    chain = ssl_seq.Chain(chain.start, moves, chain.end, chain.reach)
    return ssl_seq.Hmm(jnp.full(classes, -np.log(classes)), chain, jnp.asarray(means), jnp.asarray(roots @ roots.mT))


def draw(hmm: ssl_seq.Hmm, count: int, frames: int = FRAMES) -> tuple[np.ndarray, np.ndarray]:
    """[count, frames, D] sequences, and their classes, which take turns."""
    labels = np.arange(count) % len(hmm.means)
    sample = jax.jit(ssl_seq.sample, static_argnums=4)
    batch, _ = sample(jax.random.key(0), hmm, labels, np.full(count, frames), frames)
    return np.asarray(batch.frames).reshape(count, frames, -1), labels


def sampled_dataset() -> Dataset:
    count = CLASSES * PER_CLASS
    sequences, labels = draw(source(), 2 * count)
    corpus = make_corpus(sequences.reshape(-1, CHANNELS), np.full(2 * count, FRAMES), labels.tolist())
    return split("sampled", corpus, np.arange(2 * count) >= count, STATES)
