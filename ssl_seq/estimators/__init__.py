"""Estimators in the style of scikit-learn."""

from ssl_seq.estimators.classifier import SequenceClassifier

__all__ = ["SequenceClassifier"]
