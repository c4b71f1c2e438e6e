"""The flags that say how to read sentences for a tagger."""

from pathlib import Path

from absl import flags

from ssl_seq.core.labels import Marks, as_tuple
from ssl_seq.io.conll import ConllOptions
from ssl_seq.io.files import naming, read_text


def define_column_flags(values: flags.FlagValues) -> None:
    to: dict = {"flag_values": values}
    flags.DEFINE_list("columns", None, "Tagging: the columns of a token, from 0. By default all but the tags.", **to)
    flags.DEFINE_integer("tag_column", None, "Tagging: the tags' column. By default the last, or UPOS.", 0, **to)


def conll_options(values: flags.FlagValues) -> ConllOptions:
    if not all(column.strip().isdecimal() for column in values.columns or ()):
        raise ValueError(f"--columns must be numbers from 0, not {','.join(values.columns)}")
    columns = tuple(map(int, values.columns)) if values.columns else None
    marks = Marks(as_tuple(values.missing_labels), as_tuple(values.class_labels))
    return ConllOptions(columns, values.tag_column, True, values.encoding or "utf-8", values.format, marks)


def template_text(values: flags.FlagValues) -> str | None:
    if values.template is None:
        return None
    with naming(values.template):
        return read_text(Path(values.template), values.encoding or "utf-8")
