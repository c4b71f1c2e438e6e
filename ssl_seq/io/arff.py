"""Reads ARFF as the UCR and UEA archives use it: an attribute per time step, or a relational one with a row a channel.

SciPy's reader is not used: it drops a row's surplus values without a word, refuses string labels and names no line.
"""

import csv
import dataclasses
import re
from collections.abc import Iterator

from ssl_seq.io.corpus import Corpus
from ssl_seq.io.files import at_line, content_lines
from ssl_seq.io.options import as_label
from ssl_seq.io.series import Record, check_line_size, collect, parse_values, stack_channels, without_padding

_ATTRIBUTE = re.compile(r"""@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(\S.*)""", re.IGNORECASE)
_NUMERIC = ("numeric", "real", "integer")
_LABEL_NAMES = ("class", "target", "label")


@dataclasses.dataclass
class _Header:
    """What the attributes declare. `classes` is empty where any label may appear."""

    steps: int = 0
    is_relational: bool = False
    has_label: bool = False
    classes: tuple[str, ...] = ()


def parse_arff(text: str) -> Corpus:
    """An unchecked corpus of the text of an `.arff` file."""
    lines = content_lines(text, ("%",))
    header = _read_header(lines)
    return collect(_record(number, line, header) for number, line in lines)


def _read_header(lines: Iterator[tuple[int, str]]) -> _Header:
    header = _Header()
    for number, line in lines:
        if line.lower().startswith("@data"):
            return header
        with at_line(number):
            if match := _ATTRIBUTE.fullmatch(line):
                _declare(header, match[1].strip("'\""), match[2])
            elif not line.lower().startswith(("@relation", "@end")):
                raise ValueError(f"expected @relation, @attribute or @data, not {line!r:.40}")
    raise ValueError("it has no @data line")


def _declare(header: _Header, name: str, kind: str) -> None:
    word = kind.split()[0].lower()
    if header.has_label:
        raise ValueError(f"attribute {name!r} follows one that is not a time step; only the label may be, and last")
    if word == "relational" and not header.steps:
        header.is_relational = True
    elif word in _NUMERIC and name.lower() not in _LABEL_NAMES:
        header.steps += 1
    elif word in (*_NUMERIC, "string") or kind.startswith("{"):
        header.has_label = True
        header.classes = tuple(_split(kind[1:].rpartition("}")[0])) if kind.startswith("{") else ()
    else:
        raise ValueError(f"attribute {name!r} has the unsupported type {word!r}")


def _split(line: str) -> list[str]:
    quote = re.search("""(?:^|,)\\s*(['"])""", line)
    reader = csv.reader([line], quotechar=quote[1] if quote else "'", escapechar="\\", skipinitialspace=True)
    return [cell.strip() for cell in next(reader)]


def _record(number: int, line: str, header: _Header) -> Record:
    with at_line(number):
        check_line_size(line.count(","), line.count("\\n"))
        if line.startswith("{"):
            raise ValueError("sparse rows are not supported")
        channels, rest = _relational_cells(line) if header.is_relational else _flat_cells(line, header)
        for cells in channels:
            if len(cells) != header.steps:
                raise ValueError(f"it has {len(cells)} values, but {header.steps} time steps are declared")
        if len(rest) != header.has_label:
            raise ValueError(f"it has {len(rest)} values after the series, but {int(header.has_label)} are declared")
        label = as_label(rest[0]) if rest else None
        if label is not None and header.classes and label not in header.classes:
            raise ValueError(f"the label {label!r:.40} is not among those declared")
        return number, without_padding(stack_channels([parse_values(cells) for cells in channels])), label


def _flat_cells(line: str, header: _Header) -> tuple[list[list[str]], list[str]]:
    cells = _split(line)
    end = len(cells) - header.has_label
    return [cells[:end]], cells[end:]


def _relational_cells(line: str) -> tuple[list[list[str]], list[str]]:
    bag, closed, rest = line[1:].partition(line[0])
    if line[0] not in "'\"" or not closed:
        raise ValueError("expected the channels within quotes")
    return [row.split(",") for row in bag.removesuffix("\\n").split("\\n")], _split(rest)[1:]
