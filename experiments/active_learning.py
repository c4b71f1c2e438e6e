"""Whether `suggest` reaches the accuracy of 5 random labels per class with half as many.

It starts from one random label per class, and asks for the rest in three rounds, refitting after each.
"""

import numpy as np

import ssl_seq
from experiments import runner
from ssl_seq.datasets import Dataset
from ssl_seq.estimators import SequenceClassifier

_ROUNDS = 3


def _fit(data: Dataset, rows: np.ndarray, seed: int) -> tuple[SequenceClassifier, np.ndarray]:
    labels = np.where(np.isin(np.arange(len(data.train)), rows), data.train.labels, np.array(None))
    return SequenceClassifier(random_state=seed).fit(data.train, labels), labels


def _one_run(data: Dataset, five_each: np.ndarray, seed: int) -> dict[str, float]:
    rows, half = five_each[::5], len(five_each) // 2
    # As many labels as `suggest` gets: two per class, and a third for some.
    subsets = {"5 random per class": five_each, "half, random": five_each.reshape(-1, 5).T.ravel()[:half]}
    for size in np.linspace(len(rows), half, _ROUNDS + 1).round().astype(int)[1:]:
        if size > len(rows):
            model, labels = _fit(data, rows, seed)
            rows = np.r_[rows, model.suggest(data.train, labels, size - len(rows))]
    subsets["half, suggested"] = rows
    return {name: _fit(data, rows, seed)[0].score(data.test, data.test.labels) for name, rows in subsets.items()}


def main(experiment: runner.Experiment) -> None:
    rows = []
    for setting in experiment.settings(*runner.EMBEDDED):
        data = experiment.load(setting._replace(unlabeled=145, test=100), 5)
        names, classes = np.unique(data.train.labels.astype(str), return_inverse=True)
        subsets = ssl_seq.draw_subsets(classes, 5, experiment.flags.runs or 5, experiment.flags.seed, names.tolist())
        runs = [_one_run(data, subset, seed) for seed, subset in enumerate(subsets)]
        results = {(name, "hcrf"): np.array([[run[name]] for run in runs]) for name in runs[0]}
        rows += runner.rows_of(results, setting.name)
    experiment.save_table(["dataset", "labels", *runner.COLUMNS[1:]], rows)


if __name__ == "__main__":
    runner.run(main)
