"""What the commands that use a model share: opening it, reading its input, and writing results."""

import contextlib
import dataclasses
import io
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TextIO

from absl import flags

from ssl_seq.cli.binary import write_stdout
from ssl_seq.cli.options import define_reading_flags, read_options
from ssl_seq.cli.sentences import conll_options, define_column_flags
from ssl_seq.io import Corpus, atomic_write, read_sequences
from ssl_seq.io.conll import TaggedFile, read_conll
from ssl_seq.io.files import naming
from ssl_seq.predictor.classifier import Classifier
from ssl_seq.predictor.progress import showing_progress
from ssl_seq.predictor.saving import load_model
from ssl_seq.predictor.tagger import Tagger
from ssl_seq.tagging.text import Text, as_text


def define_model_flags(values: flags.FlagValues, input_doc: str, module: str) -> None:
    to: dict = {"flag_values": values, "module_name": module}
    flags.DEFINE_string("model", None, "A model file from `ssl-seq fit`.", required=True, **to)
    flags.DEFINE_string("input", None, input_doc, required=True, **to)
    flags.DEFINE_string("output", None, "Write to this file, in one piece, instead of standard output.", **to)
    define_reading_flags(values)
    define_column_flags(values)


class ToClassify(NamedTuple):
    """A classifier and its input."""

    model: Classifier
    corpus: Corpus


class ToTag(NamedTuple):
    """A tagger and its input."""

    model: Tagger
    file: TaggedFile
    text: Text


def model_and_input(values: flags.FlagValues) -> ToClassify | ToTag:
    model = load_model(values.model)
    if isinstance(model, Classifier):
        corpus = read_sequences(values.input, model.read_options(read_options(values)))
        with naming(values.input):
            return ToClassify(model, model.matched(corpus))
    count = model.featurizer.columns  # A model that was fitted in Python has seen no file.
    layout = model.layout or {"width": count + 1, "columns": range(count), "tag_column": count}
    if count == 1:
        layout = {"values": list(map(str, model.scheme.tags))} | layout
    options = conll_options(values)
    marks = options.marks.following(model.marks.keeping(model.scheme.tags))
    file = read_conll(values.input, dataclasses.replace(options, marks=marks), layout)
    with naming(values.input):
        return ToTag(model, file, as_text(file.sentences))


def check_target(values: flags.FlagValues, target: str, *sources: str) -> None:
    """Refuses, before any work, a file to write that is also one to read, or that cannot be written."""
    if (path := values[target].value) is None:
        return
    for source in sources:
        if (
            (other := values[source].value)
            and os.path.exists(path)
            and os.path.exists(other)
            and os.path.samefile(path, other)
        ):
            raise ValueError(f"--{target} would overwrite --{source}, {path}")
    if Path(path).is_dir():
        raise ValueError(f"--{target} {path} is a folder")
    if Path(path).is_file() or not Path(path).exists():
        check_writable(Path(path).resolve().parent, f"--{target} {path}")


def check_writable(folder: Path, purpose: str) -> None:
    """Tries it: permission bits say nothing of a read-only disk."""
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        cause = f"cannot be written ({error.strerror})" if folder.is_dir() else "is in no existing folder"
        raise ValueError(f"{purpose} {cause}; choose another place") from None


@contextlib.contextmanager
def results(values: flags.FlagValues) -> Iterator[TextIO]:
    """Collects a command's results, with progress if it takes long, and writes them only once it has succeeded."""
    for target in ("output", "plot"):
        if target in values:
            check_target(values, target, "model", "input")
    with showing_progress(f"Reading {values.input}"):
        yield (text := io.StringIO())
    if not values.output:
        return write_stdout(text.getvalue())
    with atomic_write(values.output) as file:
        file.write(text.getvalue().encode())
