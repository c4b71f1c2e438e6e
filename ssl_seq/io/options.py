"""How to read a file of sequences."""

import dataclasses


@dataclasses.dataclass(frozen=True)
class ReadOptions:
    """What a file cannot say for itself. Errors name each field as the flag `--field`.

    Attributes:
      sequence_column: the column that tells the sequences apart; by default `sequence`.
      label_column: the column of labels; by default `label`, if there is one.
      time_column: the column that orders each sequence's frames; by default `time`, if there is one.
      channels: the columns to use as channels; by default all the others.
      encoding: the encoding of a text file.
      delimiter: the character between cells; by default the one in the header.
      decimal: "." or ","; by default the one that the numbers use.
      time_format: a `strptime` format for the times, needed where 01/02/2024 could be either of two days.
      format: csv, tsv, ucr, parquet, ts, arff or npz; by default from the file's name.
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


def as_label(value: object) -> str | None:
    """A file's label as text, with None for the marks of an unlabeled sequence: empty, `?` and a numeric NaN."""
    if value is None or value != value:
        return None
    if isinstance(value, float) and value.is_integer():  # A column of integers turns to floats once it has gaps.
        return str(int(value))
    text = str(value).strip()
    return None if text in ("", "?") else text
