"""What each part of `auto` is worth: its accuracy with one part left out at a time. The gain is against all parts."""

import math

from absl import flags

from experiments import runner

_LABELS = flags.DEFINE_integer("labels_per_class", 5, "Labels that each run sees in each class.", 1)

WITHOUT: dict[str, dict] = {
    "nothing": {},
    "filters": {"features": ("streams", "intervals")},
    "intervals": {"features": ("streams", "filters")},
    "patterns and energy": {"features": ("shape", "filters", "intervals")},
    "graph": {"smoothing": 0.0},
    "rounds": {"rounds": 0},
    "even classes": {"skew_evidence": -math.inf},
    "skewed classes": {"skew_evidence": math.inf},
    "HMMs": {"discriminative_share": 1.0},
}


def main(experiment: runner.Experiment) -> None:
    variants, rows = {part: ("auto", options) for part, options in WITHOUT.items()}, []
    for setting in experiment.settings(*runner.EMBEDDED):
        results = experiment.sweep(setting._replace(unlabeled=145, test=100), variants, _LABELS.value, runs=10)
        kept = {(part, "hcrf"): results[part, "hcrf"] for part in WITHOUT}
        rows += runner.rows_of(kept | {("voices", "hmm"): results["nothing", "hmm"]}, setting.name)
    experiment.save_table(["dataset", "without", *runner.COLUMNS[1:]], rows)


if __name__ == "__main__":
    runner.run(main)
