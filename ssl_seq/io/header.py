"""Finds the delimiter and the header of a delimited text file, below any title rows."""

import csv
import itertools
import re
import statistics
from typing import NamedTuple

from ssl_seq.io.numbers import STARTS_AS_NUMBER
from ssl_seq.io.options import cell_text
from ssl_seq.io.table import name_key

_DELIMITERS = "\t;|, "  # The comma comes late because it may be a decimal mark.
_SAMPLE_LINES = 100
_SAMPLE_CHARACTERS = 2**20
_ONE_COLUMN_OR_TWO = re.compile(r"[^\n,]+(\n+-?\d+(,\d+)?)*\n+-?\d+,\d+(\n+-?\d+)*\n*")
_SYMBOLS = "[mµukn]?(s|sec|g|v|a|m|t|pa|hz)|deg|rad|dps|bpm|db"
_UNIT = re.compile(rf"(?i)|-|[\[(].*[\])]|.*[/°%].*|{_SYMBOLS}")

Rows = dict[int, list[str]]  # The cells of each line that has any, by the line's index.


class Header(NamedTuple):
    """A file's columns, and how many lines lie above its first row of data."""

    delimiter: str
    names: list[str]
    skipped_lines: int
    has_names: bool = True


def find_header(text: str, known_keys: set[str], delimiter: str | None) -> Header:
    """The row with most of the `known_keys` or, failing that, the words above the numbers."""
    lines = text[:_SAMPLE_CHARACTERS].split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
    sample = "\n".join(lines)
    marks = delimiter or [mark for mark in _DELIMITERS if mark in sample or mark == ","]
    samples = {mark: _split(lines, mark) for mark in marks}
    if not all(samples.values()):
        raise ValueError("it is empty")
    splitting = [mark for mark, rows in samples.items() if _width(rows) > 1]
    usual = splitting[0] if splitting else delimiter or ","
    for mark in dict.fromkeys([*splitting, *samples]):
        ranks = {index: _rank(cells, known_keys) for index, cells in samples[mark].items()}
        best = max(ranks, key=ranks.__getitem__)
        if all(ranks[best]) and (mark != " " or mark == usual):  # A title's words are no columns.
            return _header_at(best, lines, samples[mark], mark)
    if not delimiter and _ONE_COLUMN_OR_TWO.fullmatch(sample):
        remedy = "pass --delimiter ';' for one, --delimiter , for two"
        raise ValueError(f"its rows could be one number or two; {remedy}")
    return _header_above_numbers(lines, samples[usual], usual)


def _split(lines: list[str], delimiter: str) -> Rows:
    rows = {}
    for index, line in enumerate(lines):
        line = line.strip(" ").removeprefix("# ")  # numpy writes its header as a comment.
        line = line[: csv.field_size_limit()]
        (cells,) = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
        rows[index] = list(map(str.strip, cells))
    return {index: cells for index, cells in rows.items() if any(cells)}


def _rank(cells: list[str], known_keys: set[str]) -> tuple[int, int]:
    """A row's known names, and then its filled cells, since a title or a label may be one too."""
    filled = list(filter(None, cells))
    words = itertools.filterfalse(STARTS_AS_NUMBER.match, filled)
    known = known_keys.intersection(map(name_key, words))
    return (len(known), len(filled)) if len(filled) > 1 else (0, 0)


def _body(rows: Rows) -> list[list[str]]:
    """Rows that are surely below any title."""
    return list(rows.values())[len(rows) // 2 :]


def _width(rows: Rows) -> int:
    return statistics.mode(map(len, _body(rows)))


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
    names = list(map(cell_text, rows[header]))
    body = {index: cells for index, cells in rows.items() if index > header}
    # R's write.table numbers the rows, and gives that column no header cell at all.
    if body and len(body[first := min(body)]) == len(names) + 1:
        could_be_decimal_comma = delimiter == "," and not lines[first].startswith('"')
        is_numbered = len({cells[0] for cells in body.values() if cells[0].isdigit()}) == len(body)
        if is_numbered and any(cells[-1] for cells in body.values()) and not could_be_decimal_comma:
            names = ["", *names]
    return Header(delimiter, names, header + 1)
