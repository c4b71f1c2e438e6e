"""`SequenceClassifier`."""

import dataclasses
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags

from ssl_seq.core.labels import Marks, as_classes
from ssl_seq.estimators.alignment import in_order_of, with_vectors
from ssl_seq.estimators.base import MethodEstimator, checked_weights
from ssl_seq.features.view import View
from ssl_seq.io import Corpus, ReadOptions, as_corpus
from ssl_seq.io.files import PathLike
from ssl_seq.predictor.classifier import Classifier
from ssl_seq.predictor.classifier_fitting import fit_classifier, training_set
from ssl_seq.predictor.saving import load_model
from ssl_seq.predictor.stream import Stream
from ssl_seq.predictor.suggest import suggest_sequences
from ssl_seq.predictor.targets import possible_classes, read_labels
from ssl_seq.training import Method

_READING = ("time_axis", "missing_labels", "class_labels")


class SequenceClassifier(ClassifierMixin, MethodEstimator):
    """Classifies whole sequences, learning from labeled and unlabeled ones.

    Args:
      method: "auto", the name of one of the papers' methods, or a `Method` of your own.
      states: states per class: a count, one count for each of the sorted classes, or None to choose from the lengths.
      random_state: the seed.
      time_axis: 1 for arrays [sequences, time, channels]; 2 for [sequences, channels, time], as in aeon and sktime.
        None is 1, but refuses a shape that suggests 2.
      missing_labels: further labels that mean unlabeled, such as "unknown".
      class_labels: labels that are classes, whatever they look like, such as "NA" or -1.
      verbose: whether to print progress on stderr.
      **options: the method's options, such as `covariance="diagonal"`.

    Attributes:
      classes_: the sorted classes.
      n_features_in_: the number of channels. `feature_names_in_` has their names, if the training data had them.
      transduction_: for each training sequence, its label or else the class that the model gives it.
      history_: the objective at each step of training, as a DataFrame.
      model_: the fitted `Classifier`, which holds the parameter pytrees.
    """

    def __init__(
        self,
        method: str | Method = "auto",
        states: Any = None,
        random_state: Any = 0,
        *,
        time_axis: int | None = None,
        missing_labels: Any = (),
        class_labels: Any = (),
        verbose: Any = False,
        **options: Any,
    ) -> None:
        self.method = method
        self.states = states
        self.random_state = random_state
        self.time_axis = time_axis
        self.missing_labels = missing_labels
        self.class_labels = class_labels
        self.verbose = verbose
        self._set_options(options)

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, unlabeled: Any = None, vectors: Any = None
    ) -> "SequenceClassifier":
        """Learns from all of `X`.

        Args:
          X: a list of [T, D] or [T] arrays, one [N, T, D] array, or a DataFrame.
          y: a label for each sequence. None, NaN, the number -1, "", "?" and "NA" are unlabeled; a set holds the
            possible classes. A Series whose index holds the ids is matched by id. By default, the labels that `X`
            carries: a DataFrame's `label` column.
          sample_weight: how much each sequence counts. One of weight 0 is left out.
          unlabeled: a pool too large for memory, such as a memory-mapped [N, T, D] array, to be read in slices.
            For ssl_hmm, ssl_hcrf and iha.
          vectors: [N, S] your own embedding of each sequence, for auto. The model then needs them to predict.
        """
        reading = self._reading()
        options = self._options() | ({} if self.states is None else {"states": self.states})
        corpus = _labeled(with_vectors(as_corpus(X, reading), X, vectors), X, y, sample_weight, reading.marks)
        kept, targets = training_set(corpus, reading.marks, y)
        with self._progress():
            model, found = fit_classifier(kept, targets, reading, self.method, options, self._seed(), unlabeled)
        classes = np.zeros(len(corpus), int)
        classes[corpus.weights > 0] = found
        if len(kept) < len(corpus):
            classes[corpus.weights == 0] = model.frame_scores(corpus.take(corpus.weights == 0)).argmax(1)
        self.transduction_ = targets.classes[classes]
        return self._holding(model)

    def predict(self, X: Any, vectors: Any = None) -> np.ndarray:
        """[N] the likeliest class of each sequence."""
        return self._model.classes[self._apply(Classifier.frame_scores, X, vectors).argmax(1)]

    def predict_proba(self, X: Any, vectors: Any = None) -> np.ndarray:
        """[N, C] calibrated probabilities, in the order of `classes_`."""
        return self._apply(Classifier.probabilities, X, vectors)

    def novelty(self, X: Any, vectors: Any = None) -> np.ndarray:
        """[N] a score for "none of these classes": about 0 for a typical sequence, and suspect past 4 or so."""
        return self._apply(Classifier.novelty, X, vectors)

    def align(self, X: Any, vectors: Any = None) -> list[np.ndarray]:
        """For each sequence, [T] the state of each frame within the predicted class."""
        return self._apply(Classifier.alignments, X, vectors)

    def stream(self) -> Stream:
        """Follows one sequence frame by frame. It needs a method that uses the frames as given, so not "auto"."""
        return Stream(self._model)

    def suggest(self, X: Any, y: Any = None, count: int = 10, vectors: Any = None) -> np.ndarray:
        """The indices of up to `count` sequences that are most worth labeling, given the labels `y` so far."""
        corpus = self._labeled_input(X, y, None, vectors)
        is_labeled = np.array([len(possible_classes(label)) == 1 for label in corpus.labels])
        with self._progress():
            return suggest_sequences(self._model, corpus, is_labeled, count)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None, vectors: Any = None) -> float:
        """Accuracy on the sequences that have a label. Any class in a set of possible ones is right."""
        corpus = self._labeled_input(X, y, sample_weight, vectors)
        counted = corpus.weights * [label is not None for label in corpus.labels]
        if not counted.any():
            raise ValueError("There are no labels to score against.")
        classes = self.classes_.tolist()
        accepted = {label: as_classes(possible_classes(label), classes) for label in set(corpus.labels)}
        pairs = zip(self.predict(corpus).tolist(), corpus.labels, strict=True)
        right = [found in accepted[label] for found, label in pairs]
        return float(np.average(right, weights=counted))

    @classmethod
    def load(cls, path: PathLike, views: Iterable[View] = ()) -> "SequenceClassifier":
        """The estimator that `save` or `ssl-seq fit` wrote, ready to predict. Pass any `views` of your own."""
        model = load_model(path, "classifier", views)
        reading = {name: getattr(model.reading, name) for name in _READING}
        return cls(model.method, **reading, **model.options)._holding(model)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = tags.input_tags.allow_nan = True
        tags.target_tags.required = False
        return tags

    @property
    def _model(self) -> Classifier:
        return self._fitted()

    def _holding(self, model: Classifier) -> "SequenceClassifier":
        self.model_, self.classes_, self.n_features_in_ = model, model.classes, len(model.standardizer.center)
        self.__dict__.pop("feature_names_in_", None)
        if model.channels:
            self.feature_names_in_ = np.array(model.channels, object)
        return self

    def _reading(self) -> ReadOptions:
        return ReadOptions(**{name: getattr(self, name) for name in _READING})

    def _input(self, X: Any, vectors: Any) -> Corpus:
        corpus, timing = as_corpus(X, self._model.read_options(self._reading())), self._model.timing
        if timing and timing.length > 1 and _is_bare_column(X, corpus):
            raise ValueError(
                f"X would be {len(corpus)} sequences of one frame each. Put a single sequence in a list: [X]."
            )
        return with_vectors(corpus, X, vectors)

    def _labeled_input(self, X: Any, y: Any, sample_weight: Any, vectors: Any) -> Corpus:
        marks = self._model.read_options(self._reading()).marks
        return _labeled(self._input(X, vectors), X, y, sample_weight, marks)

    def _apply(self, function: Callable[[Classifier, Corpus], Any], X: Any, vectors: Any) -> Any:
        with self._progress():
            return function(self._model, self._input(X, vectors))


def _is_bare_column(X: Any, corpus: Corpus) -> bool:
    """Whether `X` is one [T, 1] table of numbers, which has been read as T sequences."""
    if len(corpus) == 1 or corpus.lengths.max() > 1:
        return False
    return getattr(X, "shape", ())[1:] == (1,) or (
        isinstance(X, list) and isinstance(X[0], list) and np.ndim(X[0]) == 1
    )


def _labeled(corpus: Corpus, X: Any, y: Any, sample_weight: Any, marks: Marks) -> Corpus:
    """The `corpus` of `X`, with the labels and the weights that are given in place of its own."""
    if isinstance(X, Corpus):  # Its reader has judged its labels already, and a header may have declared the class NA.
        marks = marks.keeping(label for label in set(X.labels) if label != "-1")
    labels = read_labels(corpus.labels if y is None else in_order_of(y, X, corpus), len(corpus), marks)
    weights = checked_weights(in_order_of(sample_weight, X, corpus), len(corpus))
    return dataclasses.replace(corpus, labels=labels, weights=corpus.weights if weights is None else weights)
