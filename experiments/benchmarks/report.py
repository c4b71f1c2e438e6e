"""The measurements as Markdown: a table for each part, with a row for each task and a column for each tool."""

import math
from collections.abc import Mapping

from experiments.benchmarks.timing import Row


def _number(value: float) -> str:
    return "" if math.isnan(value) else f"{float(f'{value:.{2 if value < 10 else 3}g}'):,.6f}".rstrip("0").rstrip(".")


def _cell(row: Row | None, first: Row, with_peers: bool) -> str:
    """Our own times are cold / warm. A peer's is warm, with how many times the first column's that is."""
    if row is None:
        return ""
    if math.isnan(row.seconds) and math.isnan(row.cold_seconds):
        return row.note
    if with_peers and row is not first:
        text = f"{_number(row.seconds)} ({_number(row.seconds / first.seconds)}×)"
    else:
        text = " / ".join(filter(None, map(_number, (row.cold_seconds, row.seconds))))
    return f"{text}; {row.note}" if row.note else text


def _table(rows: list[Row]) -> str:
    tools, cells = list(dict.fromkeys(row.tool for row in rows)), {(row.task, row.tool): row for row in rows}
    lines = [["Seconds", *tools], ["---"] * (1 + len(tools))]
    for task in dict.fromkeys(row.task for row in rows):
        found = [cells.get((task, tool)) for tool in tools]
        first = next(filter(None, found))
        lines.append([task, *(_cell(row, first, tools[0] == "ssl_seq") for row in found)])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def tables(measured: Mapping[str, list[Row]]) -> str:
    return "\n".join(f"## {part}\n\n{_table(rows)}" for part, rows in measured.items())
