"""Dense token features learnt without tags: the posteriors of several unsupervised HMMs, compressed.

A token gets three blocks: its own posteriors, their mean over its word's uses, and the mean of its
word's neighbours'.
"""

import dataclasses
from typing import NamedTuple

import jax
import numpy as np

from ssl_seq.core.pca import principal_axes
from ssl_seq.tagging.features.templates import viewed
from ssl_seq.tagging.features.word_classes import Counts, Observed, class_posteriors, fit_word_classes
from ssl_seq.tagging.features.word_vectors import cluster, word_vectors
from ssl_seq.tagging.text import Column, Lexicon, Text, bucket, padded

# The HMMs have one size, so that they share one compiled program.
_HMMS, _STATES, _ROUNDS = 6, 80, 12
_BLOCKS = (144, 3.0), (56, 3.0), (48, 1.5)  # The axes that each block keeps, and its mean length.
_START_DOUBT = 0.1  # What a word's first posterior leaves to the other clusters.
_NEIGHBOUR_AXES = 48
_NEIGHBOUR_PRIOR = 2.0  # So many uses of a word are added, with average neighbours.
_SAMPLE = 10_000  # Tokens from which the axes are found.


class Projection(NamedTuple):
    mean: np.ndarray
    axes: np.ndarray

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return rows @ self.axes - self.mean @ self.axes


class Vocabulary(NamedTuple):
    words: Lexicon
    suffixes: Lexicon
    extras: Lexicon

    def observe(self, text: Text) -> Observed:
        words, suffixes, extras = _strings(text)
        sentences = text.sequences(np.zeros((len(words.ids), 0)))
        tokens, types = len(sentences.frames), bucket(len(words.values))
        numbers = (
            padded(words.ids, tokens),
            padded(self.words.number(words.values), types),
            np.stack([padded(self.suffixes.number(strings), types) for strings in suffixes]),
            np.stack([padded(self.extras.number(extra.values)[extra.ids], tokens) for extra in extras]),
        )
        return Observed(sentences, *jax.device_put(numbers))


@dataclasses.dataclass(frozen=True)
class PoolFeatures:
    """What was learnt from the pool.

    Attributes:
      projections: one for each block.
      neighbours: [words, 2 * axes] the summed features before and after each word.
    """

    vocabulary: Vocabulary
    hmms: list[Counts]
    projections: list[Projection]
    neighbours: np.ndarray

    def __call__(self, text: Text) -> np.ndarray:
        """[F, D] for a text outside the pool.

        Each token is added to its word's means, as the pool's tokens were.
        """
        observed, count = self.vocabulary.observe(text), text.lengths.sum()
        posteriors = np.concatenate([np.asarray(class_posteriors(hmm, observed))[:count] for hmm in self.hmms], 1)
        words = _word_numbers(observed)[:count]
        sums = np.concatenate([np.asarray(hmm.words)[words] for hmm in self.hmms], 1) + posteriors
        uses = sums[:, : sums.shape[1] // len(self.hmms)].sum(1, keepdims=True)
        own = self.projections[0](_softened(posteriors))
        around = (self.neighbours[words] + _around(own, text)) / (uses + _NEIGHBOUR_PRIOR)
        return np.concatenate([own, self.projections[1](_softened(sums / uses)), self.projections[2](around)], 1)


def fit_pool_features(text: Text, seed: int) -> tuple[PoolFeatures, np.ndarray]:
    """The model, and the features [F, D] of the pool's own tokens."""
    random, vocabulary, count = np.random.default_rng(seed), _vocabulary(text), text.lengths.sum()
    observed = vocabulary.observe(text)
    hmms, posteriors = _fit_hmms(text, observed, tuple(bucket(len(lexicon)) for lexicon in vocabulary), random)
    words, sample = _word_numbers(observed)[:count], random.permutation(count)[:_SAMPLE]
    uses = np.bincount(words, minlength=len(hmms[0].words))[:, None].astype(np.float32)

    softened = _softened(posteriors)
    first = _projection(softened[sample], *_BLOCKS[0])
    own = first(softened)
    means = _softened(np.concatenate([hmm.words for hmm in hmms], 1) / np.maximum(uses, 1))
    second = _projection(means[words[sample]], *_BLOCKS[1])
    neighbours = np.asarray(jax.ops.segment_sum(_around(own, text), words, len(uses)))
    around = neighbours / (uses + _NEIGHBOUR_PRIOR)
    third = _projection(around[words[sample]], *_BLOCKS[2])
    features = np.concatenate([own, second(means)[words], third(around)[words]], 1)
    return PoolFeatures(vocabulary, hmms, [first, second, third], neighbours), features


def _fit_hmms(text: Text, pool: Observed, sizes: tuple, random: np.random.Generator) -> tuple[list[Counts], np.ndarray]:
    """Each starts from its own clustering of the word vectors."""
    ranks, vectors = word_vectors(text, random)
    uses = np.bincount(ranks)[: len(vectors)].astype(np.float32)
    hmms, posteriors = [], []
    for _ in range(_HMMS):
        start = np.full((ranks.max() + 1, _STATES), 1 / _STATES, np.float32)
        own = np.eye(_STATES)[cluster(vectors, uses, _STATES, random)]
        start[: len(vectors)] = _START_DOUBT / _STATES + (1 - _START_DOUBT) * own
        start = padded(start[ranks], len(pool.types)).astype(pool.sentences.frames.dtype, copy=False)
        hmm, posterior = fit_word_classes(pool, sizes, start, _ROUNDS)
        hmms.append(hmm)
        posteriors.append(np.asarray(posterior)[: len(ranks)])
    return hmms, np.concatenate(posteriors, 1)


def _word_numbers(observed: Observed) -> np.ndarray:
    return np.asarray(observed.words)[np.asarray(observed.types)]


def _softened(probabilities: np.ndarray) -> np.ndarray:
    return np.sqrt(np.sqrt(np.maximum(probabilities, 0)))


def _around(features: np.ndarray, text: Text) -> np.ndarray:
    main, is_first = features[:, :_NEIGHBOUR_AXES], (text.times == 0)[:, None]
    return np.concatenate([np.where(is_first, 0, np.roll(main, 1, 0)), np.roll(np.where(is_first, 0, main), -1, 0)], 1)


def _projection(rows: np.ndarray, count: int, length: float) -> Projection:
    """On the `count` principal axes.

    The root mean square is `length`, or less if the text was short.
    """
    variances, axes = principal_axes(rows - rows.mean(0), count)
    scale = length * (len(rows) / _SAMPLE / max(float(variances.sum()), 1e-3)) ** 0.5
    return Projection(rows.mean(0), scale * axes)


def _strings(text: Text) -> tuple[Column, list[list[str]], list[Column]]:
    """The lower-cased words, their suffixes of each length, and the extra columns, told apart by a prefix."""
    words = viewed(text.columns[0], "lower")
    suffixes = [[f"{size}{word[-size:]}" for word in words.values] for size in (1, 2, 3, 4)]
    extras = enumerate([viewed(text.columns[0], "shape"), *text.columns[1:]])
    return words, suffixes, [Column([f"{at} {value}" for value in extra.values], extra.ids) for at, extra in extras]


def _vocabulary(text: Text) -> Vocabulary:
    words, suffixes, extras = _strings(text)
    return Vocabulary(
        Lexicon(words.values),
        Lexicon([suffix for strings in suffixes for suffix in strings]),
        Lexicon([value for extra in extras for value in extra.values]),
    )
