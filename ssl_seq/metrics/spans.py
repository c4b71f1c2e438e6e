"""Token accuracy, and precision, recall and F1 of tags and of spans, as CoNLL's scorer counts them."""

import collections
import itertools
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ssl_seq.tagging.scheme import marks_spans, parse_span_tag, span_starts

Truth = Sequence[Sequence[Any] | None]  # None is an unknown tag, or an untagged sentence.
Predicted = Sequence[Sequence[Any]]


class Span(NamedTuple):
    kind: str
    start: int
    end: int  # Past its last token.


class Matches(NamedTuple):
    """How many things were wanted, how many were found, and how many of those are right."""

    wanted: int
    found: int
    right: int

    @property
    def precision(self) -> float:
        return self.right / max(self.found, 1)

    @property
    def recall(self) -> float:
        return self.right / max(self.wanted, 1)

    @property
    def f1(self) -> float:
        return 2 * self.right / max(self.wanted + self.found, 1)


def find_spans(tags: Sequence[str]) -> list[Span]:
    """Of one sentence's B/I/O or BIOES tags. A stray I- starts a span."""
    starts = [at for at, opens in enumerate(span_starts(tags)) if opens]
    bounds = itertools.pairwise([*starts, len(tags)])
    return [Span(parse_span_tag(tags[start])[1], start, end) for start, end in bounds if tags[start] != "O"]


def _pairs(truth: Truth, predicted: Predicted) -> list[tuple[int, Sequence[Any], Sequence[Any]]]:
    if len(truth) != len(predicted):
        raise ValueError(f"There are {len(predicted)} sentences, but {len(truth)} lists of tags.")
    pairs = [(at, wanted, predicted[at]) for at, wanted in enumerate(truth) if wanted is not None]
    for at, wanted, found in pairs:
        if len(wanted) != len(found):
            raise ValueError(f"Sentence {at} has {len(found)} tokens, but {len(wanted)} tags.")
    return pairs


def _known_tokens(truth: Truth, predicted: Predicted) -> list[tuple[int, Any, Any]]:
    pairs = _pairs(truth, predicted)
    return [(at, a, b) for at, wanted, found in pairs for a, b in zip(wanted, found, strict=True) if a is not None]


def token_accuracy(truth: Truth, predicted: Predicted, weights: np.ndarray | None = None) -> float:
    """The share of the known tags that were predicted, with `weights` [N] on the sentences."""
    tokens = _known_tokens(truth, predicted)
    counts = np.ones(len(tokens)) if weights is None else weights[[at for at, _, _ in tokens]]
    if not counts.any():
        raise ValueError("There are no tags to score against.")
    return float(np.average([wanted == found for _, wanted, found in tokens], weights=counts))


def _matches(wanted: Iterable[Hashable], found: Iterable[Hashable], right: Iterable[Hashable]) -> dict[Any, Matches]:
    counts = [collections.Counter(kinds) for kinds in (wanted, found, right)]
    return {kind: Matches(*(count[kind] for count in counts)) for kind in sorted(counts[0] | counts[1], key=str)}


def tag_matches(truth: Truth, predicted: Predicted) -> dict[Any, Matches]:
    """For each tag, over the tokens whose tag is known."""
    tokens = _known_tokens(truth, predicted)
    return _matches((a for _, a, _ in tokens), (b for _, _, b in tokens), (a for _, a, b in tokens if a == b))


def span_matches(truth: Truth, predicted: Predicted) -> dict[str, Matches]:
    """For each type of span, over the fully tagged sentences. A span is right if its type and both ends are."""
    pairs = [pair for pair in _pairs(truth, predicted) if None not in list(pair[1])]
    if not marks_spans(tag for _, wanted, found in pairs for tag in (*wanted, *found)):
        raise ValueError("Spans need fully tagged sentences with B/I/O tags.")
    wanted = {(at, span) for at, tags, _ in pairs for span in find_spans(tags)}
    found = {(at, span) for at, _, tags in pairs for span in find_spans(tags)}
    return _matches(*([span.kind for _, span in spans] for spans in (wanted, found, wanted & found)))


def span_f1(truth: Truth, predicted: Predicted) -> float:
    """Over the spans of all types, from 0 to 1."""
    by_kind = span_matches(truth, predicted).values()
    return Matches(*map(sum, zip((0, 0, 0), *by_kind, strict=True))).f1
