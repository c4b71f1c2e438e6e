"""Named columns from any source, with the place that each row came from."""

import dataclasses
import functools
import re
from collections.abc import Iterable, Sequence
from typing import Any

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
      keeps_types: whether labels stay as they are typed, as a DataFrame's do, or become text, as a file's do.
      row_names: a DataFrame's index.
    """

    names: list[str]
    columns: list[pa.ChunkedArray]
    lines: np.ndarray | None = None
    delimiter: str | None = None
    has_header: bool = True
    keeps_types: bool = False
    row_names: Sequence[Any] | None = None

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def place(self, row: int) -> str:
        """Where a user finds this row."""
        return f"{'line' if self.delimiter else 'row'} {row + 1 if self.lines is None else self.lines[row]}"

    def cell(self, row: int, column: int) -> str:
        """A cell with its place, to start an error message."""
        return f"{self.place(row)}: {self.columns[column][int(row)].as_py()!r:.50} in column {self.names[column]!r}"

    def without_first_row(self) -> "Table":
        lines = np.arange(1, len(self) + 1) if self.lines is None else self.lines
        columns, names = [cells[1:] for cells in self.columns], None if self.row_names is None else self.row_names[1:]
        return dataclasses.replace(self, columns=columns, lines=lines[1:], row_names=names)

    def codes(self, column: int, rows: slice | np.ndarray = slice(None)) -> tuple[np.ndarray, list[Any]]:
        """For each of the `rows`, an index into the distinct values that the column has there; and those values."""
        cells = self.columns[column][rows] if isinstance(rows, slice) else self.columns[column].take(rows)
        if pa.types.is_nested(cells.type):
            raise ValueError(f"column {self.names[column]!r} holds {cells.type} values, not names")
        encoded = cells.dictionary_encode(null_encoding="encode").combine_chunks()
        return encoded.indices.to_numpy(), encoded.dictionary.to_pylist()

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

    def require(self, name: str, flag: str, otherwise: str = "") -> int:
        """The column of this name, or an error that lists those there are."""
        column = self.find([name])
        if column is None:
            found = ", ".join(self.names if len(self.names) <= 16 else [*self.names[:8], "...", *self.names[-8:]])
            advice = f"name the right one with {flag} (the columns are {found:.400}){otherwise}"
            raise ValueError(f"there is no column {name!r}; {advice if self.has_header else _NO_HEADER}")
        return column


@functools.lru_cache(maxsize=2**14)
def name_key(name: str) -> str:
    """A header without its case, padding, comment mark and unit: " Time (s)" is "time"."""
    return _UNIT.sub("", name.strip().lstrip("# ")).casefold()


def is_text(column: pa.ChunkedArray) -> bool:
    """Whether the column holds strings."""
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def decoded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A column as plain values: categories, UUIDs and other extensions, views and half floats are undone."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return decoded(column.cast(kind.value_type))
    if isinstance(kind, pa.BaseExtensionType):
        storage = pa.chunked_array([chunk.storage for chunk in column.chunks], kind.storage_type)
        return decoded(storage)
    plain = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary(), pa.float16(): pa.float32()}
    return column.cast(plain[kind]) if kind in plain else column


def from_arrow(table: pa.Table) -> Table:
    return Table([name.strip() for name in table.column_names], [decoded(cells) for cells in table.columns])


def arrow_stream(data: bytes | memoryview) -> pa.BufferReader:
    """A copy of the bytes that Arrow owns: its threads may release them late, when Python is already exiting."""
    copy = pa.allocate_buffer(len(data))
    pa.FixedSizeBufferWriter(copy).write(data)
    return pa.BufferReader(copy)
