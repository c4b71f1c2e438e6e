"""Table 4: every method that the paper runs on sequences, with 5 labels per class.

`--dataset sampled` is data of the shape of the paper's largest task.
"""

from experiments import runner

METHODS = runner.plain("hmm", "hcrf", "ssl_hmm", "ssl_hcrf", "entropy_hcrf", "weighted_hcrf", "cotraining", "iha")


def main(experiment: runner.Experiment) -> None:
    rows = []
    for setting in experiment.settings(*runner.PAPER):
        rows += runner.rows_of(experiment.sweep(setting, METHODS), setting.name)
    experiment.save_table(["dataset", *runner.COLUMNS], rows)


if __name__ == "__main__":
    runner.run(main)
