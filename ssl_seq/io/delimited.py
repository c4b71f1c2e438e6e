"""Reads a CSV or TSV into a table of text cells."""

import array
import csv
import io
import re
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ssl_seq.io.files import read_text
from ssl_seq.io.layout import Layout, find_layout
from ssl_seq.io.limits import check_table_size
from ssl_seq.io.options import ReadOptions
from ssl_seq.io.table import Table, arrow_stream, name_key


def read_table(path: Path, options: ReadOptions, known_names: Collection[str]) -> Table:
    """The file's rows, without titles, empty rows and repeats of the header. `known_names` help to find the header."""
    return parse_table(read_text(path, options.encoding), options, known_names)


def parse_table(text: str, options: ReadOptions, known_names: Collection[str]) -> Table:
    """As `read_table`, for text that is already in memory."""
    layout = find_layout(text, known_names, options.delimiter)
    start = 0
    for _ in range(layout.skipped_lines):
        start = text.find("\n", start) + 1 or len(text)
    line_count = text.count("\n", start) + (start < len(text) and not text.endswith("\n"))
    check_table_size(line_count, len(layout.names))
    if not line_count:
        raise ValueError("it has a header but no rows")
    lines = np.arange(line_count) + layout.skipped_lines + 1
    cells = _parse_regular(memoryview(text.encode())[len(text[:start].encode()) :], layout)
    if cells is None or len(cells) != line_count or _misleads_arrow(text, start, layout.delimiter):
        regular, lines = _make_regular(text[start:], layout, name_key(options.label_column or "label"))
        cells = _parse(regular, layout, quoted_line_breaks=True)
    filler = _filler_rows(cells, layout.names)
    if filler.all():
        raise ValueError("it has a header but no rows")
    if filler.any():
        cells, lines = cells.filter(~filler), lines[~filler]
    return Table(layout.names, cells.columns, lines, layout.delimiter, layout.has_header)


def _parse(data: bytes | memoryview, layout: Layout, quoted_line_breaks: bool = False) -> pa.Table:
    names = [str(column) for column in range(len(layout.names))]
    return pyarrow.csv.read_csv(
        arrow_stream(data),
        pyarrow.csv.ReadOptions(column_names=names, block_size=2**22, use_threads=len(data) > 2**22),
        pyarrow.csv.ParseOptions(
            delimiter=layout.delimiter, ignore_empty_lines=False, newlines_in_values=quoted_line_breaks
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )


def _parse_regular(data: memoryview, layout: Layout) -> pa.Table | None:
    """The cells, if every row has as many as the header."""
    try:
        return _parse(data, layout)
    except pa.ArrowInvalid:
        return None


def _misleads_arrow(text: str, start: int, delimiter: str) -> bool:
    """Whether spaces line up the columns or hide opening quotes, or the last line leaves a quote open."""
    last_line = text.rfind("\n", 0, len(text) - 1) + 1
    return delimiter == " " or f'{delimiter} "' in text[start : start + 2**16] or text.count('"', last_line) % 2 == 1


def _make_regular(body: str, layout: Layout, label_key: str) -> tuple[bytes, np.ndarray]:
    """Writes ragged rows again at the header's width; also returns the line that each started on."""
    width = len(layout.names)
    # Only a label may be left off the end of a row: a missing number would hide a file that was cut short.
    needed = max((c + 1 for c, name in enumerate(layout.names) if name_key(name) not in ("", label_key)), default=1)
    regular, lines = io.StringIO(), array.array("q")
    writer = csv.writer(regular, delimiter=layout.delimiter, lineterminator="\n")
    for line, cells in _numbered_rows(body, layout):
        if len(cells) != width:
            if not "".join(cells).strip() or re.match(r"#(\s|$)", cells[0]) or (len(cells) == 1 and cells[0][0] == "#"):
                continue
            if len(cells) < needed or "".join(cells[width:]).strip():
                hint = "; quote any cell that holds a comma" if len(cells) > width and layout.delimiter == "," else ""
                raise ValueError(f"line {line}: expected {width} cells, found {len(cells)}{hint}")
            cells = (cells + [""] * width)[:width]
        writer.writerow(cells)
        lines.append(line)
    return regular.getvalue().encode() or b"\n", np.array(lines, np.int64)


def _numbered_rows(body: str, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    lines = (match.group().strip(" \n") + "\n" for match in re.finditer(r"[^\n]*\n|[^\n]+", body))
    reader = csv.reader(lines, delimiter=layout.delimiter, skipinitialspace=True, strict=True)
    line = layout.skipped_lines + 1
    try:
        for cells in reader:
            yield line, cells
            line = layout.skipped_lines + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line} has a quote that is not closed, or a cell that is too long ({error})") from None


def _filler_rows(cells: pa.Table, names: list[str]) -> np.ndarray:
    """Marks the rows that are empty, or that repeat the header as files joined end to end do."""
    empty, repeated = np.ones(len(cells), bool), np.ones(len(cells), bool)
    for column, name in zip(cells.columns, names, strict=True):
        text = pc.utf8_trim(column, " \t\xa0\ufeff")
        empty &= pc.equal(text, "").to_numpy()
        repeated &= pc.equal(text, name).to_numpy() & (not name.isdigit())
        if not empty.any() and not repeated.any():
            break
    return empty | repeated
