"""Feature templates: CRF++'s, and the built-in ones for any language."""

import itertools
import re
from collections.abc import Callable
from typing import NamedTuple

from ssl_seq.tagging.text import Column, as_column

MAX_OFFSET = 16
_MACRO = re.compile(r"%x\[\s*([-+]?\d{1,9})\s*,\s*(\d{1,9})\s*\]")


class Part(NamedTuple):
    """One `view` of one column of the token that is `offset` places away."""

    offset: int
    column: int
    view: str = "text"

    def __str__(self) -> str:
        return f"{'x' if self.view == 'text' else self.view}[{self.offset},{self.column}]"


# Each combination of its parts' values is a feature. With no parts, it is the bias.
Template = tuple[Part, ...]
WORD: Template = (Part(0, 0),)


def _letter_class(letter: str) -> str:
    if letter.isdigit():
        return "0"
    if letter.isupper() or letter.islower():
        return "A" if letter.isupper() else "a"
    # Where there is no case, the Unicode block tells scripts apart: hiragana, katakana, ideographs.
    if "\u3040" <= letter <= "\u30ff":
        return "h" if letter < "\u30a0" else "k"
    return "x" if letter.isalpha() or ("\u0300" <= letter < "\u2000" and letter.isprintable()) else letter


def shape(word: str) -> str:
    """The kinds of a word's letters, without repeats: "Aa-0" for "Apollo-11"."""
    return "".join(kind for kind, _ in itertools.groupby(map(_letter_class, word)))


def _affix(letters: slice) -> Callable[[str], str]:
    return lambda word: word.lower()[letters]


SPELLINGS: dict[str, Callable[[str], str]] = {
    "text": str,
    "lower": str.lower,
    "shape": shape,
    **{f"prefix{size}": _affix(slice(size)) for size in range(1, 5)},
    **{f"suffix{size}": _affix(slice(-size, None)) for size in range(1, 5)},
}


def viewed(column: Column, view: str) -> Column:
    values, ids = as_column(list(map(SPELLINGS[view], column.values)))
    return Column(values, ids[column.ids])


def default_templates(columns: int) -> list[Template]:
    """Affixes and shapes of the word, a window of five and pairs in every column, and triples in the extra ones."""
    templates: list[Template] = [(), *[(Part(0, 0, view),) for view in SPELLINGS if "fix" in view]]
    templates += [(Part(offset, 0, "shape"),) for offset in (-1, 0, 1)]
    for column in range(columns):
        runs = [(-2,), (-1,), (0,), (1,), (2,), (-1, 0), (0, 1)]
        runs += [(-2, -1), (1, 2), (-2, -1, 0), (-1, 0, 1), (0, 1, 2)] if column else []
        templates += [tuple(Part(offset, column, "lower") for offset in run) for run in runs]
    return templates


def parse_template(text: str, columns: int) -> list[Template]:
    """The unigram lines of a CRF++ template, for tokens of so many `columns`."""
    templates = []
    for number, line in enumerate(text.removeprefix("\ufeff").splitlines(), 1):
        if (line := line.strip()) and not line.startswith("#"):
            parts = tuple(Part(int(offset), int(column)) for offset, column in _MACRO.findall(line))
            if fault := _fault(line, parts, columns):
                raise ValueError(f"Template line {number} ({line}) {fault}.")
            templates += [parts] if line.startswith("U") else []
    if not templates:
        raise ValueError("The template has no line that starts with U.")
    return templates


def _fault(line: str, parts: Template, columns: int) -> str | None:
    if line[0] not in "UB":
        return "starts with neither U nor B; a template is the text of a CRF++ template file, not its name"
    if line.count("%") != len(parts):
        return "has a macro that is not of the form %x[row,column]"
    if line[0] == "B" and parts:
        return "makes transitions depend on the tokens, which is not supported; write it as a U line"
    for part in parts:
        if part.column >= columns:
            return f"names column {part.column}, but the tokens' last column is {columns - 1}"
        if abs(part.offset) > MAX_OFFSET:
            return f"looks {abs(part.offset)} tokens away, over the limit of {MAX_OFFSET}"
    return None
