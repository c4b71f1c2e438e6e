"""Sentences in CoNLL columns or CoNLL-U: one token a line, and a blank line between sentences."""

import collections
import dataclasses
import functools
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ssl_seq.core.labels import Marks
from ssl_seq.io.files import PathLike, format_suffix, naming, read_text
from ssl_seq.io.limits import check_size

FORMATS = ("conll", "conllu")
SUFFIXES = (".conll", ".conllu", ".iob", ".bio", ".data")
_PUNCTUATION = "?"
_DOCSTART = "-DOCSTART-"
_PLACEHOLDERS = ("_", "?", "-", "O")
_REMEMBERED_VALUES = 500
_ONE_TOKEN_A_LINE = "raw text must first be split into one token a line, with a blank line between sentences"
_CONLLU_FIELDS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_NOT_A_WORD = re.compile(r"\d+(-|\.)\d+")  # CoNLL-U's ranges and empty nodes.
_CONLLU_START = re.compile(r"(#.*\n|\n)*+1(-\d+)?(\t[^\t\n]+){9}(\n|$)")
_COMMENT = re.compile(r"# ?[\w. ]+ =( .*)?")  # Such as `# sent_id = 7`. A lone `#` is a token.
_SPACES = re.compile(r"[ \t]+")  # Not str.split's: U+3000 and U+00A0 are tokens.
Row = tuple[int, list[str]]  # A line's index and its cells.


@dataclasses.dataclass(frozen=True)
class ConllOptions:
    """What a file cannot say for itself. Errors name each field as the flag `--field`.

    Attributes:
      columns: those that make a token, from 0. By default all but the tags; in CoNLL-U, the form.
      tag_column: by default the last; in CoNLL-U, the UPOS.
      tagged: whether the file has a column of tags.
      format: "conll" or "conllu"; by default from the file's name and its first token.
      marks: which tags are unknown.
    """

    columns: tuple[int, ...] | None = None
    tag_column: int | None = None
    tagged: bool = True
    encoding: str = "utf-8"
    format: str | None = None
    marks: Marks = Marks()


@dataclasses.dataclass(frozen=True)
class TaggedFile:
    """A file's sentences and tags, in the form that `SequenceTagger.fit` takes, and its lines.

    Attributes:
      tags: None for an unknown tag, and for a sentence that has no known one.
      places: the index in `lines` of each sentence's tokens.
      layout: the file's `width` in columns, and the `columns` and `tag_column` that were read, and the commonest
        `values` of all but the words.
    """

    sentences: list[list[tuple[str, ...]]]
    tags: list[list[str | None] | None]
    lines: list[str]
    places: list[list[int]]
    separator: str
    layout: dict[str, Any]
    is_conllu: bool = False

    def with_column(self, values: Sequence[Sequence[object]]) -> str:
        """The file's text with one more cell on each token's line. The other lines are kept as they are."""
        return self._with_cells(self._by_line(values), None)

    def with_tags(self, tags: Sequence[Sequence[object]]) -> str:
        """The file's text with predicted `tags`, as scorers read it.

        In CoNLL-U they fill their own field. Otherwise they are one more column, in which -DOCSTART- gets an O.
        """
        if self.is_conllu:
            column = self.layout["tag_column"]
            return self._with_cells(self._by_line(tags), _CONLLU_FIELDS.index("upos") if column is None else column)
        starts = {place: "O" for place, line in enumerate(self.lines) if line.lstrip(" ").startswith(_DOCSTART)}
        return self._with_cells(starts | self._by_line(tags), None)

    def _by_line(self, values: Sequence[Sequence[object]]) -> dict[int, str]:
        sentences = zip(self.places, values, strict=True)
        return {place: str(value) for sentence in sentences for place, value in zip(*sentence, strict=True)}

    def _with_cells(self, values: dict[int, str], column: int | None) -> str:
        """Puts each line's value in that `column`, or else after the last."""
        separator = "\t" if any(" " in value for value in values.values()) else self.separator
        lines, width = list(self.lines), self.layout["width"]
        for place, value in values.items():
            line = lines[place].rstrip(" ")
            # Spaces may line the columns up, so such a line is kept whole.
            cells = [line] if separator == " " else _cells(line.lstrip(" "), self.is_conllu)[:width]
            cells = [*cells, value] if column is None else [*cells[:column], value, *cells[column + 1 :]]
            lines[place] = separator.join(cells)
        return "".join(f"{line}\n" for line in lines)


