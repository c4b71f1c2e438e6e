"""A fitted classifier: standardiser, frame features, scorer and class names."""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from typing import Any

import jax
import numpy as np
from jax import Array

from ssl_seq.auto.blend import Blend
from ssl_seq.core import Sequences, from_flat, unpack
from ssl_seq.core.topology import place_in_chain
from ssl_seq.features.frames import FrameFeatures
from ssl_seq.features.sampling import stretch_index
from ssl_seq.features.standardize import Standardizer
from ssl_seq.features.vectors import Scale, described
from ssl_seq.io import Corpus, ReadOptions, match_channels
from ssl_seq.io.timing import Timing, retimed
from ssl_seq.models import Hmm, Scorer, align, frame_logits, per_frame, project, to_hcrf
from ssl_seq.predictor.blocks import map_blocks
from ssl_seq.predictor.fitting import History
from ssl_seq.predictor.targets import class_array
from ssl_seq.runtime.programs import jit

_BLOCK_FRAMES = 2**17  # The memory of larger blocks goes back to the system each time, which is slow.


def misfits(hmm: Hmm, scorer: Scorer, batch: Sequences) -> Array:
    """[N] minus the log-likelihood per frame under the class that fits best."""
    return -frame_logits(to_hcrf(hmm), project(batch, scorer.experts[0].projection)).max(1)


@jit
def _frame_scores(features: FrameFeatures, scorer: Scorer, batch: Sequences) -> Array:
    batch = features(batch)
    return per_frame(scorer(batch), batch)


@jit
def _misfits(features: FrameFeatures, hmm: Hmm, scorer: Scorer, batch: Sequences) -> Array:
    return misfits(hmm, scorer, features(batch))


@jit
def _paths(features: FrameFeatures, scorer: Scorer, batch: Sequences) -> tuple[Sequences, Array]:
    batch, (weights, _, projection) = features(batch), scorer.experts[0]
    classes = scorer(batch).argmax(1)
    states = align(weights, project(batch, projection), classes)
    return batch.with_frames(states), place_in_chain(weights.chain)[classes]


def standardized(
    standardizer: Standardizer, frames: np.ndarray, lengths: np.ndarray, coarse: bool = False
) -> Sequences:
    return from_flat(standardizer(frames, jax.dtypes.canonicalize_dtype(float)), lengths, coarse=coarse)


def with_own_vectors(batch: Sequences, scale: Scale | None, vectors: np.ndarray | None) -> Sequences:
    """The `batch` with a caller's `vectors`, standardised in double precision, and zeros for its padding."""
    if scale is None or vectors is None:
        return batch
    padded = np.pad(scale(vectors), [(0, batch.count - len(vectors)), (0, 0)])
    return described(batch, (jax.device_put(padded.astype(batch.frames.dtype)),))


def _stretched(path: np.ndarray, used: int, length: int) -> np.ndarray:
    """A path over resampled frames, laid on the first `used` of the `length` given ones. Padding keeps its end."""
    return np.pad(path[stretch_index(used, len(path))], (0, length - used), "edge")


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits.astype(np.float64) - logits.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True)


