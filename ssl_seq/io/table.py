"""The one form of a table from any source, and errors that point to its cells."""

import dataclasses
import functools
import re

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.extensions import ExtensionArray

TEXT = pd.StringDtype("pyarrow")
_UNIT = re.compile(r"\s*[(\[].*[)\]]$")
_NO_HEADER = "add a header row, or pass --format ucr if each line is a label and a whole sequence"


@dataclasses.dataclass
class Table:
    """A DataFrame of text (from a CSV) or of typed values (from Parquet or a caller).

    Attributes:
      frame: its column names are stripped text, and may be empty or repeated. Its index, named
        "line" or "row", says where a user finds each row, so a column alone can name its cells.
      has_header: False where the names are only the columns' numbers.
      delimiter: a text file's.
      row_names: the index of a caller's DataFrame; None for a file.
    """

    frame: pd.DataFrame
    has_header: bool = True
    delimiter: str | None = None
    row_names: pd.Index | None = None

    def __post_init__(self) -> None:
        self.names = self.frame.columns.tolist()
        self.columns = [cells for _, cells in self.frame.items()]

    def find(self, *names: str) -> pd.Series | None:
        """The column of the first of `names` that is there, spelled the same or else alike."""
        for name in names:
            spellings, key = self.names, name
            if name not in spellings:
                spellings, key = list(map(name_key, self.names)), name_key(name)
            if spellings.count(key) > 1:
                raise ValueError(f"several columns are named {name!r}")
            if key in spellings:
                return self.columns[spellings.index(key)]
        return None

    def require(self, name: str, flag: str) -> pd.Series:
        if (cells := self.find(name)) is None:
            raise self.missing(name, flag)
        return cells

    def missing(self, name: str, flag: str, otherwise: str = "") -> ValueError:
        """The error for a column that is not there, which lists those that are."""
        shown = self.names if len(self.names) <= 16 else [*self.names[:8], "...", *self.names[-8:]]
        advice = f"name the right one with {flag} (the columns are {', '.join(shown):.400})"
        advice = advice + otherwise if self.has_header else _NO_HEADER
        return ValueError(f"there is no column {name!r}; {advice}")


def set_labels(frame: pd.DataFrame, names: list, first: int = 1, unit: str = "row") -> None:
    """Labels the frame as a `Table` needs it, with its rows numbered from `first`."""
    frame.columns = pd.Index([str(name).strip() for name in names], object)
    frame.index = pd.RangeIndex(first, first + len(frame), name=unit)


def arrow_stream(data: bytes | str) -> pa.BufferReader:
    """A copy that Arrow owns: its threads may release it late, when Python is already exiting."""
    return pa.BufferReader(pa.scalar(data, pa.large_binary()).as_buffer())


@functools.lru_cache(maxsize=2**14)
def name_key(name: str) -> str:
    """A header without its case, padding, comment mark and unit: " Time (s)" is "time"."""
    return _UNIT.sub("", name.strip().lstrip("# ")).casefold()


def as_strings(cells: pd.Series) -> pd.Series:
    """A column of any type as a CSV would hold it."""
    is_plain = cells.dtype == TEXT and not cells.array.isna().any()
    return cells if is_plain else cells.astype(TEXT).fillna("")


def factorize_cells(cells: pd.Series) -> tuple[np.ndarray, ExtensionArray]:
    """Each row's index into the distinct values, of which a gap is one; and those values."""
    try:
        return cells.array.factorize(use_na_sentinel=False)
    except (TypeError, NotImplementedError):
        raise cell_error(cells, 0, "is not a single value") from None


def text_at(cells: pd.Series, row: int) -> str:
    value = cells.array[row]
    return "" if pd.isna(value) is True else str(value).strip()


def place(cells: pd.Series, row: int | np.integer) -> str:
    return f"{cells.index.name} {cells.index[row]}"


def cell_error(cells: pd.Series, row: int, cause: str) -> ValueError:
    cell = f"{text_at(cells, row)!r:.50} in column {cells.name!r}"
    return ValueError(f"{place(cells, row)}: {cell} {cause}")


def refuse_cells(cells: pd.Series, is_wrong: np.ndarray | pd.Series, cause: str) -> None:
    if is_wrong.any():
        raise cell_error(cells, int(is_wrong.argmax()), cause)
