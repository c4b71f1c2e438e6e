"""Which sequences, or sentences, to label next."""

import numbers

import jax
import numpy as np

from ssl_seq.auto.method import Auto
from ssl_seq.auto.selection import choose_rows
from ssl_seq.io import Corpus
from ssl_seq.predictor.classifier import Classifier, standardized
from ssl_seq.predictor.progress import report
from ssl_seq.predictor.tagger import Tagger
from ssl_seq.runtime.programs import jit
from ssl_seq.tagging.text import Text

_LEAST_DOUBT = 0.1  # A model with few labels is often sure and wrong.
_choose_rows = jit(choose_rows, static="count")


def _checked_count(count: int, is_labeled: np.ndarray) -> int:
    if not isinstance(count, numbers.Integral) or count < 1:
        raise ValueError(f"The count must be at least 1, not {count!r}.")
    if is_labeled.all():
        raise ValueError("Everything is labeled already.")
    return min(int(count), int((~is_labeled).sum()))


def suggest_sequences(model: Classifier, corpus: Corpus, is_labeled: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` unlabeled rows, best first: typical of regions that are in doubt and far from any label."""
    count, corpus = _checked_count(count, is_labeled), model.conformed(corpus)
    if len(corpus) == 1:
        return np.zeros(1, int)
    report("Measuring the pool")
    pool = standardized(model.standardizer, corpus.frames, corpus.lengths)
    survey = Auto(features="streams").preparation(pool, jax.random.key(0)).shared
    doubt = _LEAST_DOUBT + 1 - model.probabilities(corpus).max(1)
    return np.asarray(_choose_rows(survey, is_labeled, doubt, count))


def suggest_sentences(model: Tagger, text: Text, is_tagged: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` untagged rows, those with the most expected errors first."""
    count = _checked_count(count, is_tagged)
    errors = np.add.reduceat(1 - model.marginals(text).max(1), np.cumsum(text.lengths) - text.lengths)
    return np.argsort(np.where(is_tagged, np.inf, -errors), kind="stable")[:count]
