"""python-crfsuite on the features of a CRF++ template."""

from collections.abc import Sequence
from typing import Any

import pycrfsuite

from ssl_seq.tagging.features.templates import MAX_OFFSET, Template

Sentence = Sequence[Sequence[str]]
_BEFORE = [f"_B-{offset}" for offset in range(MAX_OFFSET, 0, -1)]
_AFTER = [f"_B+{offset}" for offset in range(1, MAX_OFFSET + 1)]


def attributes(sentence: Sentence, templates: list[Template]) -> list[tuple[str, ...]]:
    """Each token's feature strings, built a template at a time, which is the fastest way in plain Python."""
    columns, count = [[*_BEFORE, *column, *_AFTER] for column in zip(*sentence, strict=True)], len(sentence)
    made = []
    for number, template in enumerate(templates):
        parts = [columns[part.column][MAX_OFFSET + part.offset :][:count] for part in template]
        made.append(map(" ".join, zip([str(number)] * count, *parts, strict=True)))
    return list(zip(*made, strict=True))


def train(
    path: str,
    sentences: Sequence[Sentence],
    tags: Sequence[Any],
    templates: list[Template],
    algorithm: str,
    **params: Any,
) -> pycrfsuite.Tagger:
    trainer = pycrfsuite.Trainer(algorithm, params, verbose=False)
    for sentence, own in zip(sentences, tags, strict=True):
        trainer.append(attributes(sentence, templates), own)
    trainer.train(path)
    tagger = pycrfsuite.Tagger()
    tagger.open(path)
    return tagger


def tag(tagger: pycrfsuite.Tagger, sentences: Sequence[Sentence], templates: list[Template]) -> list[list[str]]:
    return [tagger.tag(attributes(sentence, templates)) for sentence in sentences]
