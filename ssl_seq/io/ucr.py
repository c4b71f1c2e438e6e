"""Reads the UCR archive's tables: no header, and a line per sequence with its label first."""

import re

import numpy as np

from ssl_seq.io.corpus import Corpus
from ssl_seq.io.files import content_lines
from ssl_seq.io.options import ReadOptions, as_label
from ssl_seq.io.series import Record, check_line_size, collect, parse_values

_VALUE = re.compile(r'(?i)\s*"?([+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|nan?|\?|)"?\s*')
_SHORTEST = 15  # Of the archive's sequences.
_ROWS_PER_RUN = 5


def looks_like_ucr(text: str) -> bool:
    """Whether the first line is a label and then numbers, where a long table would have a title or header."""
    cells = text[: 2**16].strip().partition("\n")[0].split("\t")[1:100]
    if len(cells) > 2 and all(map(str.isdecimal, cells)) and (np.diff(list(map(int, cells))) == 1).all():
        return False  # The header of a wide table.
    are_values = [bool(_VALUE.fullmatch(cell)) for cell in cells if cell.strip()]
    return len(are_values) > 1 and 2 * sum(are_values) > len(are_values)


def parse_ucr(text: str, options: ReadOptions) -> Corpus:
    """An unchecked corpus of one-channel sequences."""
    delimiter = options.delimiter or next((mark for mark in "\t;," if mark in text[: 2**16]), " ")
    if delimiter != " ":  # Keep an empty label, which stripping the line would lose.
        text = re.sub(rf"(?m)^ *(?={re.escape(delimiter)}.*\d)", "?", text)
    lines = ((number, line) for number, line in content_lines(text) if line.strip(delimiter))
    corpus = collect(lines, lambda line: _record(line, delimiter, options), is_padded=True)
    runs = 1 + (corpus.labels[1:] != corpus.labels[:-1]).sum()
    is_grouped = runs == len(set(corpus.labels)) and len(corpus) >= _ROWS_PER_RUN * max(runs, 2)
    if not options.format and is_grouped and corpus.lengths.max() < _SHORTEST:
        raise ValueError(
            "its rows could be frames that start with a sequence's id, or short sequences that start with a label; "
            "add a header row for the first, or pass --format ucr"
        )
    return corpus


def _record(line: str, delimiter: str, options: ReadOptions) -> Record:
    check_line_size(line.count(delimiter), 1)
    line = line.replace('"', "").replace("−", "-")
    label, *cells = line.split(None if delimiter == " " else delimiter)
    if label.strip().casefold() in ("label", "class", "target", "sequence"):
        raise ValueError("it looks like a header, which a UCR file must not have")
    if options.decimal == ",":
        cells = [cell.replace(",", ".") for cell in cells]
    elif options.decimal is None and "," in "".join(cells):
        raise ValueError("its numbers have commas; pass --decimal , if those are decimal marks")
    return Record(parse_values(cells)[:, None], as_label(_plain_label(label), options.marks))


def _plain_label(label: str) -> str | float:
    """The archive's older files write the class 1 as 1.0000000e+00."""
    return float(label) if re.fullmatch(r"\s*-?\d+\.0+(e\+0+)?\s*|\s*-?\d\.\d+e\+0\d\s*", label) else label
