"""Vectors of the commonest words from their neighbours and their spelling, as a start for word classes."""

import numpy as np

from ssl_seq.features.tokens.templates import viewed
from ssl_seq.features.tokens.text import Text

MAX_WORDS = 6000
_CONTEXT_WORDS = 500
_SIZE = 50


def _ranks(ids: np.ndarray) -> np.ndarray:
    """Renumbers `ids` [F], the commonest first."""
    return np.argsort(np.argsort(-np.bincount(ids), kind="stable"))[ids]


def _table(words: np.ndarray, contexts: np.ndarray, most: int) -> np.ndarray:
    """[words, contexts] how often each of the commonest words meets each of the `most` commonest contexts."""
    contexts = _ranks(contexts)
    height, width = min(words.max() + 1, MAX_WORDS), min(contexts.max() + 1, most)
    kept = (words < height) & (contexts < width)
    return (
        np.bincount((words * width + contexts)[kept], minlength=height * width).reshape(height, -1).astype(np.float32)
    )


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)


def _positive_pmi(counts: np.ndarray) -> np.ndarray:
    counts = counts**0.75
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
    blocks = [_unit(_positive_pmi(_table(words, ids, 800))) for ids in neighbours]
    blocks += [0.4 * _unit(_table(words, ids, 200)) for ids in suffixes]
    blocks += [0.5 * _unit(_table(words, ids, 100)) for ids in (shapes, *[column.ids for column in text.columns[1:]])]
    rows = np.concatenate(blocks, 1)
    weights = np.log1p(np.bincount(words)[: len(rows), None]).astype(np.float32)
    rows -= (weights * rows).sum(0) / weights.sum()
    return words, _unit(rows @ _principal_axes(weights * rows, _SIZE, random))


def _principal_axes(rows: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """[columns, at most count] the top right singular vectors of `rows`, by subspace iteration."""
    basis = random.standard_normal((rows.shape[1], count + 10), np.float32)
    for _ in range(3):
        basis = np.linalg.qr(rows.T @ (rows @ basis))[0]
    projected = rows @ basis
    return basis @ np.linalg.eigh(projected.T @ projected)[1][:, ::-1][:, :count]


def cluster(vectors: np.ndarray, weights: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Each unit vector's cluster, by weighted spherical k-means."""
    centres = vectors[random.choice(len(vectors), min(count, len(vectors)), replace=False, p=weights / weights.sum())]
    for _ in range(15):
        nearest = (vectors @ centres.T).argmax(1)
        centres = _unit((np.eye(len(centres), dtype=np.float32)[nearest] * weights[:, None]).T @ vectors)
    return nearest
