"""Writing files so that a failure leaves the old ones whole, and CSV that is safe to open in a spreadsheet."""

import contextlib
import csv
import io
import json
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO, TextIO

_FORMULA_START = ("=", "+", "-", "@", "\t", "\r", "\n")
_NEGATIVE_NUMBER = re.compile(r"-(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)


@contextlib.contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only once the block has ended without an error."""
    if Path(path).exists() and not Path(path).is_file():  # A pipe or device must not be replaced; a folder raises.
        with open(path, "wb") as stream:
            yield stream
        return
    target = Path(path).resolve()  # Write through a symbolic link, not over it.
    draft = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.tmp")
    try:
        with open(draft, "xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        os.replace(draft, target)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):  # Name the file that the user asked for.
            raise OSError(error.errno, error.strerror, os.fspath(path)) from error
        raise
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def spreadsheet_safe(cell: object) -> object:
    """The cell, with a leading apostrophe if a spreadsheet would run it as a formula. `-1` is unchanged."""
    if isinstance(cell, str) and cell.startswith(_FORMULA_START) and not _NEGATIVE_NUMBER.fullmatch(cell):
        return "'" + cell
    return cell


def write_csv(stream: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Writes a table to an open text stream, such as stdout. None becomes an empty cell."""
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(spreadsheet_safe, header))
    writer.writerows(map(spreadsheet_safe, row) for row in rows)


def save_csv(path: str | os.PathLike[str], header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Writes a table to a UTF-8 file, atomically."""
    text = io.StringIO()
    write_csv(text, header, rows)
    with atomic_write(path) as file:
        file.write(text.getvalue().encode())


def save_json(path: str | os.PathLike[str], content: Mapping[str, Any]) -> None:
    with atomic_write(path) as file:
        file.write(json.dumps(content, indent=2).encode() + b"\n")