@dataclasses.dataclass(frozen=True, eq=False)
class Classifier:
    """Holds no training sequences.

    Attributes:
      options: every option of the method, as it was fitted.
      channels: the channels' names, if the training data had them.
      scorer: what predicts: the discriminative half of a pair.
      hmm: the generative half, if there is one, on the frames that the scorer's first expert sees.
      sharpness: what per-frame scores are multiplied by, to get calibrated logits.
      usual_misfit: the median and the spread of `misfits` on the training sequences.
      reading: what is remembered of how the training data was read, for reading the model's input alike.
      timing: the step that input is resampled to. A model of format version 1 has none, and takes frames as they are.
      digests: of the sequences whose labels it was given.
      vector_scale: of the caller's own vectors, if it was fitted with any.
    """

    method: str
    options: Mapping[str, Any]
    history: History
    class_names: tuple[Any, ...]
    channels: tuple[str, ...] | None
    standardizer: Standardizer
    features: FrameFeatures
    scorer: Scorer | Blend
    hmm: Hmm | None
    sharpness: float
    usual_misfit: tuple[float, float]
    reading: ReadOptions
    timing: Timing | None
    digests: np.ndarray
    vector_scale: Scale | None = None

    @functools.cached_property
    def classes(self) -> np.ndarray:
        return class_array(list(self.class_names))

    def read_options(self, options: ReadOptions) -> ReadOptions:
        """The `options` for reading this model's input."""
        classes = self.reading.marks.keeping(self.class_names).class_labels
        channels = self.reading.channels or self.channels
        return options.following(dataclasses.replace(self.reading, class_labels=tuple(classes), channels=channels))

    def matched(self, corpus: Corpus) -> Corpus:
        """The corpus with the model's channels, in the model's order."""
        return match_channels(corpus, self.channels, len(self.standardizer.center))

    def conformed(self, corpus: Corpus) -> Corpus:
        """The corpus with the model's channels, at the model's step."""
        return self.matched(corpus) if self.timing is None else retimed(self.matched(corpus), self.timing)

    def frame_scores(self, corpus: Corpus) -> np.ndarray:
        """[N, C] class scores per frame."""
        self._check_vectors(corpus)
        return self._rows(corpus, lambda batch: _frame_scores(self.features, self.scorer, batch))

    def probabilities(self, corpus: Corpus) -> np.ndarray:
        """[N, C] calibrated probabilities."""
        return softmax(self.sharpness * self.frame_scores(corpus))

    def novelty(self, corpus: Corpus) -> np.ndarray:
        """[N] how much worse than a typical training sequence each fits its best class, in robust deviations."""
        if self.hmm is None:
            raise ValueError(f"Novelty needs an HMM, but the state of {self.method} has no field `hmm`.")
        corpus = dataclasses.replace(corpus, vectors=None)  # An HMM reads none.
        found = self._rows(corpus, lambda batch: _misfits(self.features, self.hmm, self.scorer, batch))
        return (found - self.usual_misfit[0]) / self.usual_misfit[1]

    def alignments(self, corpus: Corpus) -> list[np.ndarray]:
        """For each sequence, [T] each frame's state on the best path through its predicted class."""
        if not hasattr(self.scorer, "experts"):
            raise ValueError(f"{self.method} does not score with HCRFs, so it has no states to align.")
        self._check_vectors(corpus)
        paths: list[np.ndarray] = []
        for count, (states, places) in self._by_block(corpus, functools.partial(_paths, self.features, self.scorer)):
            paths += [place[path] for path, place in zip(unpack(states)[:count], places, strict=False)]
        used = corpus.lengths - (0 if self.timing is None else corpus.padding)
        return [_stretched(*sizes) for sizes in zip(paths, used, corpus.lengths, strict=True)]

    def _check_vectors(self, corpus: Corpus) -> None:
        wanted = 0 if self.vector_scale is None else len(self.vector_scale.center)
        given = 0 if corpus.vectors is None else corpus.vectors.shape[1]
        if given and not wanted:
            raise ValueError("The model was fitted without vectors, so it cannot use any.")
        if given != wanted:
            found = f"not {given}" if given else "so it needs them too: pass vectors= in Python"
            raise ValueError(f"The model was fitted with vectors of {wanted} numbers, {found}.")

    def _rows(self, corpus: Corpus, function: Callable[[Sequences], Array]) -> np.ndarray:
        return np.concatenate([values[:count] for count, values in self._by_block(corpus, function)])

    def _by_block(self, corpus: Corpus, function: Callable[[Sequences], Any]) -> list[tuple[int, Any]]:
        """For each standardised block, how many of its sequences are not padding, and what `function` gives."""
        corpus = self.conformed(corpus)
        bounds = np.concatenate([[0], np.cumsum(corpus.lengths)])

        def run(block: slice) -> Any:
            frames = corpus.frames[bounds[block.start] : bounds[block.stop]]
            batch = standardized(self.standardizer, frames, corpus.lengths[block], coarse=True)
            vectors = None if corpus.vectors is None else corpus.vectors[block]
            return function(with_own_vectors(batch, self.vector_scale, vectors))

        results = map_blocks(run, corpus.lengths, _BLOCK_FRAMES, "Scoring blocks of sequences")
        return [(block.stop - block.start, result) for block, result in results]
