"""Whether a pool that is skewed, tiny, or a fifth strangers does harm: each beside no pool, on the same labels.

Strangers are sequences of classes that have no labels and are not tested.
"""

import numpy as np
from absl import flags

from experiments import runner
from ssl_seq.estimators import SequenceClassifier
from ssl_seq.io import Corpus

_LABELS = flags.DEFINE_integer("labels_per_class", 5, "Labels that each run sees in each class.", 1)
_METHOD = flags.DEFINE_string("method", "auto", "The method to test.")


def draw_pools(
    train: Corpus, known: list[str], random: np.random.Generator
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The labeled rows, and the unlabeled rows of each kind of pool."""
    members = [random.permutation(np.flatnonzero(train.labels == label)) for label in known]
    size = min(map(len, members)) - _LABELS.value
    rest = [rows[_LABELS.value :][:size] for rows in members]
    shares = random.permutation(np.geomspace(1, 0.1, len(known)))
    even, others = np.concatenate(rest), random.permutation(np.flatnonzero(~np.isin(train.labels, known)))
    strangers = others[: len(even) // 4]
    return np.concatenate([rows[: _LABELS.value] for rows in members]), {
        "none": even[:0],
        "even": even,
        "skewed": np.concatenate([rows[: round(share * size)] for rows, share in zip(rest, shares, strict=True)]),
        "tiny": random.permutation(even)[: 2 * len(known)],
        "strangers": np.concatenate([random.permutation(even)[: 4 * len(strangers)], strangers]),
    }


def main(experiment: runner.Experiment) -> None:
    random, rows = np.random.default_rng(experiment.flags.seed), []
    for setting in experiment.settings(*runner.EMBEDDED):
        data = experiment.load(setting._replace(unlabeled=100, test=100), _LABELS.value)
        classes = random.permutation(sorted(set(data.train.labels) - {None})).tolist()
        known = classes[: max(2, min(len(classes) - 1, round(0.8 * len(classes))))]
        test, accuracies = data.test.take(np.isin(data.test.labels, known)), []
        for run in range(experiment.flags.runs or 10):
            labeled, pools = draw_pools(data.train, known, random)
            scores = []
            for pool in pools.values():
                labels = [*data.train.labels[labeled], *[None] * len(pool)]
                model = SequenceClassifier(_METHOD.value, random_state=run)
                scores.append(model.fit(data.train.take(np.r_[labeled, pool]), labels).score(test, test.labels))
            accuracies.append(scores)
        results = {(kind, "hcrf"): np.array(accuracies)[:, [n]] for n, kind in enumerate(pools)}
        rows += runner.rows_of(results, setting.name)
    experiment.save_table(["dataset", "pool", *runner.COLUMNS[1:]], rows)


if __name__ == "__main__":
    runner.run(main)
