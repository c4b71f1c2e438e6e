"""Fits a classifier to sequences, or a tagger to sentences, and saves it.

ssl-seq fit --train gestures.csv --model gestures.model      # an empty label, or ?, is unlabeled
ssl-seq fit --train few.ts --unlabeled many.ts --method iha --states 6 --model m
ssl-seq fit --train tagged.conll --unlabeled text.conll --model tagger.model
"""

import collections
import dataclasses
import sys
import time
from pathlib import Path

import numpy as np
from absl import flags

from ssl_seq.cli.models import check_target
from ssl_seq.cli.options import define_method_flags, define_reading_flags, method_options, read_options
from ssl_seq.cli.sentences import conll_options, define_column_flags, template_text
from ssl_seq.features.tokens.tags import as_tags
from ssl_seq.features.tokens.text import as_text
from ssl_seq.io import match_channels, read_sequences
from ssl_seq.io.checks import join_corpora
from ssl_seq.io.conll import is_conll, read_conll
from ssl_seq.io.files import naming
from ssl_seq.methods.making import make_methods
from ssl_seq.methods.registry import METHODS
from ssl_seq.methods.tagging.registry import TAGGERS
from ssl_seq.predictor.classifier_file import save_classifier
from ssl_seq.predictor.classifier_fitting import fit_classifier
from ssl_seq.predictor.tagger import fit_tagger
from ssl_seq.predictor.tagger_file import save_tagger
from ssl_seq.predictor.targets import encode_targets

_KINDS = [*METHODS.values(), *TAGGERS.values()]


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


def _fit_classifier(values: flags.FlagValues) -> None:
    options = method_options(values, _KINDS)
    make_methods([values.method], options, METHODS)  # A slip in the flags is reported before a long read.
    corpus = read_sequences(values.train, read_options(values))
    labels: list = list(corpus.labels)
    if separator := values.label_separator:
        labels = [label and {part.strip() for part in label.split(separator)} - {""} for label in labels]
    if values.unlabeled:
        more = read_sequences(values.unlabeled, read_options(values))
        with naming(values.unlabeled):
            corpus = join_corpora([corpus, match_channels(more, corpus.channels, corpus.frames.shape[1])])
        labels += [None] * len(more)
    with naming(values.train):
        targets = encode_targets(labels, len(corpus))
    counts = collections.Counter(targets.classes[targets.labels[targets.labels >= 0]].tolist())
    listed = ", ".join(f"{label} ({count})" for label, count in sorted(counts.items())[:30])
    channels = ", ".join(corpus.channels[:30]) if corpus.channels else corpus.frames.shape[1]
    _say(f"Fitting {values.method} to {len(corpus):,} sequences, {counts.total():,} of them labeled")
    _say(f"Channels: {channels}\nClasses: {listed}{', ...' * (len(counts) > 30)}")
    save_classifier(values.model, fit_classifier(corpus, targets, values.method, options, values.seed)[0])


def _fit_tagger(values: flags.FlagValues) -> None:
    options = method_options(values, _KINDS[::-1])
    make_methods([values.method], options, TAGGERS)
    file = read_conll(values.train, conll_options(values))
    plain = dataclasses.replace(conll_options(values), columns=None, tag_column=None)
    more = read_conll(values.unlabeled, plain, file.layout).sentences if values.unlabeled else []
    with naming(values.train):
        text = as_text(file.sentences + more)
        tags = as_tags(file.tags + [None] * len(more), text)
    tagged = np.count_nonzero(tags.known_counts(text))
    _say(f"Fitting {values.method} to {len(text.lengths):,} sentences, {tagged:,} of them tagged")
    save_tagger(
        values.model, fit_tagger(text, tags, values.method, options, template_text(values), values.seed), file.layout
    )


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
    (_fit_tagger if is_conll(values.train, values.format) else _fit_classifier)(values)
    _say(f"Saved {values.model} after {time.perf_counter() - start:.1f} s")
