"""Tags as the states of a chain, and the rules that keep B/I/O output valid."""

import dataclasses
import functools
import itertools
import re
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from ssl_seq.core import MASK, Chain

_SPAN_TAG = re.compile(r"([BIMELSU])(?:-(.+))?|O")
_SYNONYMS = {"M": "I", "L": "E", "U": "S"}
UNKNOWN = -1
_EDGE = ("O", "")  # What lies outside a sentence.
_COMMON, _COMMON_THOUGH_ONCE = 0.04, 0.2  # Anything rarer is an annotator's slip.


def parse_span_tag(tag: str) -> tuple[str, str]:
    """The role (B, I, E, S or O) and the type: ("B", "NP") for "B-NP". BILOU and BMES roles are translated."""
    return _SYNONYMS.get(tag[0], tag[0]), tag[2:]


def marks_spans(tags: Iterable[Hashable]) -> bool:
    """Whether these are spelled as B/I/O tags, or a variant."""
    tags = set(tags)
    if not all(isinstance(tag, str) and _SPAN_TAG.fullmatch(tag) for tag in tags):
        return False
    return {"B", "I"} <= tags or {"B", "O"} <= tags or {"B", "E"} <= tags or any(len(str(tag)) > 1 for tag in tags)


class SpanState(NamedTuple):
    """A tag's number, and whether its token is the first and the last of its span.

    An O is a span of its own.
    """

    tag: int
    opens: bool
    closes: bool


@dataclasses.dataclass(frozen=True)
class Scheme:
    """A tag set, and how it is laid on a chain.

    Attributes:
      tags: the tags, sorted.
      has_spans: whether they mark spans. If not, any tag may follow any other.
      openers: the numbers of the I- and E- tags that may start a span, as in IOB1 and IOE2. B- and
        S- always do.
      closers: the numbers of the B- and I- tags that may end one, as in IOB2. E- and S- always do.
      split: whether a tag has a state for each of its places in a span, so that any scheme becomes
        BIOES.
    """

    tags: list[Any]
    has_spans: bool = False
    openers: Sequence[int] = ()
    closers: Sequence[int] = ()
    split: bool = False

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
        return [*map(parse_span_tag, self.tags), _EDGE, ("?", "")]

    @functools.cached_property
    def _states(self) -> list[SpanState]:
        parsed, states = self._parsed[: len(self.tags)], []
        for tag, (role, kind) in enumerate(parsed):
            opens, closes = [role in "BSO"], [role in "ESO"]
            if tag in self.openers:
                opens = [True, False]
            if tag in self.closers:
                closes = [True, False] if ("I", kind) in parsed or ("E", kind) in parsed else [True]
            states += [SpanState(tag, *ends) for ends in itertools.product(opens, closes)]
        return states

    def _may_follow(self, first: SpanState, second: SpanState) -> bool:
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
        is_own = np.array([state.tag == tag for state in self._states])
        is_kin = np.array(
            [self._parsed[state.tag][1] == kind and self.tags[state.tag] != "O" for state in self._states]
        )
        fits = np.array([opens in (None, state.opens) and closes in (None, state.closes) for state in self._states])
        # After a slip, such as a stray I-, the span is kept as CoNLL's scoring reads it, under
        # another tag.
        return next(chosen for chosen in (is_own & fits, is_kin & fits, is_own) if chosen.any()).tolist()


def _continues(before: tuple[str, str], after: tuple[str, str]) -> bool:
    return before[0] in "BI" and after[0] in "IE" and before[1] == after[1]


def span_starts(tags: Sequence[str]) -> list[bool]:
    """Whether each token of a sentence starts a span, an O counting as a span of its own."""
    parsed = [_EDGE, *map(parse_span_tag, tags)]
    return [not _continues(*pair) for pair in itertools.pairwise(parsed)]


def _chain_allowing(*allowed: np.ndarray) -> Chain:
    """From whether each start, move and end is allowed."""
    return Chain(*jax.device_put([np.where(x, 0, MASK).astype(np.float32)[None] for x in allowed]))


def free_chain(states: int) -> Chain:
    """A chain of zero weights."""
    return _chain_allowing(np.ones(states, bool), np.ones((states, states), bool), np.ones(states, bool))


def find_scheme(names: list[Any], tags: np.ndarray, times: np.ndarray, split: bool) -> Scheme:
    """The scheme that the training `tags` [F], which number the `names`, obey: IOB2, IOB1, IOE2, BIOS, BIOES or none.

    A tag may start or end a span if the tag set has no other for that, or if it commonly does so in
    training.
    """
    if not marks_spans(names):
        return Scheme(names)
    parsed = list(map(parse_span_tag, names))
    pairs = _count_pairs(tags, times, len(names))
    breaks = pairs * [[not _continues(first, second) for second in [*parsed, _EDGE]] for first in [*parsed, _EDGE]]
    opens, closes = _common(parsed, breaks.sum(0), breaks[-1]), _common(parsed, breaks.sum(1), breaks[:, -1])
    roles, present = {role for role, _ in parsed}, set(parsed)
    openers, closers = [], []
    for tag, (role, kind) in enumerate(parsed):
        has = {other for other in "BIE" if (other, kind) in present}
        must_open = "B" not in has and (role == "I" or "I" not in has or not roles & {"B", "S"})
        must_close = "E" not in has and (role == "I" or "I" not in has or not roles & {"E", "S"})
        if role in "IE" and opens[tag] and not must_open and "O" not in roles and not kind:
            # Bare letters that follow each other freely, such as B and E for buried and exposed.
            return Scheme(names)
        openers += [tag] * (role in "IE" and (must_open or bool(opens[tag])))
        closers += [tag] * (role in "BI" and (must_close or bool(closes[tag])))
    scheme = Scheme(names, True, openers, closers, split=True)
    return dataclasses.replace(scheme, split=split and len(scheme.state_tags) > len(names))


def _count_pairs(tags: np.ndarray, times: np.ndarray, count: int) -> np.ndarray:
    """[count + 1, count + 1] how often each known tag follows each other.

    The last stands for a sentence's edge.
    """
    last = tags[np.roll(times, -1) == 0]
    before = np.concatenate([np.where(times == 0, count, np.roll(tags, 1)), last])
    after = np.concatenate([tags, np.full_like(last, count)])
    is_known = (before != UNKNOWN) & (after != UNKNOWN)
    return np.bincount((before * (count + 1) + after)[is_known], minlength=(count + 1) ** 2).reshape(count + 1, -1)


def _common(parsed: list[tuple[str, str]], anywhere: np.ndarray, at_edges: np.ndarray) -> np.ndarray:
    """[tags] whether a tag is commonly at one end of a span, from how often it is there, and at a sentence's edge.

    It is if it ends a fair share of its type's spans, or tags of its role do so for all spans or
    for the sentences.
    """
    roles, kinds = np.array(parsed).T
    anywhere, at_edges = anywhere[:-1] * (roles != "O"), at_edges[:-1]
    same_role, same_kind = roles[:, None] == roles, kinds[:, None] == kinds
    counts = np.stack([anywhere, same_role @ anywhere, same_role @ at_edges])
    totals = np.stack(np.broadcast_arrays(same_kind @ anywhere, anywhere.sum(), at_edges.sum()))
    return (counts > totals * np.where(counts > 1, _COMMON, _COMMON_THOUGH_ONCE)).any(0)
