"""Reads sequences from a file in any supported format."""

from pathlib import Path

from ssl_seq.io.checks import checked
from ssl_seq.io.corpus import Corpus
from ssl_seq.io.files import PathLike, format_suffix, naming, read_text
from ssl_seq.io.npz import corpus_from_arrays, read_arrays
from ssl_seq.io.options import FORMATS, ReadOptions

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
    # Imported here so that callers who read no files never load Arrow.
    from ssl_seq.io import arff, columns, delimited, folder, parquet, tables, ts, ucr

    if path.is_dir():
        return folder.read_folder(path, options)
    file_format = options.format or _format_from_name(path)
    if file_format == "npz":
        return corpus_from_arrays(read_arrays(path), options)
    if file_format == "parquet":
        return tables.corpus_from_table(parquet.read_parquet(path), options)
    text = read_text(path, options.encoding)
    if file_format == "ts":
        return ts.parse_ts(text, options)
    if file_format == "arff":
        return arff.parse_arff(text, options)
    if file_format == "ucr" or (file_format == "tsv" and not options.format and ucr.looks_like_ucr(text)):
        return ucr.parse_ucr(text, options)
    table = delimited.parse_table(text, options, columns.known_names(options))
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