def is_conll(path: PathLike, file_format: str | None = None) -> bool:
    """Whether a file holds sentences, going by the format given or else by its name."""
    return file_format in FORMATS if file_format else format_suffix(Path(path)) in SUFFIXES


def read_conll(
    path: PathLike, options: ConllOptions | None = None, like: Mapping[str, Any] | None = None
) -> TaggedFile:
    """Reads a file, gzipped or not.

    Args:
      like: the `layout` of a training file, whose columns this one has, less perhaps the tags.

    Raises:
      ValueError: for any file that cannot be read; it names the file, the line and the cause.
    """
    options = options or ConllOptions()
    if options.format not in (None, *FORMATS):
        raise ValueError(f"--format must be one of {', '.join(FORMATS)}, not {options.format!r}")
    with naming(path):
        text, name = read_text(Path(path), options.encoding), options.format or format_suffix(Path(path))[1:]
        is_conllu = name == "conllu" or (options.format is None and bool(_CONLLU_START.match(text)))
        return parse_conll(text, options, is_conllu, like)


def parse_conll(text: str, options: ConllOptions, is_conllu: bool, like: Mapping[str, Any] | None) -> TaggedFile:
    check_size(text.count("\n"), 1)
    lines = unicodedata.normalize("NFC", text).removesuffix("\n").split("\n")
    blocks = [list(_conllu_words(block)) if is_conllu else block for block in _blocks(lines, is_conllu)]
    if not (blocks := [block for block in blocks if block]):
        raise ValueError("it holds no tokens")
    while all(len(cells) > 2 and not cells[-1] for block in blocks for _, cells in block):  # Tabs that end every line.
        blocks = [[(index, cells[:-1]) for index, cells in block] for block in blocks]
    first, width = blocks[0][0][0], len(blocks[0][0][1])
    for index, cells in (row for block in blocks for row in block):
        if len(cells) != width:
            hint = "" if "\t" in lines[first] else f"; {_ONE_TOKEN_A_LINE}"
            raise ValueError(f"line {index + 1} has {len(cells)} columns, but line {first + 1} has {width}{hint}")
    if like and "\t" not in lines[first] and _is_raw_text(blocks, like):
        raise ValueError(f"line {first + 1} looks like a sentence; {_ONE_TOKEN_A_LINE}, or its columns parted by tabs")
    columns, tag_column = _layout(_following(like, options, width, is_conllu) if like else options, width, is_conllu)
    marks = options.marks._replace(missing_labels=(*options.marks.missing_labels, *["_"] * is_conllu))
    rest = {*columns[1:], tag_column} - {None} if is_conllu else set(range(width)) - {columns[0]}
    others = [[cells[at] for block in blocks for _, cells in block] for at in range(width) if at in rest]
    values = [value for cells in others for value, _ in collections.Counter(cells).most_common(_REMEMBERED_VALUES)]
    is_unknown = functools.cache(marks.is_unlabeled)
    return TaggedFile(
        [[tuple(cells[column] for column in columns) for _, cells in block] for block in blocks],
        [None if tag_column is None else _tags(block, columns[0], tag_column, is_unknown) for block in blocks],
        text.removesuffix("\n").split("\n"),
        [[index for index, _ in block] for block in blocks],
        "\t" if "\t" in lines[first] else " ",
        {"width": width, "columns": columns, "tag_column": tag_column, "values": values},
        is_conllu,
    )


