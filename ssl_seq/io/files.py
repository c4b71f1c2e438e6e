"""Opening input files: gzip, the size limit, text, and errors that name the file."""

import contextlib
import csv
import gzip
import os
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from ssl_seq.io.limits import check_unpacked_size

PathLike = str | os.PathLike[str]
Lines = Iterator[tuple[int, str]]  # With their numbers.

_CLUTTER = re.compile(r"(?i)(\.|~\$).*|thumbs\.db|desktop\.ini|__macosx|(readme|licen[cs]e)(\.(md|txt|rst))?")


@contextlib.contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Turns a failure to read into a one-line ValueError that starts with a file or place."""
    try:
        yield
    except (ValueError, OSError, EOFError, zlib.error, csv.Error) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise ValueError(f"{os.fspath(path)}: {' '.join(cause.splitlines())}") from error
    except MemoryError:
        raise ValueError(f"{os.fspath(path)}: it does not fit in the memory available") from None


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
    """The file's text, without a byte-order mark and with "\\n" between lines."""
    data = read_bytes(path)
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"line {line} is not {encoding} text; name the encoding with --encoding (such as cp1252 or utf-16)"
        ) from None
    except LookupError:
        raise ValueError(f"--encoding {encoding!r} is not a known text encoding") from None
    if "\0" in text:
        raise ValueError("it holds NUL characters, so it is either not text or needs --encoding (such as utf-16-le)")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def content_lines(text: str, comment_marks: tuple[str, ...] = ()) -> Lines:
    """The stripped lines that are neither blank nor comments, with their numbers."""
    for number, line in enumerate(text.split("\n"), 1):
        if (line := line.strip()) and not line.startswith(comment_marks):
            yield number, line


def visible_entries(folder: Path) -> list[Path]:
    """A folder's files and subfolders by name, without hidden files, notes, and what file managers leave behind."""
    return sorted(path for path in folder.iterdir() if not _CLUTTER.fullmatch(path.name))
