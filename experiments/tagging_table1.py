"""Table 1 of Yakhnenko et al., a curve over the coupling, and a curve over the amount of untagged text.

  python -m experiments.tagging_table1 --data DIR

DIR holds a folder for each task, with `train.data`, `test.data` and `template`, as CRF++'s `example` folder does.
Without --data, the embedded Cantonese corpus stands in, and CRFsuite is left out.
"""

import importlib.util
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from absl import flags
from matplotlib.axes import Axes

from experiments import runner
from ssl_seq import plots
from ssl_seq.datasets.cantonese import load_cantonese
from ssl_seq.estimators import SequenceTagger
from ssl_seq.io import save_csv
from ssl_seq.io.conll import ConllOptions, read_conll
from ssl_seq.io.files import naming, read_text
from ssl_seq.metrics.spans import span_f1, token_accuracy
from ssl_seq.tagging.features.templates import parse_template
from ssl_seq.tagging.scheme import marks_spans

PAPER = {
    "basenp": {"local_crf": 78.7, "hmm": 74.9, "hybrid": 81.5},
    "chunking": {"local_crf": 70.8, "hmm": 72.8, "hybrid": 76.0},
    "JapaneseNE": {"local_crf": 91.8, "hmm": 91.5, "hybrid": 91.6},
    "seg": {"local_crf": 75.8, "hmm": 70.8, "hybrid": 72.8},
}
ENCODINGS = {"JapaneseNE": "euc_jp"}
ROWS: dict[str, dict[str, Any]] = {
    "hmm, add-one": {"method": "hmm", "smoothing": 1.0, "open_tags": False},
    **{name: {"method": name} for name in ("hmm", "local_crf", "hybrid", "auto")},
}
COUPLINGS = (1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1.0, 10.0)
UNTAGGED_SHARES = (0.0, 0.25, 1.0)


class Task(NamedTuple):
    name: str
    train: list
    tags: list
    test: list
    test_tags: list
    template: str | None

    def accuracy(self, tagger: SequenceTagger) -> float:
        return tagger.fit(self.train, self.tags).score(self.test, self.test_tags)

    def figures(self, predicted: list) -> list[float | None]:
        has_spans = marks_spans(tag for tags in self.test_tags for tag in tags)
        f1 = round(100 * span_f1(self.test_tags, predicted), 2) if has_spans else None
        return [round(100 * token_accuracy(self.test_tags, predicted), 2), f1]


def tasks(data: str | None) -> Iterator[Task]:
    if data is None:
        train, test = load_cantonese()
        yield Task("cantonese", train.sentences[:200], train.tags[:200], test.sentences, test.tags, None)
        return
    if not (folders := sorted(path.parent for path in Path(data).glob("*/train.data"))):
        raise ValueError(f"{data} has no folder that holds a train.data")
    for folder in folders:
        options = ConllOptions(encoding=ENCODINGS.get(folder.name, "utf-8"))
        train, test = (read_conll(folder / f"{part}.data", options) for part in ("train", "test"))
        with naming(folder / "template"):
            template = read_text(folder / "template", options.encoding)
        yield Task(folder.name, train.sentences, train.tags, test.sentences, test.tags, template)


def crfsuite_rows(task: Task, template: str) -> Iterator[tuple[str, list]]:
    from experiments import crfsuite_peer

    templates = parse_template(template, len(task.train[0][0]))
    for l2 in (0.01, 0.1, 1.0):
        with tempfile.NamedTemporaryFile() as file:
            params = {"c2": l2, "feature.possible_transitions": True}
            tagger = crfsuite_peer.train(file.name, task.train, task.tags, templates, "lbfgs", **params)
            yield f"crfsuite, c2={l2}", crfsuite_peer.tag(tagger, task.test, templates)


def table_rows(task: Task, seed: int) -> list[list]:
    settings = ROWS | {"crf": {"method": "crf", "template": task.template}}
    taggers = {name: SequenceTagger(**options, random_state=seed) for name, options in settings.items()}
    predictions = {name: tagger.fit(task.train, task.tags).predict(task.test) for name, tagger in taggers.items()}
    if task.template and importlib.util.find_spec("pycrfsuite"):
        predictions |= crfsuite_rows(task, task.template)
    return [[task.name, name, *task.figures(x), PAPER.get(task.name, {}).get(name)] for name, x in predictions.items()]


def coupling_curve(axes: Axes, task: Task) -> list[list]:
    accuracies = [100 * task.accuracy(SequenceTagger("hybrid", coupling=coupling)) for coupling in COUPLINGS]
    axes.semilogx(COUPLINGS, accuracies, "o-", label="hybrid")
    for name, color in (("local_crf", "C1"), ("hmm", "C2")):
        axes.axhline(100 * task.accuracy(SequenceTagger(name)), color=color, linestyle="--", label=name)
    axes.set(title=task.name, xlabel="Coupling", ylabel="Test accuracy (%)")
    axes.legend(fontsize="small")
    return [[task.name, "hybrid", "coupling", *point] for point in zip(COUPLINGS, accuracies, strict=True)]


def untagged_curve(axes: Axes, task: Task, methods: list[str], seed: int) -> list[list]:
    """The first half of the test file is the untagged text, and its second half the test."""
    half, rows = len(task.test) // 2, []
    counts = [round(share * half) for share in UNTAGGED_SHARES]
    rest = task._replace(test=task.test[half:], test_tags=task.test_tags[half:])
    pools = [rest._replace(train=task.train + task.test[:n], tags=task.tags + [None] * n) for n in counts]
    for method in methods:
        accuracies = [100 * pool.accuracy(SequenceTagger(method, random_state=seed)) for pool in pools]
        axes.plot(counts, np.subtract(accuracies, accuracies[0]), "o-", label=f"{method}, from {accuracies[0]:.1f}%")
        rows += [[task.name, method, "untagged", *point] for point in zip(counts, accuracies, strict=True)]
    axes.set(title=task.name, xlabel="Untagged sentences", ylabel="Gain in test accuracy (points)")
    axes.legend(fontsize="small")
    return rows


def main(experiment: runner.Experiment) -> None:
    given, rows, points = experiment.flags, [], []
    chosen = list(tasks(given.data))
    figure, panels = plots.new_figure(2 * len(chosen), "The hybrid tagger", len(chosen))
    for task, upper, lower in zip(chosen, panels, panels[len(chosen) :], strict=False):
        rows += table_rows(task, given.seed)
        if given.curves:
            points += coupling_curve(upper, task) + untagged_curve(lower, task, given.methods, given.seed)
    for name in dict.fromkeys(row[1] for row in rows):
        columns = zip(*(row[2:] for row in rows if row[1] == name), strict=True)
        rows.append(["average", name, *(None if None in x else round(float(np.mean(x)), 2) for x in columns)])
    experiment.save_table(("task", "method", "accuracy", "span_f1", "paper"), rows)
    if given.curves:
        save_csv(Path(given.output) / "tagging_curves.csv", ("task", "method", "curve", "x", "accuracy"), points)
        experiment.save_figure(figure)


if __name__ == "__main__":
    flags.DEFINE_string("data", None, "A folder of tasks. By default, the embedded Cantonese corpus.")
    flags.DEFINE_boolean("curves", True, "Also draw the two curves.")
    flags.DEFINE_list("methods", "hmm,hybrid", "The methods in the curve over untagged text.")
    runner.run(main, takes_data=False)
