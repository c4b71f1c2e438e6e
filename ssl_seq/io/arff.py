"""Reads ARFF: an attribute per time step or, as in the UEA archive, a relational one with a row a channel.

SciPy's reader drops a row's surplus values without a word and refuses string labels; liac-arff has no relations.
"""

import re
import warnings
from typing import NamedTuple

from ssl_seq.core.labels import Marks
from ssl_seq.io.corpus import Corpus
from ssl_seq.io.files import Lines, content_lines, naming
from ssl_seq.io.options import ReadOptions, as_label, cell_text
from ssl_seq.io.series import Record, check_line_size, collect, parse_values, stack_channels

# Weka's tokens: a quoted string, a brace, a comment, or a word. Commas and white space only separate them.
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[{}'"]|%.*|[^\s,{}%'"]+""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_NUMERIC = ("numeric", "real", "integer")
_LABEL_NAME = re.compile(r"(?i)class.?(attribute|label|value)?|target|label")
_MOST_NUMERIC_CLASSES = 20


class _Attribute(NamedTuple):
    name: str
    kind: str  # "numeric", "nominal", "string", "date" or "relational"
    classes: tuple[str, ...] = ()
    steps: int = 0  # Of a relational one.


class _Header(NamedTuple):
    """The attributes, and the positions among them of the frames, the label and the id."""

    attributes: list[_Attribute]
    frames: list[int]
    label: int | None
    name: int | None


def parse_arff(text: str, options: ReadOptions) -> Corpus:
    """An unchecked corpus of the text of an `.arff` file."""
    lines = content_lines(text, ("%",))
    header = _assign_roles(_read_attributes(lines), options.label_column)
    label = None if header.label is None else header.attributes[header.label]
    marks = options.marks.keeping(label.classes if label else ())
    corpus = collect(lines, lambda line: _record(line, header, marks), is_padded=True)
    if label and label.kind == "numeric":
        known = [text for text in corpus.labels if text is not None]
        is_spread = len(set(known)) > max(_MOST_NUMERIC_CLASSES, len(known) / 2)
        if is_spread or not all(text.lstrip("-").isdigit() for text in known):
            raise ValueError(
                f"the attribute {label.name!r} is a measurement, and regression is not supported; "
                "declare classes as {a,b,...}"
            )
    return corpus


def _tokens(line: str) -> list[str]:
    """With their quotes, which tell '?' from ? and '{' from {."""
    tokens = _TOKEN.findall(line)
    if "'" in tokens or '"' in tokens:
        raise ValueError("it has a quote that is not closed")
    return tokens[:-1] if tokens and tokens[-1].startswith("%") else tokens


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])


def _read_attributes(lines: Lines) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    in_relation = False
    for number, line in lines:
        if line.lower().startswith("@relation"):
            continue
        with naming(f"line {number}"):
            keyword, *rest = _tokens(line) or [""]
            if keyword.lower() == "@data":
                return attributes
            if keyword.lower() == "@end":
                in_relation = False
            elif keyword.lower() != "@attribute" or len(rest) < 2:
                raise ValueError(f"expected @relation, @attribute or @data, not {line!r:.40}")
            elif in_relation:
                attributes[-1] = attributes[-1]._replace(steps=attributes[-1].steps + 1)
            else:
                attributes.append(_attribute(*rest))
                in_relation = attributes[-1].kind == "relational"
    raise ValueError("it has no @data line")


def _attribute(name: str, kind: str, *rest: str) -> _Attribute:
    name, kind = _unquoted(name), kind.lower()
    if kind == "{" and "}" in rest:
        classes = map(_unquoted, rest[: rest.index("}")])
        return _Attribute(name, "nominal", tuple(map(cell_text, classes)))
    if kind not in (*_NUMERIC, "string", "date", "relational"):
        raise ValueError(f"attribute {name!r} has the unsupported type {kind!r}")
    return _Attribute(name, "numeric" if kind in _NUMERIC else kind)


