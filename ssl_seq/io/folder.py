"""Reads a folder with one file per sequence."""

import dataclasses
import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ssl_seq.io.arrays import from_list, refuse_transposed
from ssl_seq.io.bookkeeping import without_bookkeeping
from ssl_seq.io.checks import join_corpora
from ssl_seq.io.columns import known_keys
from ssl_seq.io.corpus import Corpus
from ssl_seq.io.delimited import parse_table
from ssl_seq.io.files import format_suffix, naming, read_bytes, read_text, visible_entries
from ssl_seq.io.limits import check_size
from ssl_seq.io.npz import read_npy
from ssl_seq.io.options import ReadOptions, as_label
from ssl_seq.io.parquet import read_parquet
from ssl_seq.io.tables import sequence_from_table

_SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", ".npy")
_UNLABELED = ("unlabeled", "unlabelled")


def read_folder(folder: Path, options: ReadOptions) -> Corpus:
    """An unchecked corpus. A file's id is its path in the folder, and its label the name of its subfolder."""
    parts: dict[str, Corpus] = {}
    frames, has_tables = 0, False
    for path, label in _sequence_files(folder, options):
        relative = path.relative_to(folder)
        name = relative.as_posix()[: relative.as_posix().lower().rindex(format_suffix(path))]
        with naming(relative):
            if name in parts:
                raise ValueError(f"another file is also the sequence {name}")
            parts[name] = _with_label(_read_sequence(path, name, options), label)
        has_tables |= format_suffix(path) != ".npy"
        frames += len(parts[name].frames)
        check_size(frames, parts[name].frames.shape[1])
    if not parts:
        raise ValueError(f"it holds no sequence files ({', '.join(_SUFFIXES)})")
    corpus = join_corpora(list(parts.values()))
    if corpus.channels is None:
        refuse_transposed(corpus, options.time_axis)
    return without_bookkeeping(corpus, options) if has_tables else corpus


def _sequence_files(folder: Path, options: ReadOptions) -> Iterator[tuple[Path, str | None]]:
    for entry in visible_entries(folder):
        is_class = entry.is_dir() and entry.name.casefold() not in _UNLABELED
        label = as_label(entry.name, options.marks) if is_class else None
        for path in visible_entries(entry) if entry.is_dir() else [entry]:
            if path.is_dir():
                raise ValueError(f"{path.relative_to(folder)} is nested too deep; expected one subfolder per class")
            if format_suffix(path) not in _SUFFIXES:
                raise ValueError(f"{path.relative_to(folder)} is not a sequence file ({', '.join(_SUFFIXES)})")
            yield path, label


def _read_sequence(path: Path, name: str, options: ReadOptions) -> Corpus:
    if format_suffix(path) == ".npy":
        frames = read_npy(io.BytesIO(read_bytes(path)))
        frames = frames.astype(np.float64) if frames.dtype.kind == "f" else frames
        return from_list([frames], options.time_axis, np.array([name], object))
    if format_suffix(path) == ".parquet":
        table = read_parquet(path)
    else:
        table = parse_table(read_text(path, options.encoding), options, known_keys(options))
    sequence = sequence_from_table(table, options, name)
    is_transposed = options.time_axis == 2 and sequence.channels is None  # Bare numbers, with a row for each channel.
    return from_list([sequence.frames], 2, sequence.ids) if is_transposed else sequence


def _with_label(sequence: Corpus, label: str | None) -> Corpus:
    if label is None:
        return sequence
    if sequence.labels[0] not in (None, label):
        raise ValueError(f"its label column says {sequence.labels[0]!r}, but its folder says {label!r}")
    return dataclasses.replace(sequence, labels=np.array([label], object))
