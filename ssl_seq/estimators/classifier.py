"""`SequenceClassifier`."""

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from ssl_seq.estimators.base import MethodEstimator, checked_weights
from ssl_seq.io import as_corpus
from ssl_seq.io.files import PathLike
from ssl_seq.predictor.classifier import fit_classifier
from ssl_seq.predictor.classifier_file import load_classifier, save_classifier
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

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "SequenceClassifier":
        """Learns from all of `X`.

        Args:
          X: a list of [T, D] or [T] arrays, or one [N, T, D] array.
          y: a label for each sequence. None, NaN or the number -1 is unlabeled; a set holds the possible classes.
          sample_weight: how much each sequence counts.
        """
        corpus = as_corpus(X)
        targets, weights = encode_targets(y, len(corpus)), checked_weights(sample_weight, len(corpus))
        options = self._options() | ({} if self.states is None else {"states": self.states})
        self.model_ = fit_classifier(corpus, targets, self.method, options, self._seed(), weights)
        self.classes_ = targets.classes
        labels, unknown = targets.labels.copy(), targets.labels < 0
        if unknown.any():
            scores = self.model_.frame_scores(corpus.take(unknown))
            labels[unknown] = np.where(targets.allowed[unknown], scores, -np.inf).argmax(1)
        self.transduction_ = self.classes_[labels]
        return self

    def predict(self, X: Any) -> np.ndarray:
        """[N] the likeliest class of each sequence."""
        check_is_fitted(self)
        return self.classes_[self.model_.frame_scores(as_corpus(X)).argmax(1)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """[N, C] probabilities, in the order of `classes_`."""
        check_is_fitted(self)
        return self.model_.probabilities(as_corpus(X))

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
        check_is_fitted(self)
        save_classifier(path, self.model_)

    @classmethod
    def load(cls, path: PathLike) -> "SequenceClassifier":
        """The estimator that `save` or `ssl-seq fit` wrote, ready to predict."""
        model = load_classifier(path)
        estimator = cls(model.method, **model.options)
        estimator.model_, estimator.classes_ = model, model.classes
        return estimator