def _is_raw_text(blocks: list[list[Row]], like: Mapping[str, Any]) -> bool:
    """Whether lines that happen to have equally many words would pass for tokens with columns.

    They would have no blank line between them, or one after each, and most cells would be unlike any in training.
    """
    rows = [cells for block in blocks for _, cells in block]
    if len(rows) != len(blocks) and (len(blocks) > 1 or "values" not in like):
        return False
    known = {*like.get("values", ()), *_PLACEHOLDERS}
    shares = [
        1 if len(rows) > 1 and len(set(column)) == 1 else sum(cell in known for cell in column) / len(column)
        for column in zip(*rows, strict=True)
    ]
    shares.remove(min(shares))  # The words' own column.
    return 2 * sum(shares) < len(shares)


def _blocks(lines: list[str], is_conllu: bool) -> Iterator[list[Row]]:
    block: list[Row] = []
    for index, line in enumerate([*lines, ""]):
        line = line.strip(" ")  # A last tab stays: the cell after it is an unknown tag.
        if not line.strip(" \t") or line.startswith(_DOCSTART):
            yield block
            block = []
        elif not (line.startswith("#") and (is_conllu or (not block and _COMMENT.fullmatch(line)))):
            block.append((index, _cells(line, is_conllu)))


def _cells(line: str, is_conllu: bool) -> list[str]:
    """Between tabs, a cell may hold spaces."""
    if "\t" in line or is_conllu:
        return [cell.strip(" ") for cell in line.split("\t")]
    return _SPACES.split(line)


def _conllu_words(block: list[Row]) -> Iterator[Row]:
    expected = 1
    for index, cells in block:
        if len(cells) != len(_CONLLU_FIELDS):
            raise ValueError(f"line {index + 1} has {len(cells)} tab-separated columns, but CoNLL-U has 10")
        if cells[0] == str(expected):
            expected += 1
            yield index, cells
        elif not _NOT_A_WORD.fullmatch(cells[0]):
            raise ValueError(f"line {index + 1} has the id {cells[0]!r} where word {expected} is due")


def _following(layout: Mapping[str, Any], options: ConllOptions, width: int, is_conllu: bool) -> ConllOptions:
    """The options that read a file of this `width` as the training file was read, unless they name other columns."""
    columns, tags = tuple(layout["columns"]), layout["tag_column"]
    if options.tag_column is not None or (is_conllu and width != layout["width"]):
        return options
    if width == layout["width"] and tags not in (options.columns or ()):
        return dataclasses.replace(options, columns=options.columns or columns, tag_column=tags)
    if options.columns or width == len(columns):
        return dataclasses.replace(options, tagged=False)
    if width == layout["width"] - 1:
        return dataclasses.replace(options, columns=tuple(x - (x > tags) for x in columns), tagged=False)
    raise ValueError(f"it has {width} columns, but the training file had {layout['width']}; pass --columns")


def _layout(options: ConllOptions, width: int, is_conllu: bool) -> tuple[tuple[int, ...], int | None]:
    default_tags = _CONLLU_FIELDS.index("upos") if is_conllu else width - 1
    tags = None if not options.tagged else default_tags if options.tag_column is None else options.tag_column
    others = (_CONLLU_FIELDS.index("form"),) if is_conllu else tuple(at for at in range(width) if at != tags)
    columns = options.columns or others
    if not columns:
        raise ValueError("it has one column, so no tags; columns are separated by spaces or tabs")
    for flag, numbers in (("--columns", columns), ("--tag_column", () if tags is None else (tags,))):
        if missing := [number for number in numbers if not 0 <= number < width]:
            raise ValueError(f"{flag} names column {missing[0]}, but its columns are 0 to {width - 1}")
    if tags in columns:
        raise ValueError(f"column {tags} holds the tags, so it cannot be one of --columns")
    return columns, tags


def _tags(block: list[Row], words: int, tags: int, is_unknown: Callable[[str], bool]) -> list[str | None] | None:
    known = [None if is_unknown(cells[tags]) else cells[tags] for _, cells in block]
    if all(tag is None for tag in known):
        return None
    # Some tag sets tag punctuation as itself.
    return [
        _PUNCTUATION if cells[tags] == cells[words] == _PUNCTUATION else tag
        for tag, (_, cells) in zip(known, block, strict=True)
    ]
