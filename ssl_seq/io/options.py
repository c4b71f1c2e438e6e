"""How to read a file of sequences."""

import dataclasses
import unicodedata

FORMATS = ("csv", "tsv", "ucr", "parquet", "ts", "arff", "npz")


@dataclasses.dataclass(frozen=True)
class ReadOptions:
    """What a file cannot say for itself. Errors name each field as the flag `--field`.

    Attributes:
      sequence_column: the column that tells the sequences apart; by default `sequence`.
      label_column: the column of labels; by default `label`, if there is one.
      time_column: the column that orders each sequence's frames; by default `time` or `timestamp`, if there is one.
      channels: the columns to use as channels; by default all the others.
      encoding: the encoding of a text file.
      delimiter: the character between cells; by default the one in the header.
      decimal: "." or ","; by default the one that the numbers use.
      time_format: a `strptime` format for the times, needed where 01/02/2024 could be either of two days.
      format: one of `FORMATS`; by default from the file's name.
    """

    sequence_column: str | None = None
    label_column: str | None = None
    time_column: str | None = None
    channels: tuple[str, ...] | None = None
    encoding: str = "utf-8"
    delimiter: str | None = None
    decimal: str | None = None
    time_format: str | None = None
    format: str | None = None

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMATS):
            raise ValueError(f"--format must be one of {', '.join(FORMATS)}, not {self.format!r}")
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"--decimal must be '.' or ',', not {self.decimal!r}")
        if self.delimiter in ("tab", "\\t"):  # A real tab is hard to type in a shell.
            object.__setattr__(self, "delimiter", "\t")
        if self.delimiter is not None and not (len(self.delimiter) == 1 and self.delimiter.isascii()):
            raise ValueError(f"--delimiter must be one ASCII character or 'tab', not {self.delimiter!r}")


def as_text(value: object) -> str:
    """A typed cell as the text that a CSV would hold; empty for None and NaN."""
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():  # A column of integers turns to floats once it has gaps.
        return str(int(value))
    text = value.decode() if isinstance(value, bytes) else str(value)
    return unicodedata.normalize("NFC", text.strip())  # macOS stores accents as separate characters.


def as_label(value: object) -> str | None:
    """A file's label as text, or None for the marks of an unlabeled sequence: nothing, or `?`."""
    text = as_text(value)
    return None if text in ("", "?") else text