def _assign_roles(attributes: list[_Attribute], label_name: str | None) -> _Header:
    """The label is the attribute named so, or else, as in Weka, the last, unless that is one more time step."""
    named = [
        at
        for at, attribute in enumerate(attributes)
        if (attribute.name == label_name if label_name else _LABEL_NAME.fullmatch(attribute.name))
    ]
    label = named[-1] if named else len(attributes) - 1 if _ends_in_a_label(attributes) else None
    others = [at for at in range(len(attributes)) if at != label]
    relations = [at for at in others if attributes[at].kind == "relational"]
    frames = relations or [at for at in others if attributes[at].kind == "numeric"]
    if not frames:
        raise ValueError("it declares no numeric attribute to be a time step")
    spare = sorted(set(others) - set(frames))
    if label is None and (nominal := [at for at in spare if attributes[at].kind == "nominal"]) and not label_name:
        raise ValueError(f"pass --label_column {attributes[nominal[0]].name} if that attribute is the label")
    name = next((at for at in spare if attributes[at].kind == "string"), None)
    for at in spare:
        if at != name:
            warnings.warn(f"attribute {attributes[at].name!r} is no time step, so it is not used", stacklevel=1)
    return _Header(attributes, frames, label, name)


def _ends_in_a_label(attributes: list[_Attribute]) -> bool:
    if len(attributes) < 2 or attributes[-1].kind in ("relational", "date"):
        return False
    *before, last = attributes
    if last.kind != "numeric" or any(attribute.kind == "relational" for attribute in before):
        return True
    is_numbered = [any(map(str.isdigit, attribute.name)) for attribute in attributes[-2:]]
    return is_numbered == [True, False]


def _record(line: str, header: _Header, marks: Marks) -> Record:
    attributes, steps, label_at, name_at = header
    check_line_size(line.count(","), line.count("\\n"))
    cells, weight = _cells(_tokens(line), attributes)
    if attributes[steps[0]].kind == "relational":
        channels = [row for at in steps for row in _relation(cells[at], attributes[at].steps)]
    else:
        channels = [[cells[at] for at in steps]]
    frames = stack_channels(list(map(parse_values, channels)))
    label = None if label_at is None else _label(cells[label_at], attributes[label_at], marks)
    return Record(frames, label, None if name_at is None else cell_text(cells[name_at]), weight)


def _cells(tokens: list[str], attributes: list[_Attribute]) -> tuple[list[str], float]:
    """A value for each attribute, and the row's weight, which may end it as `{3}`."""
    weight = 1.0
    if len(tokens) > 3 and (tokens[-3], tokens[-1]) == ("{", "}"):
        tokens, weight = tokens[:-3], float(parse_values(tokens[-2:-1])[0])
        if not 0 <= weight < float("inf"):
            raise ValueError(f"its weight {weight} is not a number from 0 up")
    if tokens[:1] == ["{"]:
        return _filled(tokens, attributes), weight
    if len(tokens) != len(attributes):
        raise ValueError(f"it has {len(tokens)} values, but {len(attributes)} attributes are declared")
    return list(map(_unquoted, tokens)), weight


def _filled(tokens: list[str], attributes: list[_Attribute]) -> list[str]:
    """A sparse row, `{3 0.5, 7 a}`, in which every other value is 0 or the first class."""
    places, values = tokens[1:-1:2], tokens[2:-1:2]
    is_valid = all(place.isdecimal() and int(place) < len(attributes) for place in places)
    if tokens[-1] != "}" or len(places) != len(values) or not is_valid:
        raise ValueError("a sparse row must be pairs of an attribute's number and its value, within braces")
    cells = [attribute.classes[0] if attribute.classes else "0" for attribute in attributes]
    for place, value in zip(places, values, strict=True):
        cells[int(place)] = _unquoted(value)
    return cells


def _relation(cell: str, steps: int) -> list[list[str]]:
    rows = [row.replace(",", " ").split() for row in cell.strip().split("\n")]
    for values in rows:
        if len(values) != steps:
            raise ValueError(f"a channel has {len(values)} values, but {steps} time steps are declared")
    return rows


def _label(cell: str, attribute: _Attribute, marks: Marks) -> str | None:
    value = parse_values([cell]).item() if attribute.kind == "numeric" else cell
    label = as_label(value, marks)
    if label is not None and attribute.classes and label not in attribute.classes:
        raise ValueError(f"the label {label!r:.40} is not among those declared")
    return label
