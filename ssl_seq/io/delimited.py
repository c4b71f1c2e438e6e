"""Reads a CSV or TSV into a table of text cells.

Arrow splits the cells: `pandas.read_csv` is several times slower at text, and pads a short row.
"""

import csv
import io
import itertools
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ssl_seq.io.header import Header, find_header
from ssl_seq.io.limits import check_table_size
from ssl_seq.io.options import ReadOptions
from ssl_seq.io.table import Table, arrow_stream, name_key, set_labels

_BLOCK_BYTES = 2**22


def parse_table(text: str, options: ReadOptions, known_keys: set[str]) -> Table:
    """The rows, less titles, empty rows and repeats of the header, which `known_keys` mark."""
    header = find_header(text, known_keys, options.delimiter)
    line_count = text.count("\n") + (not text.endswith("\n")) - header.skipped_lines
    check_table_size(line_count, len(header.names))
    cells = None if _misleads_arrow(text, header.delimiter) else _parse(text, header)
    if cells is None or len(cells) != line_count:
        label_key = name_key(options.label_column or "label")
        cells = _parse(_made_regular(text, header, label_key), header, quoted_line_breaks=True)
    if cells is None or (is_filler := _filler_rows(cells, header.names)).all():
        raise ValueError("it has a header but no rows")
    columns = map(pd.arrays.ArrowStringArray, cells.columns)
    frame = pd.DataFrame(dict(enumerate(columns)), copy=False)
    set_labels(frame, header.names, header.skipped_lines + 1, "line")
    frame = frame[~is_filler] if is_filler.any() else frame
    return Table(frame, header.has_names, header.delimiter)


def _parse(text: str, header: Header, quoted_line_breaks: bool = False) -> pa.Table | None:
    """A row for each line below the header, if all are as wide as the header."""
    names = list(map(str, range(len(header.names))))
    reading = pyarrow.csv.ReadOptions(
        column_names=names,
        skip_rows=header.skipped_lines,
        block_size=_BLOCK_BYTES,
        use_threads=len(text) > _BLOCK_BYTES,
    )
    parsing = pyarrow.csv.ParseOptions(
        delimiter=header.delimiter, ignore_empty_lines=False, newlines_in_values=quoted_line_breaks
    )
    types = dict.fromkeys(names, pa.large_string())
    converting = pyarrow.csv.ConvertOptions(column_types=types, check_utf8=False)
    try:
        return pyarrow.csv.read_csv(arrow_stream(text), reading, parsing, converting)
    except pa.ArrowInvalid:
        return None


def _misleads_arrow(text: str, delimiter: str) -> bool:
    """Whether spaces line up the columns or hide quotes, or the last line leaves a quote open."""
    last_line = text.rfind("\n", 0, len(text) - 1) + 1
    is_spaced = delimiter == " " or f'{delimiter} "' in text[: 2**16]
    return is_spaced or text.count('"', last_line) % 2 == 1


def _made_regular(text: str, header: Header, label_key: str) -> str:
    """The text with each row at the header's width, and as many rows as it had lines."""
    width, above = len(header.names), header.skipped_lines
    # Only a label may be left off a row's end: a missing number would hide a file cut short.
    keys = list(map(name_key, header.names))
    needed = max((at + 1 for at, key in enumerate(keys) if key not in ("", label_key)), default=1)
    matches = itertools.islice(re.finditer(r".*\n|.+", text), above, None)
    lines = (match[0].strip(" \n") + "\n" for match in matches)
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    regular = io.StringIO()
    regular.write("\n" * above)
    writer = csv.writer(regular, delimiter=header.delimiter, lineterminator="\n")
    line = above + 1
    try:
        for cells in reader:
            if len(cells) != width:
                cells = _fitted(cells, width, needed, line)
            writer.writerow(cells)
            regular.write("\n" * (above + reader.line_num - line))
            line = above + reader.line_num + 1
    except csv.Error as error:
        cause = "has a quote that is not closed, or a cell that is too long"
        raise ValueError(f"line {line} {cause} ({error})") from None
    return regular.getvalue()


def _fitted(cells: list[str], width: int, needed: int, line: int) -> list[str]:
    if not "".join(cells).strip() or re.match(r"#\s|#$" if cells[1:] else "#", cells[0]):
        return []
    if len(cells) < needed or "".join(cells[width:]).strip():
        hint = "; quote any cell that holds the delimiter" if len(cells) > width else ""
        raise ValueError(f"line {line}: expected {width} cells, found {len(cells)}{hint}")
    return (cells + [""] * width)[:width]


def _filler_rows(cells: pa.Table, names: list[str]) -> np.ndarray:
    """Marks the rows that are empty, or that repeat the header as files joined end to end do."""
    is_filler = np.ones(len(cells), bool)
    for column, name in zip(cells.itercolumns(), names, strict=True):
        fillers = pa.array([""] if name.isdigit() else ["", name])
        is_filler &= pc.is_in(pc.utf8_trim(column, " \t\xa0\ufeff"), fillers).to_numpy()
        if not is_filler.any():
            break
    return is_filler
