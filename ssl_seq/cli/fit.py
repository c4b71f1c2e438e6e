"""Fits a classifier to sequences, or a tagger to sentences, and saves it.

ssl-seq fit --train gestures.csv --model gestures.model      # an empty label, ? or NA is unlabeled
ssl-seq fit --train few.ts --unlabeled many.ts --method iha --states 6 --model m
ssl-seq fit --train tagged.conll --unlabeled text.conll --model tagger.model
"""

import collections
import dataclasses
import sys
import time
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from absl import flags

from ssl_seq.cli.models import check_target
from ssl_seq.cli.options import define_method_flags, define_reading_flags, method_options, read_options
from ssl_seq.cli.sentences import conll_options, define_column_flags, template_text
from ssl_seq.io import Corpus, ReadOptions, match_channels, read_sequences
from ssl_seq.io.checks import join_corpora
from ssl_seq.io.conll import is_conll, read_conll
from ssl_seq.io.files import naming
from ssl_seq.io.timing import fit_timing
from ssl_seq.methods.registry import METHODS
from ssl_seq.predictor.classifier_fitting import fit_classifier, training_set
from ssl_seq.predictor.progress import showing_progress
from ssl_seq.predictor.saving import save_model
from ssl_seq.predictor.tagger import fit_tagger
from ssl_seq.predictor.targets import Targets, read_labels
from ssl_seq.tagging.methods.registry import TAGGERS
from ssl_seq.tagging.tags import as_tags
from ssl_seq.tagging.text import as_text
from ssl_seq.training import make_methods

_KINDS = [*METHODS.values(), *TAGGERS.values()]
_LISTED = 30


def define_flags(values: flags.FlagValues) -> None:
    to: dict = {"flag_values": values}
    flags.DEFINE_string("train", None, "Sequences or CoNLL sentences, some or all labeled.", required=True, **to)
    flags.DEFINE_string("unlabeled", None, "More of them, whose labels are not read.", **to)
    flags.DEFINE_string("model", None, "The model file to write.", required=True, **to)
    flags.DEFINE_string("method", "auto", f"Sequences: {', '.join(METHODS)}. Sentences: {', '.join(TAGGERS)}.", **to)
    flags.DEFINE_integer("seed", 0, "The random seed.", 0, 2**31 - 1, **to)
    flags.DEFINE_string("label_separator", None, "With `|`, the label a|b means one of the classes a and b.", **to)
    flags.DEFINE_string("template", None, "Tagging: a CRF++ template file. By default, built-in features.", **to)
    define_method_flags(values, _KINDS)
    define_reading_flags(values)
    define_column_flags(values)


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _training_corpus(values: flags.FlagValues, reading: ReadOptions) -> Corpus:
    corpus = read_sequences(values.train, reading)
    if separator := values.label_separator:
        sets = [label and {part.strip() for part in label.split(separator)} for label in corpus.labels]
        corpus = dataclasses.replace(corpus, labels=read_labels(sets, len(corpus), reading.marks))
    if not values.unlabeled:
        return corpus
    more = read_sequences(values.unlabeled, reading.after(corpus.channels))
    with naming(values.unlabeled):
        more = match_channels(more, corpus.channels, corpus.frames.shape[1])
        return join_corpora([corpus, dataclasses.replace(more, labels=np.full(len(more), None))])


def _summary(corpus: Corpus, targets: Targets, method: str) -> list[str]:
    """What was understood of the files, for the user to check."""
    counts = collections.Counter(targets.classes[targets.labels[targets.labels >= 0]].tolist())
    classes = [f"{label} ({count})" for label, count in sorted(counts.items())]
    lengths, step = corpus.lengths - corpus.padding, fit_timing(corpus).step
    spread = f"{lengths.min():,} to {lengths.max():,}" if np.ptp(lengths) else f"{lengths[0]:,}"
    return [
        f"Fitting {method} to {len(corpus):,} sequences, {counts.total():,} of them labeled",
        f"Lengths: {spread} frames" + ("" if step is None else f", at a time step of {step:.4g}"),
        f"Channels: {_listed(corpus.channels) if corpus.channels else corpus.frames.shape[1]}",
        f"Classes: {_listed(classes)}",
    ]


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:_LISTED]) + ", ..." * (len(names) > _LISTED)


def _fit_classifier(values: flags.FlagValues) -> None:
    options, reading = method_options(values, _KINDS), read_options(values)
    make_methods([values.method], options, METHODS)  # A slip in the flags is reported before a long read.
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always", UserWarning)
        corpus = _training_corpus(values, reading)
        with naming(values.train):
            corpus, targets = training_set(corpus, reading.marks)
    _say("\n".join([*_summary(corpus, targets, values.method), *dict.fromkeys(f"Note: {x.message}" for x in notes)]))
    save_model(values.model, fit_classifier(corpus, targets, reading, values.method, options, values.seed)[0])


def _fit_tagger(values: flags.FlagValues) -> None:
    options = method_options(values, _KINDS[::-1])
    make_methods([values.method], options, TAGGERS)
    reading = conll_options(values)
    file = read_conll(values.train, reading)
    plain = dataclasses.replace(reading, columns=None, tag_column=None)
    more = read_conll(values.unlabeled, plain, file.layout).sentences if values.unlabeled else []
    with naming(values.train):
        text = as_text(file.sentences + more)
        tags = as_tags(file.tags + [None] * len(more), text, reading.marks)
    tagged = np.count_nonzero(tags.known_counts(text))
    _say(f"Fitting {values.method} to {len(text.lengths):,} sentences, {tagged:,} of them tagged")
    _say(f"Lengths: {text.lengths.min():,} to {text.lengths.max():,} tokens\nTags: {_listed(tags.names)}")
    model = fit_tagger(text, tags, reading.marks, values.method, options, template_text(values), values.seed)
    save_model(values.model, dataclasses.replace(model, layout=file.layout))


def _refuse_other_files(path: Path) -> None:
    """A model, even a damaged one, may be replaced; a file of data that was named by mistake may not."""
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as file:
            if b"header.npy" not in file.read(64):
                raise ValueError(f"--model {path} exists and is not a model, so it is left as it is")


def main(values: flags.FlagValues) -> None:
    check_target(values, "model", "train", "unlabeled")
    _refuse_other_files(Path(values.model))
    start = time.perf_counter()
    with showing_progress(f"Reading {values.train}", every_stage=True):
        (_fit_tagger if is_conll(values.train, values.format) else _fit_classifier)(values)
    _say(f"Saved {values.model} after {time.perf_counter() - start:.1f} s")
