"""Named columns from any source, with the place that each row came from."""

import dataclasses
import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

_UNIT = re.compile(r"\s*[(\[].*[)\]]$")
_NO_HEADER = "add a header row, or pass --format ucr if each line is a label and then a whole sequence"


@dataclasses.dataclass(frozen=True, eq=False)
class Table:
    """Columns of text (from a CSV) or of typed values (from Parquet or pandas).

    Attributes:
      names: the header's cells, stripped; they may be empty or repeated.
      lines: each row's line in its text file; None for a source without lines.
      delimiter: the text file's delimiter.
      has_header: False where the names are only the columns' numbers.
    """

    names: list[str]
    columns: list[pa.ChunkedArray]
    lines: np.ndarray | None = None
    delimiter: str | None = None
    has_header: bool = True

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def place(self, row: int) -> str:
        """Where a user finds this row."""
        return f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"

    def cell(self, row: int, column: int) -> str:
        """A cell with its place, to start an error message."""
        return f"{self.place(row)}: {self.columns[column][int(row)].as_py()!r:.50} in column {self.names[column]!r}"

    def find(self, names: Iterable[str]) -> int | None:
        """The column of the first of `names` that is there: spelled the same or, failing that, alike."""
        for name in names:
            found = [column for column, own in enumerate(self.names) if own == name]
            found = found or [column for column, own in enumerate(self.names) if name_key(own) == name_key(name)]
            if len(found) > 1:
                raise ValueError(f"columns {found[0] + 1} and {found[1] + 1} are both named {name!r}")
            if found:
                return found[0]
        return None

    def require(self, name: str, flag: str) -> int:
        """The column of this name, or an error that lists those there are."""
        column = self.find([name])
        if column is None:
            found = ", ".join(self.names)
            advice = f"name the right one with {flag} (the columns are {found:.200})"
            raise ValueError(f"there is no column {name!r}; {advice if self.has_header else _NO_HEADER}")
        return column


def name_key(name: str) -> str:
    """A header without its case, padding, comment mark and unit: " Time (s)" is "time"."""
    return _UNIT.sub("", name.strip().lstrip("# ")).casefold()


def is_text(column: pa.ChunkedArray) -> bool:
    """Whether the column holds strings."""
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def decoded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A categorical column as its plain values."""
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column


def arrow_stream(data: bytes | memoryview) -> pa.BufferReader:
    """A copy of the bytes that Arrow owns: its threads may release them late, when Python is already exiting."""
    copy = pa.allocate_buffer(len(data))
    pa.FixedSizeBufferWriter(copy).write(data)
    return pa.BufferReader(copy)
