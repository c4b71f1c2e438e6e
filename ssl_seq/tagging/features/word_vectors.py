"""Vectors of the commonest words from their neighbours and their spelling, as a start for word classes."""

import numpy as np

from ssl_seq.core import unit_rows
from ssl_seq.core.k_means import k_means
from ssl_seq.core.pca import leading_subspace, principal_axes
from ssl_seq.tagging.features.templates import viewed
from ssl_seq.tagging.text import Text

MAX_WORDS = 6000
_CONTEXT_WORDS = 500
_SIZE, _SPARE_AXES, _SUBSPACE_STEPS = 50, 10, 3
_NEIGHBOUR_CONTEXTS, _SUFFIX_CONTEXTS, _OTHER_CONTEXTS = 800, 200, 100
_SUFFIX_WEIGHT, _OTHER_WEIGHT = 0.4, 0.5  # Beside a neighbour's.
_COUNT_POWER = 0.75
_CLUSTER_STEPS = 15


def _ranks(ids: np.ndarray) -> np.ndarray:
    """Renumbers `ids` [F], the commonest first."""
    return np.argsort(np.argsort(-np.bincount(ids), kind="stable"))[ids]


def _table(words: np.ndarray, contexts: np.ndarray, most: int) -> np.ndarray:
    """[words, contexts] how often each of the commonest words meets each of the `most` commonest contexts."""
    contexts = _ranks(contexts)
    height, width = min(words.max() + 1, MAX_WORDS), min(contexts.max() + 1, most)
    kept = (words < height) & (contexts < width)
    counts = np.bincount((words * width + contexts)[kept], minlength=height * width)
    return counts.reshape(height, -1).astype(np.float32)


def _positive_pmi(counts: np.ndarray) -> np.ndarray:
    counts = counts**_COUNT_POWER
    chance = counts.sum(1, keepdims=True) * counts.sum(0) / max(counts.sum(), 1)
    return np.log(np.maximum(counts / np.maximum(chance, 1e-9), 1))


def word_vectors(text: Text, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The rank [F] of each token's lower-cased word, and unit vectors for the first `MAX_WORDS` ranks."""
    word = text.columns[0]
    words, shapes = _ranks(viewed(word, "lower").ids), viewed(word, "shape").ids
    suffixes = [viewed(word, f"suffix{size}").ids for size in (1, 2, 3)]
    is_capital = np.array([value[:1].isupper() for value in word.values])[word.ids]
    context = 1 + np.where(words < _CONTEXT_WORDS, words, _CONTEXT_WORDS + 2 * suffixes[1] + is_capital)
    is_first = text.times == 0
    neighbours = np.where(is_first, 0, np.roll(context, 1)), np.roll(np.where(is_first, 0, context), -1)
    blocks = [unit_rows(_positive_pmi(_table(words, ids, _NEIGHBOUR_CONTEXTS))) for ids in neighbours]
    blocks += [_SUFFIX_WEIGHT * unit_rows(_table(words, ids, _SUFFIX_CONTEXTS)) for ids in suffixes]
    others = shapes, *[column.ids for column in text.columns[1:]]
    blocks += [_OTHER_WEIGHT * unit_rows(_table(words, ids, _OTHER_CONTEXTS)) for ids in others]
    rows = np.concatenate(blocks, 1)
    weights = np.log1p(np.bincount(words)[: len(rows), None]).astype(np.float32)
    rows -= (weights * rows).sum(0) / weights.sum()
    weighted = weights * rows
    probes = weighted @ random.standard_normal((rows.shape[1], _SIZE + _SPARE_AXES), np.float32)
    basis = leading_subspace(weighted, probes, _SUBSPACE_STEPS)
    _, axes = principal_axes(weighted @ basis, _SIZE)
    return words, unit_rows(rows @ (basis @ axes))


def cluster(vectors: np.ndarray, weights: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Each unit vector's cluster, by spherical k-means from vectors that are drawn by their weights."""
    seeds = random.choice(len(vectors), min(count, len(vectors)), replace=False, p=weights / weights.sum())
    return k_means(vectors, weights, vectors[seeds], _CLUSTER_STEPS, spherical=True)[1]
