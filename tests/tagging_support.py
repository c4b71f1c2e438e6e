"""A small made-up language. Its texts share padded shapes, and so compiled programs."""

import itertools

import jax
import numpy as np

from ssl_seq import tagging

WORDS = {
    "det": ["the", "a", "every"],
    "adj": ["famous", "porous", "curious", "dubious", "serious"],
    "noun": ["nation", "motion", "lotion", "portion", "station", "ration", "fish"],
    "verb": ["walked", "talked", "asked", "liked", "fish"],
}
TEMPLATE = "U00:%x[-1,0]\nU01:%x[0,0]\nU02:%x[1,0]\nU03:%x[-1,0]/%x[0,0]\nB\n"


def corpus(count=30, seed=0):
    """Sentences of the form `det adj? noun verb det adj? noun`, tagged B-NP, I-NP and O."""
    random, sentences, tags = np.random.default_rng(seed), [], []
    for _ in range(count):
        first, second = (["det", *["adj"] * random.integers(2), "noun"] for _ in range(2))
        kinds = [*first, "verb", *second]
        sentences.append([str(random.choice(WORDS[kind])) for kind in kinds])
        tags.append([{"det": "B-NP", "verb": "O"}.get(kind, "I-NP") for kind in kinds])
    return sentences, tags


def hide(tags, tagged=14):
    return [*tags[:tagged], *[None] * (len(tags) - tagged)]


def task_for(method, sentences, tags, template=None):
    text = tagging.as_text(sentences)
    tags = tagging.as_tags(tags, text)
    featurizer, pool = tagging.fit_featurizer(text, method.needs, template)
    return tagging.make_task(pool, text, tags, method.scheme(tags, text), jax.random.key(0)), featurizer


def enumerate_paths(chain, scores):
    """Every path through `scores` [T, K], and its score, by brute force in float64."""
    start, moves, end = (np.asarray(x, float)[0] for x in (chain.start, chain.transitions, chain.end))
    paths = np.array(list(itertools.product(range(len(start)), repeat=len(scores))))
    emitted = np.asarray(scores, float)[np.arange(len(scores)), paths].sum(1)
    return paths, start[paths[:, 0]] + emitted + moves[paths[:, :-1], paths[:, 1:]].sum(1) + end[paths[:, -1]]


def spell(spans, scheme):
    """The tags of a sentence's (type, length) `spans` in a scheme. The type None is a word outside any span."""
    kinds, tags = [None, *(kind for kind, _ in spans), None], []
    for before, (kind, length), after in zip(kinds, spans, kinds[2:], strict=False):
        first = "B" if scheme in ("IOB2", "BIOS", "BIOES") or (scheme == "IOB1" and before == kind) else "I"
        last = "E" if scheme in ("IOE2", "BIOES") or (scheme == "IOE1" and after == kind) else "I"
        lone = "S" if scheme.endswith("S") else first if scheme.startswith("IOB") else last
        roles = [lone] if length == 1 else [first, *"I" * (length - 2), last]
        tags += ["O"] * length if kind is None else [f"{role}-{kind}" for role in roles]
    return tags


def as_conll(sentences, tags):
    return "".join("".join(map("{} {}\n".format, *pair)) + "\n" for pair in zip(sentences, tags, strict=True))
