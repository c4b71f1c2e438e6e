"""Opening input files: gzip, the size limit, text, and errors that name the file."""

import contextlib
import gzip
import os
import zlib
from collections.abc import Iterator
from pathlib import Path

from ssl_seq.io.limits import check_unpacked_size

PathLike = str | os.PathLike[str]


@contextlib.contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Turns a failure to read into a one-line ValueError that starts with the file's name."""
    try:
        yield
    except (ValueError, OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise ValueError(f"{os.fspath(path)}: {' '.join(cause.splitlines())}") from error


def format_suffix(path: Path) -> str:
    """The extension that tells a file's format: ".csv" for `a.CSV` and `a.csv.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_bytes(path: Path) -> bytes:
    """The file's contents, unpacked if its name ends in .gz."""
    if path.suffix.lower() != ".gz":
        check_unpacked_size(path.stat().st_size)
        return path.read_bytes()
    with gzip.open(path) as file:
        size = 0
        while block := file.read(2**22):  # Measure first, so that a file past the limit is never held in memory.
            size += len(block)
            check_unpacked_size(size)
        file.seek(0)
        return file.read(size)


def read_text(path: Path, encoding: str = "utf-8") -> str:
    """The file's text, without a byte-order mark."""
    data = read_bytes(path)
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"line {line} is not {encoding} text; name the encoding with --encoding (such as cp1252 or utf-16)"
        ) from None
    except LookupError:
        raise ValueError(f"--encoding {encoding!r} is not a known text encoding") from None


def visible_entries(folder: Path) -> list[Path]:
    """A folder's files and subfolders by name, without those that file managers and archivers leave behind."""
    clutter = {"thumbs.db", "desktop.ini", "__macosx"}
    return sorted(p for p in folder.iterdir() if not p.name.startswith((".", "~$")) and p.name.lower() not in clutter)
