"""`crf` beside CRFsuite's trainers, on the same template: from strings to a model, and from strings to tags."""

import importlib.util
import math
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from experiments.benchmarks.timing import Row, seconds_for, timed
from experiments.benchmarks.workloads import TEMPLATE, draw_sentences
from ssl_seq.estimators import SequenceTagger
from ssl_seq.io.conll import read_conll
from ssl_seq.metrics.spans import token_accuracy
from ssl_seq.tagging.features.templates import parse_template

# Its stochastic trainers, stopped after about as many passes as they need, and then its default.
_QUICK = {"CRFsuite ap, 10 passes": ("ap", 10), "CRFsuite l2sgd, 20 passes": ("l2sgd", 20)}
_ALL = _QUICK | {"CRFsuite lbfgs": ("lbfgs", 2**31 - 1)}
_SIZES = (100, 5), (4000, 5), (2000, 45), (1000, 200)  # Sentences and tags.


class Texts(NamedTuple):
    name: str
    template: str
    sentences: list
    tags: list
    test: list
    test_tags: list

    def accuracy(self, predicted: list) -> str:
        return f"{token_accuracy(self.test_tags, predicted):.1%}"


def _ours(texts: Texts) -> Iterator[Row]:
    tagger = SequenceTagger("crf", texts.template)
    fit = timed(f"{texts.name}: fit", "ssl_seq", lambda: tagger.fit(texts.sentences, texts.tags))
    predict = timed(f"{texts.name}: predict", "ssl_seq", lambda: tagger.predict(texts.test))
    yield from (fit._replace(note=texts.accuracy(tagger.predict(texts.test))), predict)


def _peer(texts: Texts, tool: str, algorithm: str, passes: int) -> Iterator[Row]:
    from experiments import crfsuite_peer

    templates, made = parse_template(texts.template, len(texts.sentences[0][0])), []
    with tempfile.NamedTemporaryFile() as file:
        data = file.name, texts.sentences, texts.tags, templates, algorithm
        fit = seconds_for(lambda: made.append(crfsuite_peer.train(*data, max_iterations=passes)))
        yield Row(
            f"{texts.name}: fit", tool, math.nan, fit, texts.accuracy(crfsuite_peer.tag(made[0], texts.test, templates))
        )
        yield timed(f"{texts.name}: predict", tool, lambda: crfsuite_peer.tag(made[0], texts.test, templates))


def _compare(texts: Texts, peers: Mapping[str, Any]) -> Iterator[Row]:
    yield from _ours(texts)
    for tool, settings in peers.items() if importlib.util.find_spec("pycrfsuite") else ():
        yield from _peer(texts, tool, *settings)


def benchmark(files: list[str]) -> Iterator[Row]:
    if files and len(files) != 3:
        raise ValueError("--conll takes a training file, a test file and a template, separated by commas")
    for count, tag_count in _SIZES:
        sentences, tags = draw_sentences(2 * count, tag_count)
        parts = sentences[:count], tags[:count], sentences[count:], tags[count:]
        yield from _compare(Texts(f"{count:,} sentences, {tag_count} tags", TEMPLATE, *parts), _QUICK)
    if files:
        train, test, template = read_conll(files[0]), read_conll(files[1]), Path(files[2]).read_text(encoding="utf-8")
        name = Path(files[0]).resolve().parent.name
        yield from _compare(Texts(name, template, train.sentences, train.tags, test.sentences, test.tags), _ALL)
