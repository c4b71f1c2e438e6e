"""Finds the delimiter and the header of a delimited text file, below any title rows."""

import csv
import dataclasses
import re
import statistics
from collections.abc import Collection, Sequence

from ssl_seq.io.numbers import STARTS_AS_NUMBER
from ssl_seq.io.options import as_text
from ssl_seq.io.table import name_key

_DELIMITERS = "\t;|, "  # The comma comes late because it may be a decimal mark.
_SAMPLE_LINES = 100
_SAMPLE_CHARACTERS = 2**20
_ONE_COLUMN_OR_TWO = re.compile(r"[^\n,]+(\n+-?\d+(,\d+)?)*\n+-?\d+,\d+(\n+-?\d+)*\n*")  # One name above 1,5.
_UNIT = re.compile(r"(?i)|-|[\[(].*[\])]|.*[/°%].*|[mµukn]?(s|sec|g|v|a|m|t|pa|hz)|deg|rad|dps|bpm|db")

Rows = dict[int, list[str]]


@dataclasses.dataclass(frozen=True)
class Layout:
    """The columns of a file, and how many lines lie above its first row of data."""

    delimiter: str
    names: list[str]
    skipped_lines: int
    has_header: bool = True


def find_layout(text: str, known_names: Collection[str], delimiter: str | None = None) -> Layout:
    """The header is the first row with one of `known_names` or, failing that, the row of words above the numbers."""
    lines = text[:_SAMPLE_CHARACTERS].split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
    keys = {name_key(name) for name in known_names if not STARTS_AS_NUMBER.match(name)}
    samples = {candidate: _split(lines, candidate) for candidate in delimiter or _DELIMITERS}
    if not all(samples.values()):
        raise ValueError("it is empty")
    for candidate in sorted(samples, key=lambda candidate: _usual_width(samples[candidate]) == 1):
        if candidate == " " and any(_usual_width(rows) > 1 for other, rows in samples.items() if other != " "):
            continue  # The words of a title are not columns.
        header = _named_header(samples[candidate], keys)
        if header is not None:
            return _below_header(lines, samples[candidate], header, candidate)
    if delimiter is None:
        delimiter = next((candidate for candidate, rows in samples.items() if _usual_width(rows) > 1), ",")
        if _ONE_COLUMN_OR_TWO.fullmatch("\n".join(lines)):
            raise ValueError("its rows could be one number or two; pass --delimiter ';' for one, --delimiter , for two")
    return _layout_by_numbers(lines, samples[delimiter], delimiter)


def _counts_columns(cells: Sequence[str]) -> bool:
    """Whether a row is 0, 1, 2, ...: the header that pandas writes for columns without names."""
    return len(cells) > 1 and all(cell == str(position) for position, cell in enumerate(cells))


def _split(lines: list[str], delimiter: str) -> Rows:
    """The cells of each line that has any, by line index."""
    # numpy writes its header as a comment.
    bare = (line.strip(" ").removeprefix("# ")[: csv.field_size_limit()] for line in lines)
    readers = (csv.reader([line], delimiter=delimiter, skipinitialspace=True) for line in bare)
    rows = ([as_text(cell) for cell in next(reader)] for reader in readers)
    return {index: cells for index, cells in enumerate(rows) if any(cells)}


def _body(rows: Rows) -> list[list[str]]:
    return list(rows.values())[len(rows) // 2 :]


def _usual_width(rows: Rows) -> int:
    return statistics.mode(map(len, _body(rows)))


def _named_header(rows: Rows, keys: set[str]) -> int | None:
    """The fullest of the rows with the most known names, since a note above the header, or a label, may be one too."""
    ranks = {index: (len(keys & set(map(name_key, cells))), sum(map(bool, cells))) for index, cells in rows.items()}
    return max(
        (index for index, (known, filled) in ranks.items() if known and filled > 1), key=ranks.__getitem__, default=None
    )


def _layout_by_numbers(lines: list[str], rows: Rows, delimiter: str) -> Layout:
    width = _usual_width(rows)
    full = {index: cells for index, cells in rows.items() if len(cells) == width}
    numeric = [c for c in range(width) if any(STARTS_AS_NUMBER.match(cells[c]) for cells in _body(full))]
    header = None
    for index, cells in full.items():
        if _counts_columns(cells) or (cells[0] == "" and (cells[1:] == ["0"] or _counts_columns(cells[1:]))):
            return dataclasses.replace(_below_header(lines, rows, index, delimiter), has_header=False)
        numbers = [bool(STARTS_AS_NUMBER.match(cells[c])) for c in numeric]
        if numeric and all(numbers):
            break
        is_units = header is not None and all(map(_UNIT.fullmatch, cells)) and any(cells)
        if not any(numbers) and _are_names(cells) and not is_units:
            header = index
            if not numeric:
                break
    if header is not None:
        return _below_header(lines, rows, header, delimiter)
    first = next(index for index, cells in rows.items() if index in full or STARTS_AS_NUMBER.match(cells[0]))
    return Layout(delimiter, [str(column + 1) for column in range(width)], first, has_header=False)


def _are_names(cells: list[str]) -> bool:
    words = [cell for cell in cells if cell.casefold() not in ("", "nan", "na", "?")]
    return len(words) >= max(len(cells) - 1, 1)  # An index column has no name.


def _below_header(lines: list[str], rows: Rows, header: int, delimiter: str) -> Layout:
    names = rows[header]
    first = next((index for index in rows if index > header), None)
    if first is not None and len(rows[first]) == len(names) + 1:
        # R's write.table numbers the rows and gives that column no header cell at all.
        could_be_decimal_comma = delimiter == "," and not lines[first].startswith('"')
        body = [cells for index, cells in rows.items() if index >= first]
        is_numbered = all(cells[0].isdigit() for cells in body) and len({cells[0] for cells in body}) == len(body)
        if is_numbered and any(cells[-1] for cells in body) and not could_be_decimal_comma:
            names = ["", *names]
    return Layout(delimiter, names, header + 1)
