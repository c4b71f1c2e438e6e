"""Turns a table's columns into floats, whichever way its numbers are spelled.

Arrow parses the digits: `pandas.to_numeric` is twenty times slower.
"""

import contextlib
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ssl_seq.io.options import ReadOptions
from ssl_seq.io.table import as_strings, cell_error, factorize_cells, refuse_cells

STARTS_AS_NUMBER = re.compile(r"^[$€£+\-−(]*[.,]?\d")
GLANCE = 200  # So many cells answer most questions about a column.

_DASHES = "-", "--", "–", "—"
_MISSING = "", "?", ".", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "\\n", *_DASHES
_COMMON_GAPS = ["", "NA", "?"]
_TWO_WAYS = r"^\W*[1-9]\d?\d?{}\d\d\d\W*$"  # Such as 1,234, with the mark left to fill in.
_DOUBT = "could have a decimal mark or a thousands separator; pass --decimal . or --decimal ,"
_GROUP_MARKS = {".": "[,' ’\xa0\u202f]", ",": "[.' ’\xa0\u202f]"}
_NUMBERS = {
    mark: rf"^[+-]?(((\d+|[1-9]\d?\d?({group}\d\d\d)+)([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?"
    r"|inf(inity)?|nan)$"
    for mark, group in _GROUP_MARKS.items()
}


def to_floats(columns: list[pd.Series], options: ReadOptions, advice: str = "") -> list[np.ndarray]:
    """The columns as float64, with NaN for missing values. `advice` ends the error for a word."""
    columns = [cells if is_typed_as_numbers(cells) else as_strings(cells) for cells in columns]
    marks = [options.decimal or _proven_mark(cells) for cells in columns]
    proven = set(marks) - {None}
    shared = proven.pop() if len(proven) == 1 else None
    pairs = zip(columns, marks, strict=True)
    return [_floats(cells, mark or shared, options.delimiter, advice) for cells, mark in pairs]


def joined_floats(columns: list[pd.Series], options: ReadOptions) -> np.ndarray:
    """The columns' numbers, end to end. Thousands of Arrow columns are read far faster as one."""
    if all(isinstance(cells.array, pd.arrays.ArrowExtensionArray) for cells in columns):
        chunks = [chunk for cells in columns for chunk in cells.array.__arrow_array__().chunks]
        # Columns of several types, or a cell that is at fault, need a column at a time.
        with contextlib.suppress(ValueError, pa.ArrowTypeError):
            joined = type(columns[0].array)(pa.chunked_array(chunks))
            return to_floats([pd.Series(joined)], options)[0]
    return np.concatenate(to_floats(columns, options))


def parse_as(texts: pa.ChunkedArray, kind: pa.DataType) -> np.ndarray:
    """Raises ArrowInvalid unless every text is bare. Arrow is slow to fail, so a few go first."""
    texts[:GLANCE].cast(kind)
    return np.asarray(texts.cast(kind))


def is_typed_as_numbers(cells: pd.Series) -> bool:
    return cells.dtype.kind in "biuf"


def is_number(text: str) -> bool:
    """Whether a cell is a number with either decimal mark."""
    return bool(_fitting_marks(text))


def is_word(text: str) -> bool:
    """Whether a cell is neither a number nor a mark for a missing one."""
    return not is_number(text) and text.lower() not in (*_MISSING, "true", "false")


def holds_only_words(cells: pd.Series) -> bool:
    """Whether a column has text and nothing that could be meant as a number, not even `12 mm`."""
    if is_typed_as_numbers(cells) or any(map(_starts_as_number, cells.array[:GLANCE])):
        return False
    _, values = factorize_cells(cells)
    return not any(map(_starts_as_number, values)) and any(is_word(str(x).strip()) for x in values)


def _starts_as_number(value: object) -> bool:
    return bool(STARTS_AS_NUMBER.match(str(value).strip()))


def _fitting_marks(text: str) -> list[str]:
    text = text.strip(" $€£¥\xa0").lower().replace("−", "-")
    return [mark for mark, pattern in _NUMBERS.items() if re.match(pattern, text)]


def _cleaned(cells: pd.Series) -> pd.Series:
    """Lower-case cells without padding or currency signs; "nan" where a value is missing."""
    cells = cells.str.lower().str.replace("[$€£¥]\\s?", "", regex=True).str.strip()
    cells = cells.str.replace("−", "-").mask(cells == "true", "1").mask(cells == "false", "0")
    return cells.mask(cells.isin(_MISSING), "nan")


def _proven_mark(cells: pd.Series) -> str | None:
    """The decimal mark of the first cell that can be read in one way only."""
    if is_typed_as_numbers(cells):
        return None
    texts = pa.array(cells.array)
    for part in texts[:GLANCE], texts:
        marked = part.filter(pc.or_(pc.match_substring(part, "."), pc.match_substring(part, ",")))
        is_open = pc.match_substring_regex(marked, _TWO_WAYS.format("[.,]"))
        for text in marked.filter(pc.invert(is_open))[:GLANCE]:
            if len(marks := _fitting_marks(text.as_py())) == 1:
                return marks[0]
    return None


def _floats(cells: pd.Series, mark: str | None, delimiter: str | None, advice: str) -> np.ndarray:
    if is_typed_as_numbers(cells):
        return cells.to_numpy(np.float64, na_value=np.nan)
    if mark is None:
        doubtful = "[.,]" if delimiter == ";" else ","  # Semicolons hint at decimal commas.
        refuse_cells(cells, cells.str.match(_TWO_WAYS.format(doubtful)), _DOUBT)
        mark = "."
    with contextlib.suppress(pa.ArrowInvalid):
        return _bare_floats(cells, mark)
    texts = _cleaned(cells)
    if not (fits := texts.str.match(_NUMBERS[mark])).all():
        row = fits.argmin()
        if is_number(texts.iloc[row]):
            raise cell_error(cells, row, f"does not fit the decimal mark {mark!r}")
        raise cell_error(cells, row, f"is not a number{advice}")
    return _bare_floats(texts.str.replace(_GROUP_MARKS[mark], "", regex=True), mark)


def _bare_floats(cells: pd.Series, mark: str) -> np.ndarray:
    """Bare numbers and common gaps, or ArrowInvalid. This is many times faster than cleaning."""
    texts = pa.array(cells.array)
    if mark == ",":  # A point is then no decimal mark, so it must fail.
        texts = pc.replace_substring(pc.replace_substring(texts, ".", "_"), ",", ".")
    with contextlib.suppress(pa.ArrowInvalid):
        return parse_as(texts, pa.float64())
    texts = pc.ascii_trim_whitespace(texts)
    texts = pc.if_else(pc.is_in(texts, pa.array(_COMMON_GAPS)), None, texts)
    return parse_as(texts, pa.float64())
