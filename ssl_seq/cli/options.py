"""Flags that several commands share: the methods' options, and how files are read."""

import dataclasses
from collections.abc import Iterable
from typing import Any

from absl import flags

from ssl_seq.features.views import Features
from ssl_seq.io import ReadOptions
from ssl_seq.training import Method

_READING = {
    "sequence_column": "The column that tells the sequences apart, or several: a,b. By default `sequence`.",
    "label_column": "The column of labels. By default `label`.",
    "time_column": "The column that orders a sequence's frames. By default `time`.",
    "encoding": "The encoding of text files. By default UTF-8.",
    "delimiter": "The character between cells, or `tab`. By default the one in the header.",
    "decimal": "The decimal mark. By default the one that the numbers use.",
    "time_format": "A strptime format for the times, such as %d/%m/%Y.",
    "format": "The files' format. By default from their names.",
    "layout": "`long` for one row a frame, `wide` for one row a sequence. By default from the columns.",
    "channel_column": "In a melted table, the column that names each row's channel.",
    "row_order": "`time` sorts rows even where the clock seems to have gone back; `file` never sorts them.",
}


def define_reading_flags(values: flags.FlagValues) -> None:
    for name, doc in _READING.items():
        flags.DEFINE_string(name, None, doc, flag_values=values)
    to: dict = {"flag_values": values}
    flags.DEFINE_list("channels", None, "The columns to use as channels. By default those that hold a signal.", **to)
    flags.DEFINE_float("time_step", None, "The time between frames, whatever the times say.", **to)
    flags.DEFINE_integer("time_axis", None, "1 for arrays [sequences, time, channels]; 2 if time comes last.", **to)
    flags.DEFINE_list("missing_labels", None, "Further labels or tags that mean unlabeled, such as unknown.", **to)
    flags.DEFINE_list("class_labels", None, "Labels or tags that are classes, whatever they look like: NA.", **to)


def _given(values: flags.FlagValues, names: Iterable[str]) -> dict[str, Any]:
    return {name: values[name].value for name in names if values[name].value is not None}


def read_options(values: flags.FlagValues) -> ReadOptions:
    names = *_READING, "time_step", "time_axis", "missing_labels", "class_labels"
    return ReadOptions(**_given(values, names), channels=values.channels and tuple(values.channels))


def _fields(kinds: Iterable[type[Method]]) -> dict[str, dataclasses.Field]:
    fields: dict[str, dataclasses.Field] = {}
    for kind in kinds:
        fields = {field.name: field for field in dataclasses.fields(kind) if "doc" in field.metadata} | fields
    return fields


def define_method_flags(values: flags.FlagValues, kinds: Iterable[type[Method]]) -> None:
    """A flag for every option of these methods. Its default is each method's own."""
    for name, field in _fields(kinds).items():
        choices = f" One of {', '.join(map(str, field.metadata['choices']))}." if field.metadata["choices"] else ""
        if name not in values:
            flags.DEFINE_string(name, None, field.metadata["doc"] + choices, flag_values=values)


def _parse(text: str, field: dataclasses.Field) -> Any:
    try:
        if field.type is str:
            return text
        if field.type == Features:
            return tuple(text.split(",")) if "," in text else text
        if field.type is bool:
            return flags.BooleanParser().parse(text)
        if field.type in (float, float | None):
            return None if text.lower() == "none" else float(text)
        numbers = tuple(map(int, text.split(",")))
    except ValueError:
        raise ValueError(f"--{field.name} cannot be {text!r}. {field.metadata['doc']}") from None
    return numbers if len(numbers) > 1 or field.type == tuple[int, ...] else numbers[0]


def method_options(values: flags.FlagValues, kinds: Iterable[type[Method]]) -> dict[str, Any]:
    """The options of these methods that were given as flags."""
    fields = _fields(kinds)
    return {name: _parse(text, fields[name]) for name, text in _given(values, fields).items()}
