"""`auto` beside MiniRocket on a copy of the UCR archive: a table of errors, their ratio, and a scatter plot.

The folder holds NAME_TRAIN and NAME_TEST files, as .tsv or .ts, or .npz archives, at any depth.
Only a few of a training set's labels are shown; its other sequences are the pool. MiniRocket runs
alone and with self-training, and the better of the two on each set is the peer.
"""

import importlib.util
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from absl import flags
from matplotlib.figure import Figure

from experiments import runner
from experiments.rocket_peer import Rocket
from ssl_seq import draw_subsets, plots
from ssl_seq.datasets import Dataset, load_dataset
from ssl_seq.datasets.problems import cut
from ssl_seq.estimators import SequenceClassifier
from ssl_seq.io import read_sequences

_DATA = flags.DEFINE_string("data", None, "The folder of the archive.")
_ONLY = flags.DEFINE_list("only", [], "The names of the sets to run. By default all.")
_LABELS = flags.DEFINE_integer("labels_per_class", 5, "Labels that each run sees in each class; 0 for all.", 0)
_POOL = flags.DEFINE_integer("pool_per_class", 150, "The most training sequences of a class.", 1)
_TEST = flags.DEFINE_integer("test_per_class", 100, "The most test sequences of a class.", 1)

_RUNS = 3
_FLOOR = 0.5  # In percent. It is added to both errors of a ratio, so that a solved set does not decide the mean.
_NAMED = 6  # So many sets, the farthest from a tie, are named in the plot.


def find_sets(folder: Path) -> dict[str, Callable[[], Dataset]]:
    """A loader for each set's name."""

    def pair(name: str, train: Path, test: Path) -> Dataset:
        return Dataset(name, read_sequences(train), read_sequences(test))

    found: dict[str, Callable[[], Dataset]] = {path.stem: partial(load_dataset, path) for path in folder.rglob("*.npz")}
    for suffix in ".ts", ".tsv":
        # The archive keeps altered copies of some sets one level deeper. The originals win.
        for train in sorted(folder.rglob(f"*_TRAIN{suffix}"), key=lambda path: -len(path.parts)):
            name = train.stem.removesuffix("_TRAIN")
            found[name] = partial(pair, name, train, train.with_name(f"{name}_TEST{suffix}"))
    if not found:
        raise ValueError(f"{folder} holds no NAME_TRAIN.tsv, NAME_TRAIN.ts or .npz files")
    return dict(sorted(found.items()))


def errors_on(data: Dataset, tools: Sequence[Callable[[int], Any]], labels: int, runs: int, seed: int) -> list[float]:
    """Each tool's test error in percent, as a mean over the same draws of the labels."""
    classes, truth = np.unique(data.train.labels.astype(str), return_inverse=True)
    pool, test, everything = data.train.sequences(), data.test.sequences(), np.arange(len(truth))
    # A class may have fewer sequences than were asked for.
    subsets = draw_subsets(truth, min(labels, np.bincount(truth).min()), runs, seed) if labels else [everything]
    errors = np.zeros((len(subsets), len(tools)))
    for run, rows in enumerate(subsets):
        shown = np.where(np.isin(everything, rows), truth, -1)
        for column, tool in enumerate(tools):
            predicted = classes[tool(run).fit(pool, shown).predict(test)]
            errors[run, column] = 100 * np.mean(predicted != data.test.labels.astype(str))
    return errors.mean(0).round(2).tolist()


def ratios(ours: np.ndarray, peer: np.ndarray) -> np.ndarray:
    return (ours + _FLOOR) / (peer + _FLOOR)


def scatter(names: Sequence[str], ours: np.ndarray, peer: np.ndarray, title: str) -> Figure:
    figure, (axes,) = plots.new_figure(1, title, size=5)
    top = 1.08 * max(ours.max(), peer.max(), 1)
    axes.fill_between([0, top], [0, top], color="C0", alpha=0.08, linewidth=0)
    axes.plot([0, top], [0, top], color="gray", linewidth=0.8)
    axes.scatter(peer, ours, s=18, clip_on=False, zorder=3)
    for row in np.argsort(-np.abs(ours - peer))[:_NAMED]:
        axes.annotate(names[row], (peer[row], ours[row]), (4, -8), textcoords="offset points", size=7, parse_math=False)
    axes.text(0.97, 0.03, f"auto wins {(ours < peer).sum()}", transform=axes.transAxes, ha="right")
    axes.text(0.03, 0.95, f"MiniRocket wins {(peer < ours).sum()}", transform=axes.transAxes)
    axes.set(xlim=(0, top), ylim=(0, top), aspect="equal")
    axes.set(xlabel="MiniRocket's test error (%)", ylabel="auto's test error (%)")
    return figure


def main(experiment: runner.Experiment) -> None:
    if _DATA.value is None:
        raise ValueError("name the archive's folder with --data")
    sets, labels = find_sets(Path(_DATA.value)), _LABELS.value
    if unknown := set(_ONLY.value) - set(sets):
        raise ValueError(f"there is no set {unknown.pop()!r} in {_DATA.value}")
    if not importlib.util.find_spec("aeon"):
        raise ValueError('MiniRocket needs aeon: pip install ".[benchmark]"')
    tools = [lambda run: SequenceClassifier(random_state=run), lambda _: Rocket(rounds=0), lambda _: Rocket()]
    names, errors = _ONLY.value or list(sets), []
    for name in names:
        data = cut(sets[name](), _POOL.value, _TEST.value)
        errors.append(errors_on(data, tools, labels, experiment.flags.runs or _RUNS, experiment.flags.seed))
        print(name, *errors[-1], file=sys.stderr)
    ours, peer = np.array(errors)[:, 0], np.array(errors)[:, 1:].min(1)
    each = ratios(ours, peer)
    rows = [[name, *own, round(ratio, 3)] for name, own, ratio in zip(names, errors, each, strict=True)]
    experiment.save_table(["dataset", "auto", "minirocket", "minirocket_self_training", "ratio"], rows)
    title = f"{len(names)} sets, {labels or 'all'} labels per class: {np.exp(np.log(each).mean()):.2f} of the errors"
    print(title)
    experiment.save_figure(scatter(names, ours, peer, title))


if __name__ == "__main__":
    runner.run(main, takes_data=False)
