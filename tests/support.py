"""Small random models and data, and the brute-force truth about them."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np

import ssl_seq
from ssl_seq.core.topology import normalize


def random_hmm(seed, chain, channels=2, kind="full"):
    random = np.random.default_rng(seed)
    classes, states = chain.start.shape
    chain = ssl_seq.Chain(
        normalize(chain.start + random.normal(size=chain.start.shape)),
        normalize(chain.transitions + random.normal(size=chain.transitions.shape)),
        chain.end,
        chain.reach,
    )
    roots = random.normal(size=(classes, states, channels, channels))
    full = roots @ roots.mT / channels + 0.5 * np.eye(channels)
    covariances = {"full": full, "diagonal": np.diagonal(full, 0, 2, 3), "isotropic": full[..., 0, 0]}[kind]
    prior, means = np.log(random.dirichlet(np.full(classes, 5))), random.normal(size=(classes, states, channels))
    return ssl_seq.Hmm(jnp.asarray(prior), chain, jnp.asarray(means), jnp.asarray(covariances))


def full_covariances(hmm):
    covariances, channels = np.asarray(hmm.covariances, float), hmm.means.shape[-1]
    if covariances.ndim == 4:
        return covariances
    return covariances.reshape(*hmm.means.shape[:2], -1, 1) * np.eye(channels)


def enumerate_paths(chain, c, scores):
    """Every state path of chain `c` through emission `scores` [T, K], and its score."""
    start, moves, end = (np.asarray(x[c], float) for x in (chain.start, chain.transitions, chain.end))
    paths = np.array(list(itertools.product(range(len(start)), repeat=len(scores))))
    emitted = np.asarray(scores, float)[np.arange(len(scores)), paths].sum(1)
    return paths, start[paths[:, 0]] + emitted + moves[paths[:, :-1], paths[:, 1:]].sum(1) + end[paths[:, -1]]


def strokes(seed, per_class=20, noise=0.5, lengths=(8, 13)):
    """Three classes of noisy two-channel curves, each sequence with an offset of its own; classes take turns."""
    random = np.random.default_rng(seed)
    labels = np.arange(3 * per_class) % 3
    sequences = []
    for label in labels:
        time = np.linspace(0, np.pi, random.integers(*lengths))
        curve = np.stack([np.cos(time + 2.1 * label), np.sin(time * (1 + label))], 1)
        sequences.append(curve + noise * (random.normal(size=curve.shape) + 0.5 * random.normal(size=2)))
    return sequences, labels


def few_labels(labels, count=6):
    return [label if n < count else None for n, label in enumerate(labels)]


def assert_trees_close(a, b, tolerance=1e-4):
    jax.tree.map(lambda x, y: np.testing.assert_allclose(x, y, rtol=tolerance, atol=tolerance), a, b)


def assert_repeats(a, b):
    """Exactly on a CPU. An accelerator adds in no fixed order."""
    assert_trees_close(a, b, 0 if jax.default_backend() == "cpu" else 1e-2)


def largest_difference(a, b):
    return max(float(np.abs(x - y).max()) for x, y in zip(jax.tree.leaves(a), jax.tree.leaves(b), strict=True))
