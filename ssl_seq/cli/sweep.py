"""Compares methods over many random labeled subsets, the same ones for every method.

  ssl-seq sweep --dataset japanese_vowels --methods hmm,iha --labels_per_class 2 --runs 20
  ssl-seq sweep --train train.csv --test test.csv --methods hmm,auto --output results
  ssl-seq sweep --dataset cantonese --methods hmm,crf,auto --sentences 50   # tagging; or --train x.conll --test y.conll

The same command resumes a sweep whose --output folder was left unfinished.
"""

import warnings
from pathlib import Path

import numpy as np
from absl import flags

from ssl_seq.cli.binary import write_stdout
from ssl_seq.cli.hosts import define_host_flags, join_as_flagged
from ssl_seq.cli.models import check_writable
from ssl_seq.cli.options import define_method_flags, define_reading_flags, method_options, read_options
from ssl_seq.cli.sweep_tagging import define_tagging_flags, is_tagging, tagging_plan
from ssl_seq.cli.sweeping import Plan, fingerprint, format_table, run_plan
from ssl_seq.datasets import DATASET_NAMES, Dataset, load_dataset
from ssl_seq.datasets.problems import Encoded, cut, encode
from ssl_seq.datasets.version_1 import encode_as_version_1
from ssl_seq.io import match_channels, read_sequences
from ssl_seq.io.files import naming
from ssl_seq.io.sweep_folder import stored_settings
from ssl_seq.methods.registry import METHODS
from ssl_seq.predictor.digests import seen_sequences, sequence_digests
from ssl_seq.predictor.progress import showing_progress
from ssl_seq.runtime.devices import is_first_host, is_only_host
from ssl_seq.sweeps.subsets import draw_subsets
from ssl_seq.training import make_methods


def define_flags(values: flags.FlagValues) -> None:
    to: dict = {"flag_values": values}
    sources = f"{', '.join(DATASET_NAMES)}, an .npz file or a folder of images."
    flags.DEFINE_string("dataset", None, f"{sources} By default japanese_vowels.", **to)
    flags.DEFINE_string("train", None, "A file of training sequences, instead of --dataset.", **to)
    flags.DEFINE_string("test", None, "A file of test sequences, with --train.", **to)
    flags.DEFINE_list("methods", "hmm,iha,auto", f"Any of {', '.join(METHODS)}.", **to)
    flags.DEFINE_string("labels_per_class", "5", "Labels that each run sees in each class, or `all`.", **to)
    flags.DEFINE_integer("pool_per_class", None, "Use at most so many training sequences per class.", 1, **to)
    flags.DEFINE_integer("runs", 20, "Random labeled subsets.", 1, **to)
    flags.DEFINE_integer("seed", 0, "Seed of the subsets and the fits.", 0, 2**31 - 1, **to)
    flags.DEFINE_string("output", None, "A folder for results.csv, curves.csv, a plot and the settings.", **to)
    flags.DEFINE_boolean("curves", True, "With --output, test every round and not only the last.", **to)
    define_method_flags(values, METHODS.values())
    define_reading_flags(values)
    define_host_flags(values)
    define_tagging_flags(values)


def label_count(text: str) -> int | None:
    """The value of a flag such as --labels_per_class; None for all."""
    if text != "all" and not (text.isdecimal() and int(text) > 0):
        raise ValueError(f"the number of labels must be at least 1, or `all`, not {text!r}")
    return None if text == "all" else int(text)


def _dataset(values: flags.FlagValues) -> Dataset:
    options = read_options(values)
    if values.train is None:
        return load_dataset(values.dataset or "japanese_vowels", options)
    train = read_sequences(values.train, options)
    test = read_sequences(values.test, options.after(train.channels))
    with naming(values.test):
        test = match_channels(test, train.channels, train.frames.shape[1])
    labeled = sequence_digests(train, np.flatnonzero([label is not None for label in train.labels]))
    if count := seen_sequences(labeled, test).sum():
        warnings.warn(f"{count:,} test sequences are training ones too, which flatters every method", stacklevel=1)
    return Dataset(Path(values.train).name, train, test)


def _encoded(dataset: Dataset, output: str | None) -> Encoded:
    """A sweep that release 0.1.0 began goes on with the frames as that release prepared them."""
    encoded = encode(dataset)
    stored = stored_settings(Path(output)).get("data_fingerprint") if output and is_only_host() else None
    if stored is None or stored == fingerprint(encoded.problem):
        return encoded
    older = encode_as_version_1(dataset)
    if stored != fingerprint(older.problem):
        return encoded
    warnings.warn(f"{output} is from release 0.1.0, whose preprocessing it keeps; see the changelog", stacklevel=1)
    return older


def _plan(values: flags.FlagValues) -> Plan:
    if is_tagging(values):
        return tagging_plan(values, label_count(values.sentences), label_count(values.pool_sentences))
    per_class, dataset = label_count(values.labels_per_class), _dataset(values)
    with naming(dataset.name):
        read_options(values).marks.refuse_doubtful(dataset.train.labels)
    problem, classes, states = _encoded(cut(dataset, values.pool_per_class), values.output)
    methods = make_methods(values.methods, method_options(values, METHODS.values()), METHODS, {"states": states})
    subsets = draw_subsets(np.asarray(problem.labels), per_class, values.runs, values.seed, classes)
    title = f"{dataset.name}, {values.labels_per_class} labels per class, {values.runs} runs"
    return Plan(title, methods, problem, subsets, values.seed, fingerprint(problem))


def main(values: flags.FlagValues) -> None:
    if (values.train is None) != (values.test is None) or (values.train and values.dataset):
        raise ValueError("give either --dataset, or both --train and --test")
    if not values.methods:
        raise ValueError("--methods names no method")
    join_as_flagged(values)
    if values.output and is_first_host():
        folder = Path(values.output).resolve()
        check_writable(next(path for path in (folder, *folder.parents) if path.exists()), f"--output {values.output}")
    with showing_progress("Reading the data"):
        plan = _plan(values)
    results = run_plan(plan, Path(values.output) if values.output else None, bool(values.curves and values.output))
    if is_first_host():
        write_stdout(f"{plan.title}\n{format_table(results)}\n")
