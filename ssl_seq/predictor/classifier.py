"""A fitted classifier: standardiser, frame features, scorer and class names."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

import jax
import numpy as np
from jax import Array

from ssl_seq.core.sequences import Sequences, from_flat
from ssl_seq.features.frames import FrameFeatures
from ssl_seq.features.standardize import Standardizer, fit_standardizer
from ssl_seq.io import Corpus, match_channels
from ssl_seq.methods.classifier import ClassifierMethod
from ssl_seq.methods.driver import fit
from ssl_seq.methods.hmm import states_for
from ssl_seq.methods.registry import METHODS, make_methods
from ssl_seq.methods.state import State
from ssl_seq.models.hmm import Hmm
from ssl_seq.models.scorer import Scorer
from ssl_seq.predictor.targets import Targets
from ssl_seq.training.task import make_task

_BLOCK_FRAMES = 2**19  # Predictions go in blocks, so that memory is bounded and large inputs share one program.


@jax.jit
def _frame_scores(features: FrameFeatures, scorer: Scorer, batch: Sequences) -> Array:
    batch = features(batch)
    return scorer(batch) / batch.lengths.clip(1)[:, None]


@jax.jit
def _final_scorer(method: ClassifierMethod, state: State) -> Scorer:
    return method.models(state)[method.reports[-1]]


def _batch(standardizer: Standardizer, frames: np.ndarray, lengths: np.ndarray, coarse: bool = False) -> Sequences:
    return from_flat(standardizer(frames, jax.dtypes.canonicalize_dtype(float)), lengths, coarse=coarse)


@dataclasses.dataclass(frozen=True, eq=False)
class Classifier:
    """Holds no training sequences.

    Attributes:
      options: every option of the method, as it was fitted.
      channels: the channels' names, if the training data had them.
      scorer: what predicts: the discriminative half of a pair.
      hmm: the generative half.
    """

    method: str
    options: Mapping[str, Any]
    classes: np.ndarray
    channels: tuple[str, ...] | None
    standardizer: Standardizer
    features: FrameFeatures
    scorer: Scorer
    hmm: Hmm

    def batches(self, corpus: Corpus) -> Iterator[tuple[int, Sequences]]:
        """The corpus in standardised blocks, each with the number of its sequences that are not padding."""
        corpus = match_channels(corpus, self.channels, len(self.standardizer.center))
        ends, first = np.cumsum(corpus.lengths), 0
        while first < len(corpus):
            start = ends[first] - corpus.lengths[first]
            last = max(first + 1, int(np.searchsorted(ends, start + _BLOCK_FRAMES, side="right")))
            frames = corpus.frames[start : ends[last - 1]]
            yield last - first, _batch(self.standardizer, frames, corpus.lengths[first:last], coarse=True)
            first = last

    def frame_scores(self, corpus: Corpus) -> np.ndarray:
        """[N, C] class scores per frame."""
        blocks = [(count, _frame_scores(self.features, self.scorer, batch)) for count, batch in self.batches(corpus)]
        return np.concatenate([np.asarray(scores)[:count] for count, scores in blocks])

    def probabilities(self, corpus: Corpus) -> np.ndarray:
        """[N, C] posteriors, tempered per frame."""
        logits = self.frame_scores(corpus).astype(np.float64)
        odds = np.exp(logits - logits.max(1, keepdims=True))
        return odds / odds.sum(1, keepdims=True)


def fit_classifier(
    corpus: Corpus,
    targets: Targets,
    method: str = "auto",
    options: Mapping[str, Any] | None = None,
    seed: int = 0,
    weights: np.ndarray | None = None,
) -> Classifier:
    """Fits the named method. Unless `options` has `states`, they are chosen from the lengths."""
    config = make_methods([method], options or {}, METHODS, {"states": states_for(corpus.lengths)})[method]
    standardizer, key = fit_standardizer(corpus.frames), jax.random.key(seed)
    rows, pool = np.flatnonzero(targets.labels >= 0), _batch(standardizer, corpus.frames, corpus.lengths)
    features, pool, shared = config.preparation(pool, key, len(rows) < len(corpus))
    task = make_task(pool, rows, targets.labels[rows], len(targets.classes), key, targets.allowed, weights, shared)
    state = fit(config, task)
    scorer = _final_scorer(config, state)
    return Classifier(method, vars(config), targets.classes, corpus.channels, standardizer, features, scorer, state.hmm)
