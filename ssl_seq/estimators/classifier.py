"""`SequenceClassifier`."""

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from ssl_seq.estimators.base import MethodEstimator, checked_weights
from ssl_seq.io import as_corpus
from ssl_seq.io.files import PathLike
from ssl_seq.predictor.classifier import Classifier
from ssl_seq.predictor.classifier_file import load_classifier, save_classifier
from ssl_seq.predictor.classifier_fitting import fit_classifier
from ssl_seq.predictor.stream import Stream
from ssl_seq.predictor.suggest import suggest_sequences
from ssl_seq.predictor.targets import encode_targets, is_unlabeled, label_list


class SequenceClassifier(ClassifierMixin, MethodEstimator):
    """Classifies whole sequences, learning from labeled and unlabeled ones.

    Args:
      method: "auto", or one of the papers' methods.
      states: states per class: a count, one count for each of the sorted classes, or None to choose from the lengths.
      random_state: the seed.
      **options: the method's options, such as `covariance="diagonal"`.

    Attributes:
      classes_: the sorted classes.
      transduction_: for each training sequence, its label or else the class that the model gives it.
      model_: the fitted `Classifier`, which holds the parameter pytrees.
    """

    def __init__(self, method: str = "auto", states: Any = None, random_state: Any = 0, **options: Any) -> None:
        self.method = method
        self.states = states
        self.random_state = random_state
        self._set_options(options)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, unlabeled: Any = None) -> "SequenceClassifier":
        """Learns from all of `X`.

        Args:
          X: a list of [T, D] or [T] arrays, one [N, T, D] array, or a DataFrame with a `sequence` column.
          y: a label for each sequence. None, NaN or the number -1 is unlabeled; a set holds the possible classes.
            By default, the labels that `X` carries: a DataFrame's `label` column.
          sample_weight: how much each sequence counts.
          unlabeled: a pool too large for memory, such as a memory-mapped [N, T, D] array, to be read in slices.
            For ssl_hmm, ssl_hcrf and iha.
        """
        corpus = as_corpus(X)
        targets, weights = (
            encode_targets(corpus.labels if y is None else y, len(corpus)),
            checked_weights(sample_weight, len(corpus)),
        )
        options = self._options() | ({} if self.states is None else {"states": self.states})
        self.model_, labels = fit_classifier(corpus, targets, self.method, options, self._seed(), weights, unlabeled)
        self.classes_, self.transduction_ = targets.classes, targets.classes[labels]
        return self

    def predict(self, X: Any) -> np.ndarray:
        """[N] the likeliest class of each sequence."""
        return self._model.classes[self._model.frame_scores(as_corpus(X)).argmax(1)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """[N, C] calibrated probabilities, in the order of `classes_`."""
        return self._model.probabilities(as_corpus(X))

    def novelty(self, X: Any) -> np.ndarray:
        """[N] a score for "none of these classes": about 0 for a typical sequence, and suspect past 4 or so."""
        return self._model.novelty(as_corpus(X))

    def align(self, X: Any) -> list[np.ndarray]:
        """For each sequence, [T] the state of each frame within the predicted class."""
        return self._model.alignments(as_corpus(X))

    def stream(self) -> Stream:
        """Follows one sequence frame by frame. It needs a method that uses the frames as given, so not "auto"."""
        return Stream(self._model)

    def suggest(self, X: Any, y: Any = None, count: int = 10) -> np.ndarray:
        """The indices of up to `count` sequences that are most worth labeling, given the labels `y` so far."""
        corpus = as_corpus(X)
        labels = label_list(corpus.labels if y is None else y, len(corpus))
        is_labeled = np.array([not (is_unlabeled(x) or isinstance(x, set | frozenset)) for x in labels])
        return suggest_sequences(self._model, corpus, is_labeled, count)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy on the sequences that have a label. Any class in a set of possible ones is right."""
        predicted = self.predict(X).tolist()
        labels, weights = label_list(y, len(predicted)), checked_weights(sample_weight, len(predicted))
        counted = np.array([not is_unlabeled(label) for label in labels]) * (1.0 if weights is None else weights)
        if not counted.any():
            raise ValueError("There are no labels to score against.")
        right = [
            p in t if isinstance(t, set | frozenset) else not is_unlabeled(t) and p == t
            for p, t in zip(predicted, labels, strict=True)
        ]
        return float(np.average(right, weights=counted))

    def save(self, path: PathLike) -> None:
        """Writes the fitted model to one file."""
        save_classifier(path, self._model)

    @classmethod
    def load(cls, path: PathLike) -> "SequenceClassifier":
        """The estimator that `save` or `ssl-seq fit` wrote, ready to predict."""
        model = load_classifier(path)
        estimator = cls(model.method, **model.options)
        estimator.model_, estimator.classes_ = model, model.classes
        return estimator

    @property
    def _model(self) -> Classifier:
        check_is_fitted(self)
        return self.model_
