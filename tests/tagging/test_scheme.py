import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssl_seq.metrics.spans import find_spans
from ssl_seq.tagging import as_tags, as_text
from ssl_seq.tagging.scheme import find_scheme
from tests.tagging_support import enumerate_paths, spell


def encode(*sentences, split=True):
    text = as_text([["w"] * len(tags) for tags in sentences])
    tags = as_tags(sentences, text)
    scheme = find_scheme(tags.names, tags.ids, text.times, split)
    return scheme, text.split(scheme.allowed(tags.ids, text.times))


def valid_outputs(scheme, allowed):
    paths, scores = enumerate_paths(scheme.rules, np.where(allowed, 0, -1e30))
    return sorted(tuple(scheme.tags[tag] for tag in scheme.state_tags[path]) for path in paths[scores == 0])


def follows(rule, tags, length=3):
    paths = itertools.product(sorted(tags), repeat=length)
    return [path for path in paths if all(rule(a, b) for a, b in itertools.pairwise(["O", *path, "O"]))]


@pytest.mark.parametrize("split", [False, True])
@pytest.mark.parametrize(
    ("tags", "rule"),
    [
        (["B-A", "I-A", "O", "B-C", "I-C"], lambda a, b: b[0] != "I" or a[2:] == b[2:]),
        (["I-A", "O", "I-C", "I-A", "B-A"], lambda a, b: True),
        (["B-A", "I-A", "E-A", "O", "S-A"], lambda a, b: (a[0] in "BI") == (b[0] in "IE")),
        (["B", "I", "B"], lambda a, b: (a, b) != ("O", "I")),
        (["NOUN", "I", "B"], lambda a, b: True),
    ],
    ids=["iob2", "iob1", "bioes", "segments", "not spans"],
)
def test_each_valid_tagging_is_exactly_one_path(tags, rule, split):
    scheme, _ = encode(tags, split=split)
    assert valid_outputs(scheme, np.ones((3, len(scheme.state_tags)), bool)) == follows(rule, set(tags))


TAGS = ["B-A", "I-A", "O", "B-C", "I-C"]


@given(st.lists(st.sampled_from(TAGS), min_size=1, max_size=4))
def test_known_tags_allow_one_path_with_their_spans_even_after_a_stray_inside_tag(tags):
    scheme, allowed = encode(tags, *[TAGS] * 3)
    assert (allowed[0].sum(1) == 1).all()
    assert list(map(find_spans, valid_outputs(scheme, allowed[0]))) == [find_spans(tags)]


def test_an_unknown_tag_leaves_every_valid_filling():
    scheme, allowed = encode(["B-A", None, "I-A"], TAGS)
    assert valid_outputs(scheme, allowed[0]) == [("B-A", "B-A", "I-A"), ("B-A", "I-A", "I-A")]


SPANS = st.lists(st.tuples(st.sampled_from([None, "A", "C"]), st.integers(1, 3)), min_size=1, max_size=5)
SCHEMES = ["IOB2", "IOB1", "IOE2", "IOE1", "BIOS", "BIOES"]


def is_unmasked(scheme, tags):
    start, moves, end = (
        np.asarray(x)[0] == 0 for x in (scheme.rules.start, scheme.rules.transitions, scheme.rules.end)
    )
    reached = start
    for time, tag in enumerate(tags):
        reached = (reached @ moves if time else reached) & (scheme.state_tags == scheme.tags.index(tag))
    return (reached & end).any()


@pytest.mark.parametrize("name", SCHEMES)
@given(st.lists(SPANS, min_size=1, max_size=4), st.booleans())
def test_no_training_sentence_of_any_scheme_is_masked(name, sentences, split):
    sentences = [spell(spans, name) for spans in sentences]
    scheme, allowed = encode(*sentences, split=split)
    assert all(is_unmasked(scheme, tags) for tags in sentences)
    assert [[scheme.tags[tag] for tag in scheme.state_tags[x.argmax(1)]] for x in allowed] == sentences


@given(
    st.lists(
        st.lists(st.sampled_from([*"BIESOLUM", "B-A", "I-A", "E-A"]), min_size=1, max_size=3), min_size=1, max_size=3
    )
)
def test_nor_is_one_that_obeys_no_scheme(sentences):
    scheme, _ = encode(*sentences * 2, split=False)
    assert all(is_unmasked(scheme, tags) for tags in sentences)


@pytest.mark.parametrize("name", ["IOB2", "IOE2", "BIOS", "BIOES"])
def test_what_a_scheme_forbids_is_masked_despite_a_slip(name):
    kinds = [(None, 1), ("A", 1), ("A", 2), ("A", 3)]
    valid = {tuple(spell(spans, name)) for count in (1, 2, 3) for spans in itertools.product(kinds, repeat=count)}
    scheme, _ = encode(*valid, ["O", "I-A", "O"])
    assert valid_outputs(scheme, np.ones((3, len(scheme.state_tags)), bool)) == sorted(x for x in valid if len(x) == 3)


def test_windows_cut_from_a_longer_text_may_start_inside_a_span():
    scheme, _ = encode(*[["I-A", *["O", "B-A", "I-A"] * 40]] * 5)
    assert is_unmasked(scheme, ["I-A", "O"])
