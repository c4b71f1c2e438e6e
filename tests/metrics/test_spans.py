import numpy as np
import pytest

from ssl_seq.metrics.spans import find_spans, span_f1, span_matches, tag_matches, token_accuracy

TRUTH = [["B-A", "I-A", "O", "B-C"], None, ["B-A", None]]
FOUND = [["B-A", "I-A", "B-C", "I-C"], ["B-A"], ["B-A", "O"]]


def test_spans_follow_the_conll_scorer():
    assert find_spans(["I-A", "I-C", "I-C", "B-C", "O", "I-A"]) == [("A", 0, 1), ("C", 1, 3), ("C", 3, 4), ("A", 5, 6)]
    assert find_spans(["U-A", "B-A", "L-A", "B-A", "E-A", "S-A"]) == [
        ("A", 0, 1),
        ("A", 1, 3),
        ("A", 3, 5),
        ("A", 5, 6),
    ]


def test_scores_leave_out_what_is_not_known():
    assert token_accuracy(TRUTH, FOUND) == 3 / 5
    assert token_accuracy(TRUTH, FOUND, np.array([1, 9, 4])) == 6 / 8
    assert span_matches(TRUTH, FOUND) == {"A": (1, 1, 1), "C": (1, 1, 0)}
    assert span_f1(TRUTH, FOUND) == 0.5
    assert tag_matches(TRUTH, FOUND)["B-A"].recall == 1
    assert tag_matches(TRUTH, FOUND)["I-C"] == (0, 1, 0)


def test_refusals():
    with pytest.raises(ValueError, match="Sentence 0 has 1 tokens, but 2 tags"):
        token_accuracy([["O", "O"]], [["O"]])
    with pytest.raises(ValueError, match="B/I/O"):
        span_f1([["NOUN"]], [["VERB"]])
