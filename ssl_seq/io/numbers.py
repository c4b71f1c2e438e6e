"""Turns a table's columns into floats, whichever way its numbers are spelled."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ssl_seq.io.table import Table, is_text

STARTS_AS_NUMBER = re.compile(r"^[$€£+\-−(]*[.,]?\d")

_MISSING = ("", "?", "-", "--", "–", "—", ".", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "\\n")
_DECORATION = r"^\s+|\s+$|[\x{a0}\x{202f}]+$|^[\x{a0}\x{202f}]+|\s?[$€£¥]\s?"
_GROUP_MARKS = {".": ",' ’\xa0\u202f", ",": ".' ’\xa0\u202f"}
_PATTERNS = {
    mark: rf"^[+-]?((\d+|[1-9]\d{{0,2}}([{groups}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?$|^[+-]?inf(inity)?$"
    for mark, groups in _GROUP_MARKS.items()
}
_GLANCE = 200
_NUMERIC_KINDS = pa.types.is_floating, pa.types.is_integer, pa.types.is_boolean, pa.types.is_decimal, pa.types.is_null


def to_floats(table: Table, columns: Sequence[int], decimal: str | None = None, advice: str = "") -> list[np.ndarray]:
    """The given columns as float64, with NaN for missing values. `advice` ends the error for a cell of text."""
    if decimal:
        return [_column_floats(table, column, decimal, advice) for column in columns]
    marks = [_proven_mark(table.columns[column]) for column in columns]
    proven = set(marks) - {None}
    shared = proven.pop() if len(proven) == 1 else None
    return [
        _column_floats(table, column, mark or shared or _default_mark(table, column), advice)
        for column, mark in zip(columns, marks, strict=True)
    ]


def is_number(text: str) -> bool:
    """Whether a cell is a number with either decimal mark."""
    return any(re.match(pattern, text.strip().lower().replace("−", "-")) for pattern in _PATTERNS.values())


def is_word(text: str) -> bool:
    """Whether a cell is neither a number nor a mark for a missing one."""
    return not is_number(text) and text.strip().lower() not in (*_MISSING, "true", "false")


def starts_with_a_number(cells: pa.ChunkedArray) -> bool:
    """Whether a column is of numbers, going by its type or its first cell, which may be missing."""
    if is_text(cells):
        return not is_word(cells[0].as_py() or "")
    return any(is_kind(cells.type) for is_kind in _NUMERIC_KINDS)


def holds_only_words(cells: pa.ChunkedArray) -> bool:
    """Whether a column has text and nothing that could be meant as a number, not even `12 mm`."""
    if not is_text(cells) or (len(cells) and STARTS_AS_NUMBER.match(cells[0].as_py() or "")):
        return False
    for part in (cells[:_GLANCE], cells):
        cleaned = _cleaned(part)
        if pc.any(pc.match_substring_regex(cleaned, rf"{STARTS_AS_NUMBER.pattern}|^[+-]?inf(inity)?$")).as_py():
            return False
    return cleaned.null_count < len(cleaned)


def _cleaned(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Lower-case cells without padding or currency signs; null where a value is missing."""
    cells = pc.replace_substring(pc.replace_substring_regex(pc.utf8_lower(cells), _DECORATION, ""), "−", "-")
    cells = pc.if_else(pc.equal(cells, "true"), "1", pc.if_else(pc.equal(cells, "false"), "0", cells))
    return pc.if_else(pc.is_in(cells, pa.array(_MISSING)), None, cells)


def _proven_mark(cells: pa.ChunkedArray) -> str | None:
    """The decimal mark of the first cell that can be read in one way only."""
    if not is_text(cells):
        return None
    for part in (cells[:_GLANCE], cells[_GLANCE:]):
        marked = _cleaned(part.filter(pc.or_(pc.match_substring(part, "."), pc.match_substring(part, ","))))
        with_point, with_comma = (pc.match_substring_regex(marked, _PATTERNS[mark]) for mark in ".,")
        row = pc.index(pc.xor(with_point, with_comma), True).as_py()
        if row >= 0:
            return "." if with_point[row].as_py() else ","
    return None


def _default_mark(table: Table, column: int) -> str:
    """A point, unless a cell such as 1,234 leaves it open. So does 1.234, where semicolons hint at decimal commas."""
    if is_text(table.columns[column]):
        doubtful = ".," if table.delimiter == ";" else ","
        row = pc.index(
            pc.match_substring_regex(table.columns[column], rf"^\W*\d+[{doubtful}]\d{{3}}\W*$"), True
        ).as_py()
        if row >= 0:
            raise ValueError(
                f"{table.cell(row, column)} could have a decimal mark or a thousands separator; "
                "pass --decimal . or --decimal ,"
            )
    return "."


def _column_floats(table: Table, column: int, mark: str, advice: str) -> np.ndarray:
    cells = table.columns[column]
    if not is_text(cells):
        if not starts_with_a_number(cells):
            raise ValueError(f"column {table.names[column]!r} holds {cells.type} values, not numbers{advice}")
        return cells.cast(pa.float64(), safe=False).to_numpy()
    plain = _plain_floats(cells, mark)
    if plain is not None:
        return plain
    cells = _cleaned(cells)
    row = pc.index(pc.match_substring_regex(cells, _PATTERNS[mark]), False).as_py()
    if row >= 0:
        cause = (
            f"does not fit the decimal mark {mark!r}" if is_number(cells[row].as_py()) else f"is not a number{advice}"
        )
        raise ValueError(f"{table.cell(row, column)} {cause}")
    cells = pc.replace_substring_regex(cells, f"[{_GROUP_MARKS[mark]}]", "")
    return pc.replace_substring(cells, ",", ".").cast(pa.float64()).to_numpy()


def _plain_floats(cells: pa.ChunkedArray, mark: str) -> np.ndarray | None:
    """The common case, several times faster than the general one: bare numbers and common marks for a gap."""
    if mark == ",":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    try:
        return cells.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        cells = pc.ascii_trim_whitespace(cells)
    try:
        return pc.if_else(pc.is_in(cells, pa.array(["", "NA", "?"])), None, cells).cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None
