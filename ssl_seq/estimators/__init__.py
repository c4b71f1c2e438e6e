"""Estimators in the style of scikit-learn."""

from ssl_seq.estimators.classifier import SequenceClassifier
from ssl_seq.estimators.splitting import LabeledKFold
from ssl_seq.estimators.tagger import SequenceTagger

__all__ = ["LabeledKFold", "SequenceClassifier", "SequenceTagger"]
