"""Times `crf` against CRFsuite's three trainers, from strings to a model and from strings to tags.

  python -m experiments.benchmark_tagging --train train.txt.gz --test test.txt.gz --template template

Each contender runs in a fresh process, with no compilation cache. Reading the files and importing are not timed.
"""

import concurrent.futures
import multiprocessing
import os
import resource
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
from absl import flags

from experiments import crfsuite_peer, runner
from ssl_seq.estimators import SequenceTagger
from ssl_seq.features.tokens.templates import parse_template
from ssl_seq.io.conll import TaggedFile, read_conll
from ssl_seq.metrics.spans import token_accuracy

# CRFsuite's defaults, and its stochastic trainers stopped after about as many passes as they need.
PEERS: dict[str, tuple[str, dict[str, Any]]] = {
    "crfsuite lbfgs": ("lbfgs", {}),
    "crfsuite l2sgd": ("l2sgd", {}),
    "crfsuite ap": ("ap", {}),
    "crfsuite l2sgd, 20 passes": ("l2sgd", {"max_iterations": 20}),
    "crfsuite ap, 10 passes": ("ap", {"max_iterations": 10}),
}
COLUMNS = (
    "trainer",
    "accuracy",
    "fit_s",
    "warm_fit_s",
    "first_tag_s",
    "warm_tag_s",
    "tag_features_s",
    "peak_mb",
    "load",
)


def _timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def _best(work: Callable[[], Any]) -> float:
    return min(timeit.repeat(work, number=1, repeat=7))


def _ours(train: TaggedFile, test: TaggedFile, template: str) -> list:
    jax.config.update("jax_enable_compilation_cache", False)
    tagger = SequenceTagger("crf", template)
    cold = _timed(lambda: tagger.fit(train.sentences, train.tags))[1]
    predicted, first = _timed(lambda: tagger.predict(test.sentences))
    warm = _timed(lambda: tagger.fit(train.sentences, train.tags))[1]
    return [
        token_accuracy(test.tags, predicted),
        cold,
        warm,
        first,
        _best(lambda: tagger.predict(test.sentences)),
        None,
    ]


def _peer(name: str, train: TaggedFile, test: TaggedFile, template: str) -> list:
    templates, (algorithm, params) = parse_template(template, len(train.sentences[0][0])), PEERS[name]
    with tempfile.NamedTemporaryFile() as file:
        tagger, fit = _timed(
            lambda: crfsuite_peer.train(file.name, train.sentences, train.tags, templates, algorithm, **params)
        )
        predicted, first = _timed(lambda: crfsuite_peer.tag(tagger, test.sentences, templates))
        warm = _best(lambda: crfsuite_peer.tag(tagger, test.sentences, templates))
        features = [crfsuite_peer.attributes(sentence, templates) for sentence in test.sentences]
        return [
            token_accuracy(test.tags, predicted),
            fit,
            None,
            first,
            warm,
            _best(lambda: list(map(tagger.tag, features))),
        ]


def measure(name: str, train: str, test: str, template: str) -> list:
    data = read_conll(train), read_conll(test), Path(template).read_text(encoding="utf-8")
    figures = _peer(name, *data) if name in PEERS else _ours(*data)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return [name, *(x and round(x, 4) for x in figures), peak, round(os.getloadavg()[0], 1)]


def main(experiment: runner.Experiment) -> None:
    given, rows = experiment.flags, []
    for name in ("ssl_seq crf", *(PEERS if given.peers else ())):
        with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            rows.append(process.submit(measure, name, given.train, given.test, given.template).result())
    experiment.save_table(COLUMNS, rows)


if __name__ == "__main__":
    flags.DEFINE_string("train", None, "A CoNLL file, with the tags in its last column.", required=True)
    flags.DEFINE_string("test", None, "Likewise.", required=True)
    flags.DEFINE_string("template", None, "A CRF++ template file.", required=True)
    flags.DEFINE_boolean("peers", True, "Also time CRFsuite.")
    runner.run(main, takes_data=False)
