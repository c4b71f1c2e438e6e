"""Finds the delimiter and the header of a delimited text file, below any title rows."""

import csv
import re
import statistics
from collections.abc import Collection
from typing import NamedTuple

from ssl_seq.io.numbers import STARTS_AS_NUMBER
from ssl_seq.io.options import as_text
from ssl_seq.io.table import name_key

_DELIMITERS = "\t;|,"  # The comma comes last because it may be a decimal mark.
_SAMPLE_LINES = 100
_SAMPLE_CHARACTERS = 2**20
_BODY_ROWS = 9
_ONE_COLUMN_OR_TWO = re.compile(r"[^\n,]+(\n+-?\d+(,\d+)?)*\n+-?\d+,\d+(\n+-?\d+)*\n*")
_UNIT = re.compile(
    r"(?i)|-|[\[(].*[\])]|.*[/°%].*|[mµukn]?(s|sec|g|v|a|m|t|pa|hz)|deg|rad|dps|bpm|db"
)

Rows = dict[int, list[str]]  # The cells of each line that has any, by the line's index.


class Header(NamedTuple):
    """A file's columns, and how many lines lie above its first row of data."""

    delimiter: str
    names: list[str]
    skipped_lines: int
    has_names: bool = True


def find_header(text: str, known_keys: Collection[str], delimiter: str | None) -> Header:
    """The row with most of the `known_keys` or, failing that, the words above the numbers."""
    lines = text[:_SAMPLE_CHARACTERS].split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
    marks = delimiter or [mark for mark in _DELIMITERS if any(mark in line for line in lines)]
    samples = {mark: _split(lines, mark) for mark in marks or " "}
    if not all(samples.values()):
        raise ValueError("it is empty")
    if not delimiter:
        samples = {mark: rows for mark, rows in samples.items() if _width(rows) > 1}
    if not samples:
        spaced = _split(lines, " ")
        samples = {" ": spaced} if _width(spaced) > 1 else {",": _split(lines, ",")}
    keys = {key for key in known_keys if not STARTS_AS_NUMBER.match(key)}
    for mark, rows in samples.items():
        # A title or a label may be a known name too, so the fullest such row wins.
        ranks = {
            index: (known, filled)
            for index, cells in rows.items()
            if (known := len(keys.intersection(map(name_key, cells))))
            and (filled := sum(map(bool, cells))) > 1
        }
        if ranks:
            return _header_at(max(ranks, key=ranks.__getitem__), lines, rows, mark)
    if not delimiter and _ONE_COLUMN_OR_TWO.fullmatch("\n".join(lines)):
        raise ValueError(
            "its rows could be one number or two; "
            "pass --delimiter ';' for one, --delimiter , for two"
        )
    mark, rows = next(iter(samples.items()))
    return _header_above_numbers(lines, rows, mark)


def _split(lines: list[str], delimiter: str) -> Rows:
    rows = {}
    for index, line in enumerate(lines):
        line = line.strip(" ").removeprefix("# ")  # numpy writes its header as a comment.
        line = line[: csv.field_size_limit()]
        (cells,) = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
        rows[index] = list(map(str.strip, cells))
    return {index: cells for index, cells in rows.items() if any(cells)}


def _body(rows: Rows) -> list[list[str]]:
    """Rows that are surely below any title."""
    return list(rows.values())[len(rows) // 2 :]


def _width(rows: Rows) -> int:
    return statistics.mode(map(len, _body(rows)[-_BODY_ROWS:]))


def _header_above_numbers(lines: list[str], rows: Rows, delimiter: str) -> Header:
    width = _width(rows)
    full = {index: cells for index, cells in rows.items() if len(cells) == width}
    is_numeric = STARTS_AS_NUMBER.match
    numeric = [at for at in range(width) if any(is_numeric(cells[at]) for cells in _body(full))]
    counting = list(map(str, range(width)))  # As pandas heads columns that have no names.
    header = None
    for index, cells in full.items():
        if width > 1 and cells in (counting, ["", *counting[:-1]]):
            return Header(delimiter, cells, index + 1, has_names=False)
        numbers = sum(bool(is_numeric(cells[at])) for at in numeric)
        if numbers == len(numeric) and (numeric or header is not None):
            break
        words = sum(cell.casefold() not in ("", "nan", "na", "?") for cell in cells)
        is_units = header is not None and all(map(_UNIT.fullmatch, cells))
        if not numbers and words >= max(width - 1, 1) and not is_units:  # An index has no name.
            header = index
    if header is not None:
        return _header_at(header, lines, rows, delimiter)
    first = next(index for index, cells in rows.items() if index in full or is_numeric(cells[0]))
    return Header(delimiter, [str(at + 1) for at in range(width)], first, has_names=False)


def _header_at(header: int, lines: list[str], rows: Rows, delimiter: str) -> Header:
    names = list(map(as_text, rows[header]))
    body = {index: cells for index, cells in rows.items() if index > header}
    # R's write.table numbers the rows, and gives that column no header cell at all.
    if body and len(body[first := min(body)]) == len(names) + 1:
        could_be_decimal_comma = delimiter == "," and not lines[first].startswith('"')
        is_numbered = len({cells[0] for cells in body.values() if cells[0].isdigit()}) == len(body)
        if is_numbered and any(cells[-1] for cells in body.values()) and not could_be_decimal_comma:
            names = ["", *names]
    return Header(delimiter, names, header + 1)
