"""How to read sequences, from a file or a DataFrame."""

import collections
import dataclasses
import unicodedata
import uuid
from collections.abc import Collection, Sequence
from typing import Any

from ssl_seq.core.labels import Marks, as_tuple

FORMATS = ("csv", "tsv", "ucr", "parquet", "ts", "arff", "npz")
COLUMN_OPTIONS = ("sequence_column", "label_column", "time_column", "channel_column", "channels")
LASTING_OPTIONS = (*COLUMN_OPTIONS, "time_axis", "missing_labels", "class_labels")
_CHOICES: dict[str, tuple] = {
    "format": FORMATS,
    "decimal": (".", ","),
    "layout": ("long", "wide"),
    "row_order": ("time", "file"),
    "time_axis": (1, 2),
}


@dataclasses.dataclass(frozen=True)
class ReadOptions:
    """What a file cannot say for itself. Errors name each field as the flag `--field`.

    Attributes:
      sequence_column: the column that tells the sequences apart, or several that do so together; by default `sequence`.
      label_column: the column of labels; by default `label`, if there is one.
      time_column: the column that orders each sequence's frames; by default `time` or `timestamp`, if there is one.
      channels: the columns to use as channels; by default all the others, but for those that only keep the books.
      encoding: the encoding of a text file.
      delimiter: the character between cells; by default the one in the header.
      decimal: "." or ","; by default the one that the numbers use.
      time_format: a `strptime` format for the times, needed where 01/02/2024 could be either of two days.
      format: one of `FORMATS`; by default from the file's name.
      layout: "long" for a table with one row a frame, "wide" for one row a sequence; by default from its columns.
      channel_column: in a melted table, the column that names each row's channel.
      row_order: "time" sorts rows even where the clock seems to have gone back; "file" never sorts them.
      time_step: the time between frames, whatever the times say.
      time_axis: 1 for arrays [sequences, time, channels], 2 for [sequences, channels, time].
      missing_labels: further labels that mean unlabeled.
      class_labels: labels that are classes, whatever they look like.
      like: how a model's training data was read. The columns that it names are used where a table has them.
    """

    sequence_column: str | Sequence[str] | None = None
    label_column: str | None = None
    time_column: str | None = None
    channels: tuple[str, ...] | None = None
    encoding: str = "utf-8"
    delimiter: str | None = None
    decimal: str | None = None
    time_format: str | None = None
    format: str | None = None
    layout: str | None = None
    channel_column: str | None = None
    row_order: str | None = None
    time_step: float | None = None
    time_axis: int | None = None
    missing_labels: Collection[Any] = ()
    class_labels: Collection[Any] = ()
    like: "ReadOptions | None" = None

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise ValueError(f"--{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
        for name in "missing_labels", "class_labels":
            object.__setattr__(self, name, as_tuple(getattr(self, name)))
        if self.time_step is not None and not 0 < self.time_step < float("inf"):
            raise ValueError(f"--time_step must be a positive number, not {self.time_step}")
        if self.delimiter in ("tab", "\\t"):  # A real tab is hard to type in a shell.
            object.__setattr__(self, "delimiter", "\t")
        if self.delimiter is not None and not (len(self.delimiter) == 1 and self.delimiter.isascii()):
            raise ValueError(f"--delimiter must be one ASCII character or 'tab', not {self.delimiter!r}")

    @property
    def marks(self) -> Marks:
        return Marks(self.missing_labels, self.class_labels)

    def lasting(self) -> "ReadOptions":
        """Just the options that a model remembers: those about the data, not about one file."""
        return ReadOptions(**{name: getattr(self, name) for name in LASTING_OPTIONS})

    def after(self, channels: tuple[str, ...] | None) -> "ReadOptions":
        """These options for a second file, once they have read a training file with those `channels`."""
        return self.following(dataclasses.replace(self, channels=channels))

    def following(self, training: "ReadOptions") -> "ReadOptions":
        """These options for a model's input, given how its `training` data was read."""
        missing, classes = self.marks.following(training.marks)
        time_axis = self.time_axis or training.time_axis or 1
        return dataclasses.replace(
            self, time_axis=time_axis, missing_labels=missing, class_labels=classes, like=training
        )


def cell_text(value: object) -> str:
    """A typed cell as the text that a CSV would hold; empty for None and NaN."""
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():  # A column of integers turns to floats once it has gaps.
        return str(int(value))
    text = _decoded(value) if isinstance(value, bytes) else str(value)
    return unicodedata.normalize("NFC", text.strip())  # macOS stores accents as separate characters.


def as_id(key: object) -> str:
    """An entry of a DataFrame's index as a sequence's id: `a/b` for two levels."""
    return "/".join(map(cell_text, key)) if isinstance(key, tuple) else cell_text(key)


def _decoded(value: bytes) -> str:
    text = value.decode(errors="replace")
    if text.isprintable() and "\ufffd" not in text:
        return text
    return str(uuid.UUID(bytes=value)) if len(value) == 16 else value.hex()


def as_label(value: object, marks: Marks) -> str | None:
    """A file's label as text, or None where it is unlabeled."""
    text = cell_text(value)
    return None if marks.is_unlabeled(text) else text


def typed_labels(values: Sequence[Any], marks: Marks) -> list[str | None]:
    """The labels of a file that has types, as text.

    The number -1 is unlabeled, as in `y`, where it outnumbers two or more classes. Else it is a class, as in a CSV.
    """
    counts = collections.Counter(values)
    counts = collections.Counter({value: counts[value] for value in counts if cell_text(value)})
    ranked = counts.most_common(3)
    is_mark = len(ranked) == 3 and ranked[0][1] > ranked[1][1] and marks.is_unlabeled(ranked[0][0])
    labels = {value: None if is_mark and value == ranked[0][0] else as_label(value, marks) for value in counts}
    return [labels.get(value) for value in values]
