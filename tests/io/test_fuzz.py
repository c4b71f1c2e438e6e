"""The parsers that are our own: what a writer wrote reads back equal, and damage gives a ValueError or a result."""

import contextlib
import random
import re
import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssl_seq.io import read_sequences
from ssl_seq.io.conll import read_conll
from ssl_seq.tagging.features.templates import parse_template

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
NUMBERS = st.floats(allow_nan=False, allow_infinity=False)
LETTERS = st.characters(categories=["L", "N", "P", "S"])


def words(letters):
    return st.text(letters, min_size=1, max_size=5).map(lambda text: unicodedata.normalize("NFC", f"w{text}"))


@st.composite
def panels(draw, labels, equal_lengths=False):
    """Labels, and as many sequences [channels, time]."""
    channels, lengths = (
        draw(st.integers(1, 3)),
        st.just(draw(st.integers(1, 4))) if equal_lengths else st.integers(1, 4),
    )
    series = lengths.flatmap(
        lambda n: st.lists(st.lists(NUMBERS, min_size=n, max_size=n), min_size=channels, max_size=channels)
    )
    return tuple(zip(*draw(st.lists(st.tuples(st.none() | labels, series), min_size=1, max_size=4)), strict=True))


def write_ts(labels, sequences, has_times=False):
    def cell(time, value):
        return f"({time},{value!r})" if has_times else repr(value)

    classes = " ".join(sorted(set(labels) - {None}))
    lines = [":".join(",".join(map(cell, range(9), channel)) for channel in x) for x in sequences]
    rows = [f"{line}:{(label or '?') if classes else ''}\n" for line, label in zip(lines, labels, strict=True)]
    header = f"@timeStamps {has_times}\n@dimensions {len(sequences[0])}\n@classLabel {bool(classes)} {classes}\n"
    return f"# A comment\n{header}@data\n{''.join(rows)}"


def write_arff(labels, sequences, comma=","):
    def quoted(text):
        return "'" + re.sub(r"(['\"%\\])", r"\\\1", text) + "'"

    steps = "".join(f"@attribute t{time} numeric\n" for time in range(len(sequences[0][0])))
    cells = ["\\n".join(comma.join(map(repr, channel)) for channel in x) for x in sequences]
    if len(sequences[0]) > 1:
        steps, cells = f"@attribute bag relational\n{steps}@end bag\n", [f'"{cell}"' for cell in cells]
    classes = ",".join(map(quoted, sorted({"other", *labels} - {None})))
    rows = [f"{x}{comma}{quoted(label) if label else '?'} % a row\n" for x, label in zip(cells, labels, strict=True)]
    return f"% A comment\n@relation r\n{steps}@attribute class {{{classes}}}\n@data\n{''.join(rows)}"


def write_conll(sentences, separator=" "):
    return "".join("".join(separator.join(row) + "\n" for row in rows) + "\n" for rows in sentences)


def write_conllu(sentences):
    rows = [[(str(n), word, "_", tag, *"_" * 6) for n, (word, _, tag) in enumerate(x, 1)] for x in sentences]
    return "# text = a\n" + write_conll(rows, "\t")


def write_template(templates):
    lines = ["/".join(f"%x[{offset},{column}]" for offset, column in parts) for parts in templates]
    return "# Unigrams\n" + "".join(f"U{number:02}:{line}\n" for number, line in enumerate(lines)) + "\nB\n"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")

    def save(name, text):
        (folder / name).write_text(text, encoding="utf-8")
        return folder / name

    return save


def assert_reads_back(path, labels, sequences):
    corpus = read_sequences(path)
    assert (tuple(corpus.labels), tuple(x.T.tolist() for x in corpus.sequences())) == (labels, sequences)


@settings(max_examples=60)
@given(panels(words(LETTERS.filter(lambda letter: letter not in ":()"))), st.booleans())
def test_ts_reads_back(saved, panel, has_times):
    assert_reads_back(saved("a.ts", write_ts(*panel, has_times)), *panel)


@settings(max_examples=60)
@given(
    panels(words(LETTERS | st.sampled_from(" ,%'\"\\{}?")).map(str.strip), True), st.sampled_from([",", "\t", " , "])
)
def test_arff_reads_back(saved, panel, comma):
    assert_reads_back(saved("a.arff", write_arff(*panel, comma)), *panel)


