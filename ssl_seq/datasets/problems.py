"""Turns a data set into what a sweep runs on."""

import collections
import dataclasses
from typing import NamedTuple

import jax
import numpy as np

from ssl_seq.core import Sequences, from_flat
from ssl_seq.core.labels import as_classes
from ssl_seq.datasets.dataset import Dataset
from ssl_seq.features.standardize import Standardizer, fit_standardizer
from ssl_seq.io import Corpus, match_channels
from ssl_seq.io.timing import fit_timing, retimed
from ssl_seq.methods.options import states_for
from ssl_seq.sweeps.classification import Classification, make_classification


class Encoded(NamedTuple):
    problem: Classification
    classes: list[str]
    states: int | tuple[int, ...]  # The data set's own chain lengths, or else ones that suit its sequences.


def cut(
    dataset: Dataset, pool_per_class: int | None = None, test_per_class: int | None = None, classes: int | None = None
) -> Dataset:
    """At most so many sequences of each of the commonest `classes`. A smaller cut is part of a larger one."""
    counts = collections.Counter(label for label in dataset.train.labels if label is not None)
    dropped = set(counts) - {label for label, _ in counts.most_common(classes)}

    def part(corpus: Corpus, per_class: int | None) -> Corpus:
        random, keep = np.random.RandomState(0), np.zeros(len(corpus), bool)
        for label in dict.fromkeys(corpus.labels):
            rows = random.permutation(np.flatnonzero(corpus.labels == label))
            keep[rows[: None if label is None else per_class]] = label not in dropped
        return corpus.take(keep)

    return dataclasses.replace(
        dataset, train=part(dataset.train, pool_per_class), test=part(dataset.test, test_per_class)
    )


def encode(dataset: Dataset, standardize: Standardizer | None = None) -> Encoded:
    """Standardises the frames on the pool and numbers the classes. Unlabeled test sequences are left out."""
    classes = sorted({label for label in dataset.train.labels if label is not None})
    if len(classes) < 2:
        found = f"only the class {classes[0]!r}" if classes else "no labels"
        raise ValueError(f"the training set of {dataset.name} has {found}; a sweep needs at least two classes")
    test = dataset.test.take(np.array([label is not None for label in dataset.test.labels], bool))
    if not len(test):
        raise ValueError(f"the test set of {dataset.name} has no labels")
    test = match_channels(test, dataset.train.channels, dataset.train.frames.shape[1])
    timing, codes = fit_timing(dataset.train), {label: code for code, label in enumerate(classes)}
    train, test = retimed(dataset.train, timing), retimed(test, timing)
    standardize = standardize or fit_standardizer(train.frames, train.lengths)

    def part(corpus: Corpus) -> tuple[Sequences, np.ndarray]:
        frames = standardize(corpus.frames, jax.dtypes.canonicalize_dtype(float))
        return from_flat(frames, corpus.lengths), np.array(
            [codes.get(x, -1) for x in as_classes(corpus.labels, classes)]
        )

    states = dataset.states or states_for(train.lengths)
    per_class = tuple(states[label] for label in classes) if isinstance(states, dict) else states
    return Encoded(make_classification(*part(train), *part(test)), classes, per_class)
