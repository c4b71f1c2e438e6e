"""Tags as the states of a chain, and the rules that keep B/I/O output valid."""

import dataclasses
import functools
import itertools
import re
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from ssl_seq.core.chain import Chain
from ssl_seq.core.semirings import MASK

_SPAN_TAG = re.compile(r"([BIMELSU])(?:-(.+))?|O")
_SYNONYMS = {"M": "I", "L": "E", "U": "S"}
UNKNOWN = -1


def parse_span_tag(tag: str) -> tuple[str, str]:
    """The role (B, I, E, S or O) and the type: ("B", "NP") for "B-NP". BILOU and BMES roles are translated."""
    return _SYNONYMS.get(tag[0], tag[0]), tag[2:]


def marks_spans(tags: Iterable[Hashable]) -> bool:
    """Whether these are B/I/O tags, or a variant."""
    tags = set(tags)
    if not all(isinstance(tag, str) and _SPAN_TAG.fullmatch(tag) for tag in tags):
        return False
    return {"B", "I"} <= tags or {"B", "O"} <= tags or {"B", "E"} <= tags or any(len(str(tag)) > 1 for tag in tags)


class State(NamedTuple):
    """A tag's number, and whether its token is the first and the last of its span. An O is a span of its own."""

    tag: int
    opens: bool
    closes: bool


@dataclasses.dataclass(frozen=True)
class Scheme:
    """A tag set, and how it is laid on a chain.

    Attributes:
      tags: the tags, sorted.
      opens_inside: whether spans start with I- unless they touch one of their type (IOB1), rather than with B-.
      split: whether each B/I/O tag has one state for the end of a span and one for the rest (BIOES).
    """

    tags: list[Any]
    opens_inside: bool = False
    split: bool = False

    @functools.cached_property
    def has_spans(self) -> bool:
        return marks_spans(self.tags)

    @property
    def state_tags(self) -> np.ndarray:
        """[K] each state's tag."""
        return np.array([state.tag for state in self._states]) if self.split else np.arange(len(self.tags))

    @property
    def is_outside(self) -> np.ndarray:
        """[K] whether a state is the O of a B/I/O tag set."""
        return np.array([self.has_spans and self.tags[tag] == "O" for tag in self.state_tags])

    @functools.cached_property
    def rules(self) -> Chain:
        """0 for the starts, moves and ends that give valid output, and `MASK` for the rest."""
        if not self.has_spans:
            return free_chain(len(self.tags))
        states = self._states
        merge = np.eye(len(states)) if self.split else np.eye(len(self.tags))[[state.tag for state in states]]
        moves = np.array([[self._may_follow(a, b) for b in states] for a in states])
        start, end = np.array([state.opens for state in states]), np.array([state.closes for state in states])
        counts = start @ merge, merge.T @ moves @ merge, end @ merge
        return _chain_allowing(*[count > 0 for count in counts])

    def allowed(self, tags: np.ndarray, times: np.ndarray) -> np.ndarray:
        """[F, K] the states that fit the tokens' `tags` [F], some of them `UNKNOWN`, at `times` [F] in a sentence."""
        if not self.split:
            return (tags[:, None] == self.state_tags) | (tags[:, None] == UNKNOWN)
        outside = len(self.tags)
        before = np.where(times == 0, outside, np.roll(tags, 1))
        after = np.where(np.roll(times, -1) == 0, outside, np.roll(tags, -1))
        grid = (outside + 2,) * 3  # `UNKNOWN` wraps around to the last place.
        codes, inverse = np.unique(np.ravel_multi_index((before, tags, after), grid, "wrap"), return_inverse=True)
        contexts = np.transpose(np.unravel_index(codes, grid)).tolist()
        return np.array([self._fitting(*context) for context in contexts])[inverse]

    @functools.cached_property
    def _parsed(self) -> list[tuple[str, str]]:
        """Of each tag, then of what lies outside a sentence, then of an unknown tag."""
        return [*map(parse_span_tag, self.tags), ("O", ""), ("?", "")]

    @functools.cached_property
    def _states(self) -> list[State]:
        parsed, states = self._parsed[: len(self.tags)], []
        marks_ends = any(role in "ES" for role, _ in parsed)
        for tag, (role, kind) in enumerate(parsed):
            opens, closes = [role in "BSO"], [role in "ESO"]
            if role == "I" and (self.opens_inside or ("B", kind) not in parsed):
                opens = [True, False]
            if role in "BI" and not marks_ends:
                closes = [True, False] if ("I", kind) in parsed else [True]
            states += [State(tag, *ends) for ends in itertools.product(opens, closes)]
        return states

    def _may_follow(self, first: State, second: State) -> bool:
        before, after = self._parsed[first.tag], self._parsed[second.tag]
        if second.opens:
            return first.closes and not _continues(before, after)
        return not first.closes and before[1] == after[1]

    def _fitting(self, before: int, tag: int, after: int) -> list[bool]:
        previous, (role, kind), following = (self._parsed[at] for at in (before, tag, after))
        if role == "?":
            return [True] * len(self._states)
        opens = None if previous[0] == "?" else not _continues(previous, (role, kind))
        closes = None if following[0] == "?" else not _continues((role, kind), following)
        if opens and not any(state.tag == tag and state.opens for state in self._states):
            tag = self._parsed.index(("B", kind))  # A stray I- starts a span, as it does in CoNLL's scoring.
        return [s.tag == tag and opens in (None, s.opens) and closes in (None, s.closes) for s in self._states]


def _continues(before: tuple[str, str], after: tuple[str, str]) -> bool:
    return before[0] in "BI" and after[0] in "IE" and before[1] == after[1]


def span_starts(tags: Sequence[str]) -> list[bool]:
    """Whether each token of a sentence starts a span, an O counting as a span of its own."""
    parsed = [("O", ""), *map(parse_span_tag, tags)]
    return [not _continues(*pair) for pair in itertools.pairwise(parsed)]


def _chain_allowing(*allowed: np.ndarray) -> Chain:
    """From whether each start, move and end is allowed."""
    return Chain(*jax.device_put([np.where(x, 0, MASK).astype(np.float32)[None] for x in allowed]))


def free_chain(states: int) -> Chain:
    """A chain of zero weights."""
    return _chain_allowing(np.ones(states, bool), np.ones((states, states), bool), np.ones(states, bool))


def find_scheme(names: list[Any], tags: np.ndarray, times: np.ndarray, split: bool) -> Scheme:
    """The scheme that the training `tags` [F], which number the `names`, are written in."""
    if not marks_spans(names):
        return Scheme(names)
    parsed = [*map(parse_span_tag, names), ("O", "")]
    before = np.where(times == 0, len(names), np.roll(tags, 1))
    known = (before != UNKNOWN) & (tags != UNKNOWN)
    pairs = np.bincount((before * len(names) + tags)[known], minlength=len(parsed) * len(names))
    openers = dict.fromkeys("BIESO", 0)
    for count, (first, second) in zip(pairs, itertools.product(parsed, parsed[:-1]), strict=True):
        openers[second[0]] += 0 if _continues(first, second) else count
    marks_ends = any(role in "ES" for role, _ in parsed)
    return Scheme(names, bool(openers["I"] > openers["B"]), split and not marks_ends)
