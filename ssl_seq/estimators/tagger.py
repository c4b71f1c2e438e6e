"""`SequenceTagger`."""

from typing import Any

import numpy as np
from sklearn.utils import Tags

from ssl_seq.core.labels import Marks, as_classes
from ssl_seq.estimators.base import MethodEstimator, checked_weights
from ssl_seq.io.files import PathLike
from ssl_seq.metrics.spans import token_accuracy
from ssl_seq.predictor.saving import load_model
from ssl_seq.predictor.tagger import Tagger, Weight, fit_tagger
from ssl_seq.predictor.targets import class_array
from ssl_seq.tagging.methods.base import TaggingMethod
from ssl_seq.tagging.tags import as_tags
from ssl_seq.tagging.text import Text, as_text


def _text(sentences: Any) -> Text:
    """A sentence may also be a pandas DataFrame, with a row for each token."""
    if hasattr(sentences, "columns") or isinstance(sentences, str) or not hasattr(sentences, "__iter__"):
        raise ValueError(f"Expected a list of sentences, each a list of tokens, not a {type(sentences).__name__}.")
    return as_text(x.to_numpy().tolist() if hasattr(x, "columns") else x for x in sentences)


class SequenceTagger(MethodEstimator):
    """Tags every token of a sentence, learning from tagged, partly tagged and untagged sentences.

    A sentence is a list of tokens. A token is a string, a tuple of column strings with the word first, or a dict of
    features.

    Args:
      method: "auto", "hmm", "local_crf", "hybrid", "crf", "entropy_crf", "iha", "cascade", or a `TaggingMethod`.
      template: the text of a CRF++ template. By default, built-in features.
      random_state: the seed.
      missing_labels, class_labels, verbose: as for `SequenceClassifier`.
      **options: the method's options, such as `solver="lbfgs"`.

    Attributes:
      classes_: the sorted tags.
      n_features_in_: the number of columns in a token.
      history_: the objective at each step of training, as a DataFrame.
      model_: the fitted `Tagger`, which holds the weights.
    """

    def __init__(
        self,
        method: str | TaggingMethod = "auto",
        template: str | None = None,
        random_state: Any = 0,
        *,
        missing_labels: Any = (),
        class_labels: Any = (),
        verbose: Any = False,
        **options: Any,
    ) -> None:
        self.method = method
        self.template = template
        self.random_state = random_state
        self.missing_labels = missing_labels
        self.class_labels = class_labels
        self.verbose = verbose
        self._set_options(options)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "SequenceTagger":
        """Learns from all the sentences `X`.

        Args:
          y: for each sentence a list of tags, with None for an unknown one; or None for an untagged sentence.
          sample_weight: how much each sentence counts.
        """
        text, marks = _text(X), Marks(self.missing_labels, self.class_labels)
        tags, weights = as_tags(y, text, marks), checked_weights(sample_weight, len(text.lengths))
        with self._progress():
            model = fit_tagger(text, tags, marks, self.method, self._options(), self.template, self._seed(), weights)
        return self._holding(model)

    def predict(self, X: Any) -> list[list[Any]]:
        """The tags of each sentence."""
        with self._progress():
            return self._model.tag(_text(X))

    def predict_proba(self, X: Any) -> list[np.ndarray]:
        """For each sentence, [T, tags] probabilities in the order of `classes_`."""
        text = _text(X)
        return text.split(self._model.marginals(text))

    def predict_marginals(self, X: Any) -> list[list[dict[Any, float]]]:
        """For each token of each sentence, a dict from tag to probability, as in sklearn-crfsuite."""
        tags = self._model.scheme.tags
        return [[dict(zip(tags, row, strict=True)) for row in rows.tolist()] for rows in self.predict_proba(X)]

    def predict_confidence(self, X: Any) -> np.ndarray:
        """[N] the model's probability that the whole of a sentence is tagged right."""
        return self._model.confidence(_text(X))

    def predict_n_best(self, X: Any, count: int = 5) -> list[list[tuple[list[Any], float]]]:
        """For each sentence, up to `count` pairs of a tagging and its probability, the likeliest first."""
        return self._model.n_best(_text(X), count)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy over the tokens that have a tag. One that was not seen in training counts as wrong."""
        text, known = _text(X), self._model.scheme.tags
        tags = as_tags(y, text, self._model.marks.keeping(known))
        weights = checked_weights(sample_weight, len(text.lengths))
        truth = text.split(tags._replace(names=as_classes(tags.names, known)).listed())
        return token_accuracy(truth, self._model.tag(text), weights)

    def strongest_weights(self, count: int = 20) -> list[Weight]:
        """(feature, tag, weight) for the features that most favour a tag."""
        return self._model.strongest_weights(count)

    @classmethod
    def load(cls, path: PathLike) -> "SequenceTagger":
        """The estimator that `save` or `ssl-seq fit` wrote, ready to predict."""
        model = load_model(path, "tagger")
        return cls(model.method, model.template, **model.marks._asdict(), **model.options)._holding(model)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.dict = tags.target_tags.required = True
        return tags

    @property
    def _model(self) -> Tagger:
        return self._fitted()

    def _holding(self, model: Tagger) -> "SequenceTagger":
        self.model_, self.classes_ = model, class_array(model.scheme.tags)
        self.n_features_in_ = model.featurizer.columns
        return self