TOKENS = words(LETTERS) | st.sampled_from(["#", "\u3000", "\xa0", "NA", "?", "_", "1", "'"])
SENTENCES = st.lists(
    st.lists(st.tuples(TOKENS, TOKENS, words(LETTERS)), min_size=1, max_size=4), min_size=1, max_size=4
)


@settings(max_examples=60)
@given(SENTENCES, st.sampled_from([" ", "\t", "  "]))
def test_conll_reads_back_and_so_does_our_output(saved, sentences, separator):
    tags = [[row[2] for row in rows] for rows in sentences]
    file = read_conll(saved("a.conll", write_conll(sentences, separator)))
    assert (file.sentences, file.tags) == ([[row[:2] for row in rows] for rows in sentences], tags)
    assert read_conll(saved("b.conll", file.with_tags(tags))).sentences == sentences
    file = read_conll(saved("a.conllu", write_conllu(sentences)))
    assert (file.sentences, file.tags) == ([[row[:1] for row in rows] for rows in sentences], tags)
    assert file.with_tags(tags) == write_conllu(sentences)


@given(st.lists(st.lists(st.tuples(st.integers(-16, 16), st.integers(0, 2)), max_size=3), min_size=1, max_size=5))
def test_templates_read_back(templates):
    assert [[part[:2] for part in parts] for parts in parse_template(write_template(templates), 3)] == templates


PANEL = ("a", None, "b"), (np.arange(18.0).reshape(3, 2, 3) % 7).tolist()
ROWS = [[("a", "D", "B"), ("cat", "N", "I")], [("ran", "V", "O")]]
SAMPLES = {
    "plain.ts": write_ts(*PANEL),
    "timed.ts": write_ts(*PANEL, has_times=True),
    "dated.ts": "@timeStamps true\n@classLabel false\n@data\n(2024-01-02 10:00:00,1),(2024-01-02 10:00:05,2)\n",
    "relational.arff": write_arff(*PANEL),
    "flat.arff": write_arff(PANEL[0], [x[:1] for x in PANEL[1]]) + "{0 1, 3 a}, {2}\n",
    "a.conll": "-DOCSTART- O\n\n" + write_conll(ROWS),
    "a.conllu": write_conllu(ROWS),
    "template": write_template([[(-1, 0), (0, 1)], [(2, 0)]]),
    "long.csv": "sequence,label,time,t,x\n,,s,,g\na,b,1,0,.5\na,b,2,1,3\nc,,1,0,2\nc,,3,2,1\nc,,2,1,0\n",
    "wide.csv": "id,label,t0,t1,t2,t3\na,b,1,0,.5,3\nc,,3,2,1,\n",
}
DEBRIS = [*",:()'\"{}%@#?\\[]-_. \t\n0²٣", "", "nan", "inf", "9" * 30, "1e999", "@data", "@end", "relational", "true"]


def damaged(text, draw):
    """After up to four cuts, insertions and copies."""
    for _ in range(draw.randint(1, 4)):
        start, source = draw.randrange(len(text) + 1), draw.randrange(len(text) + 1)
        patch = draw.choice([draw.choice(DEBRIS), "", text[source : source + draw.randrange(40)]])
        text = text[:start] + patch + text[start + draw.choice([0, 1, 1, 5, 30, 1000]) :]
    return text


def read_any(path, text):
    if path.name == "template":
        return parse_template(text, 2)
    if "conll" not in path.suffix:
        return read_sequences(path)
    file = read_conll(path)
    return read_conll(path, like=file.layout).with_tags([["X"] * len(words) for words in file.sentences])


@pytest.mark.parametrize("name", SAMPLES)
def test_damage_raises_nothing_but_a_value_error(saved, name, rounds=400):
    draw, survivors = random.Random(0), 0
    assert read_any(saved(name, SAMPLES[name]), SAMPLES[name])
    for _ in range(rounds):
        text = damaged(SAMPLES[name], draw)
        with contextlib.suppress(ValueError):
            survivors += bool(read_any(saved(name, text), text))
    assert 0 < survivors < rounds
