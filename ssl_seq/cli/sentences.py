"""Reads sentences for a tagger, with or without the column of tags that its training file had."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from absl import flags

from ssl_seq.io.conll import ConllOptions, TaggedFile, read_conll
from ssl_seq.io.files import format_suffix, naming, read_text


def define_column_flags(values: flags.FlagValues) -> None:
    to: dict = {"flag_values": values}
    flags.DEFINE_list("columns", None, "Tagging: the columns of a token, from 0. By default all but the tags.", **to)
    flags.DEFINE_integer("tag_column", None, "Tagging: the tags' column. By default the last, or UPOS.", 0, **to)


def conll_options(values: flags.FlagValues) -> ConllOptions:
    if not all(column.strip().isdecimal() for column in values.columns or ()):
        raise ValueError(f"--columns must be numbers from 0, not {','.join(values.columns)}")
    columns = tuple(map(int, values.columns)) if values.columns else None
    return ConllOptions(columns, values.tag_column, True, values.encoding or "utf-8", values.format)


def template_text(values: flags.FlagValues) -> str | None:
    if values.template is None:
        return None
    with naming(values.template):
        return read_text(Path(values.template), values.encoding or "utf-8")


def read_like(path: str, options: ConllOptions, layout: Mapping[str, Any]) -> TaggedFile:
    """Reads a file whose columns are those of the training file, less perhaps the tags, unless `options` name others.

    Args:
      layout: the training file's `width`, `columns` and `tag_column`.
    """
    untagged = read_conll(path, dataclasses.replace(options, tagged=False))
    width, columns, tags = untagged.layout["width"], layout["columns"], layout["tag_column"]
    if (
        options.tag_column is not None
        or (options.format or format_suffix(Path(path))[1:]) == "conllu"
        and width != layout["width"]
    ):
        return read_conll(path, options)
    if width == layout["width"] and tags not in (options.columns or ()):
        return read_conll(
            path, dataclasses.replace(options, columns=options.columns or tuple(columns), tag_column=tags)
        )
    if options.columns or width == len(columns):
        return untagged
    if width == layout["width"] - 1:
        return read_conll(
            path, dataclasses.replace(options, columns=tuple(x - (x > tags) for x in columns), tagged=False)
        )
    raise ValueError(f"{path}: it has {width} columns, but the training file had {layout['width']}; pass --columns")
