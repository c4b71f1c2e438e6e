import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssl_seq.tagging import Needs, as_tags, as_text, fit_featurizer
from ssl_seq.tagging.features.template_index import index_templates
from ssl_seq.tagging.features.templates import parse_template, shape

TEMPLATE = "# pairs\nU0:%x[-2,0]\nU1:%x[0,0]/%x[1,1]\nU2\nU3:" + "/".join(f"%x[{at},0]" for at in range(-6, 7)) + "\nB"
tokens = st.tuples(st.sampled_from("abcd"), st.sampled_from("xy"))
texts = st.lists(st.lists(tokens, min_size=1, max_size=5), min_size=1, max_size=6)


def spelt_out(sentences, template):
    def value(sentence, at, column):
        return f"_B{at}" if at < 0 else f"_B+{at - len(sentence) + 1}" if at >= len(sentence) else sentence[at][column]

    return [
        "/".join(f"{part}={value(sentence, t + part.offset, part.column)}" for part in template) or "bias"
        for sentence in sentences
        for t in range(len(sentence))
    ]


@given(texts, texts)
def test_template_rows_name_the_strings_that_crfpp_would_make(train, test):
    templates, text = parse_template(TEMPLATE, 2), as_text(train)
    index = index_templates(templates, text, np.ones(text.lengths.sum(), bool))
    for template, rows in zip(templates, index.rows(as_text(test)), strict=True):
        known, unseen = set(spelt_out(train, template)), "/".join(map(str, template)) + " unseen"
        assert list(map(index.name, rows)) == [name if name in known else unseen for name in spelt_out(test, template)]


def test_a_combination_seen_once_in_untagged_text_is_left_out():
    text = as_text([["a", "b"], ["c", "d"], ["e", "d"], ["e", "d"]])
    index = index_templates(parse_template("U:%x[-1,0]/%x[0,0]", 1), text, np.arange(8) < 2)
    assert (index.rows(text)[0] > 0).tolist() == [True, True, False, False, True, True, True, True]


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("U0:%x[0,0]\n\nU1:%x[0,2]", r"line 3 \(U1:%x\[0,2\]\) names column 2"),
        ("U0:%x[0]", "line 1 .* not of the form"),
        ("U0:%x[0,0]\nB1:%x[0,0]", "line 2 .* not supported"),
        ("U0:%x[17,0]", "limit of 16"),
        ("my/template", "not its name"),
        ("B", "no line that starts with U"),
    ],
)
def test_a_bad_template_is_refused_by_line(template, message):
    with pytest.raises(ValueError, match=message):
        parse_template(template, 2)


def test_shapes_in_several_scripts():
    words = ["Apollo-11", "Ελλάδα", "東京タワーへ", "हिन्दी"]
    assert list(map(shape, words)) == ["Aa-0", "Aa", "xkh", "x"]


def test_dicts_give_indicators_values_and_centred_vectors():
    first = {"word": "a", "n": 2.5, "flag": True, "gone": None, "nan": np.nan, "in": {"set": ["p", "q"]}, "v": [1.0, 0]}
    featurizer, pool = fit_featurizer(as_text([[first, {"v": np.array([3.0, 0])}, {}]]), Needs(features=True))
    named = {featurizer.name(int(row)): float(x) for row, x in zip(pool.sparse[0], pool.values[0], strict=True)}
    assert named == {"word=a": 1, "n": 2.5, "flag": 1, "in.set=p": 1, "in.set=q": 1}
    np.testing.assert_allclose(pool.sentences.frames[:3], [[-3, 0], [3, 0], [0, 0]])
    with pytest.raises(ValueError, match="Sentence 1, token 0: the vector 'v' has 3 numbers, not 2"):
        featurizer(as_text([[first], [{"v": [1, 2, 3]}]]))
    with pytest.raises(ValueError, match="Sentence 0, token 1: the feature 'n' is infinite"):
        featurizer(as_text([[first, {"n": np.inf}]]))
    with pytest.raises(ValueError, match="fitted on tokens that are dicts"):
        featurizer(as_text([["a"]]))


@pytest.mark.parametrize(
    ("sentences", "tags", "message"),
    [
        ([], [], "no sentences"),
        ([["a"], []], [["X"], []], "Sentence 1 is empty"),
        (["a b"], [["X", "Y"]], "Sentence 0 is a str"),
        ([[("a", "x")], [("b", "x"), ("c",)]], None, "Sentence 1, token 1 has 1 columns, but the first token has 2"),
        ([["a", {"word": "b"}]], None, "Sentence 0, token 1 is a dict"),
        ([["a"], ["b", "c"]], [["X"], ["Y"]], "Sentence 1 has 2 tokens, but 1 tags"),
        ([["a"], ["b"]], [["X"]], "2 sentences, but 1 lists"),
        ([["a"]], ["X"], "tags of sentence 0 are 'X'"),
        ([["a"], ["b"]], [None, [None]], "No token has a tag"),
    ],
)
def test_bad_sentences_and_tags_are_refused_by_place(sentences, tags, message):
    with pytest.raises(ValueError, match=message):
        as_tags(tags, as_text(sentences))
