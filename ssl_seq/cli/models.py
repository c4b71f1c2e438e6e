"""What the commands that use a model share: opening it, reading its input, and writing results."""

import contextlib
import io
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TextIO

from absl import flags

from ssl_seq.cli.options import define_reading_flags, read_options
from ssl_seq.cli.sentences import conll_options, define_column_flags
from ssl_seq.features.tokens.text import Text, as_text
from ssl_seq.io import Corpus, atomic_write, read_sequences
from ssl_seq.io.conll import TaggedFile, read_conll
from ssl_seq.io.files import naming
from ssl_seq.io.model_file import open_model
from ssl_seq.predictor.classifier import Classifier
from ssl_seq.predictor.classifier_file import stored_classifier
from ssl_seq.predictor.tagger import Tagger
from ssl_seq.predictor.tagger_file import stored_tagger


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
    with open_model(values.model) as (header, arrays):
        model = (stored_classifier if header["kind"] == "classifier" else stored_tagger)(header, arrays)
    if isinstance(model, Classifier):
        corpus = read_sequences(values.input, read_options(values))
        with naming(values.input):
            return ToClassify(model, model.matched(corpus))
    count = model.featurizer.columns  # A model that was fitted in Python has seen no file.
    layout = header.get("layout") or {"width": count + 1, "columns": range(count), "tag_column": count}
    file = read_conll(values.input, conll_options(values), layout)
    return ToTag(model, file, as_text(file.sentences))


def check_target(values: flags.FlagValues, target: str, *sources: str) -> None:
    """Refuses, before any work, a file to write that is also one to read, or that has no folder to go in."""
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
    if Path(path).is_dir() or not Path(path).resolve().parent.is_dir():
        raise ValueError(f"--{target} {path} is {'a folder' if Path(path).is_dir() else 'in no existing folder'}")


@contextlib.contextmanager
def results(values: flags.FlagValues) -> Iterator[TextIO]:
    """Collects a command's results, and writes them as UTF-8 only once it has succeeded."""
    for target in ("output", "plot"):
        if target in values:
            check_target(values, target, "model", "input")
    yield (text := io.StringIO())
    with atomic_write(values.output) if values.output else contextlib.nullcontext(sys.stdout.buffer) as file:
        file.write(text.getvalue().encode())
