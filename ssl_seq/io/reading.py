"""Reads sequences from a file in any supported format."""

from pathlib import Path

from ssl_seq.io.arff import parse_arff
from ssl_seq.io.checks import checked
from ssl_seq.io.corpus import Corpus
from ssl_seq.io.files import PathLike, format_suffix, naming, read_text
from ssl_seq.io.npz import read_npz
from ssl_seq.io.options import FORMATS, ReadOptions
from ssl_seq.io.ts import parse_ts
from ssl_seq.io.ucr import looks_like_ucr, parse_ucr

_LINE_FORMATS = {"ts": parse_ts, "arff": parse_arff, "ucr": parse_ucr}
_ALIASES = {"txt": "csv", "dat": "csv", "": "csv", "tab": "tsv", "pq": "parquet"}


def read_sequences(path: PathLike, options: ReadOptions | None = None) -> Corpus:
    """The checked sequences of a file (gzipped or not), or of a folder with one file per sequence.

    Raises:
      ValueError: for any file that cannot be read; it names the file, the line or sequence, and the cause.
    """
    options = options or ReadOptions()
    with naming(path):
        return checked(_read(Path(path), options), options.time_step)


def _read(path: Path, options: ReadOptions) -> Corpus:
    if path.is_dir():
        from ssl_seq.io.folder import read_folder

        return read_folder(path, options)
    file_format = options.format or _format_from_name(path)
    if file_format == "npz":
        return read_npz(path, options)
    if file_format != "parquet":
        text = read_text(path, options.encoding)
        is_ucr = file_format == "tsv" and not options.format and looks_like_ucr(text)
        if parse := _LINE_FORMATS.get("ucr" if is_ucr else file_format):
            return parse(text, options)
    # Imported here because pandas takes longer to load than most other files take to read.
    from ssl_seq.io import columns, delimited, parquet, tables

    if file_format == "parquet":
        return tables.corpus_from_table(parquet.read_parquet(path), options)
    table = delimited.parse_table(text, options, columns.known_keys(options))
    del text  # As large as the table, and no longer needed.
    return tables.corpus_from_table(table, options)


def _format_from_name(path: Path) -> str:
    path.stat()  # A missing file should be reported as missing, whatever its name.
    suffix = format_suffix(path).lstrip(".")
    if suffix in ("xlsx", "xls", "ods"):
        raise ValueError("workbooks are not read; save the sheet as CSV")
    if suffix not in (*FORMATS, *_ALIASES):
        raise ValueError(f"the extension .{suffix} is unknown; pass --format, one of {', '.join(FORMATS)}")
    return _ALIASES.get(suffix, suffix)
