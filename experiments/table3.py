"""Table 3: supervised training beside IHA, from 1 to 10 labels per class."""

from experiments import runner


def main(experiment: runner.Experiment) -> None:
    rows = []
    for setting in experiment.settings("cp8", "small_iam"):
        for labels in 1, 2, 5, 10:
            results = experiment.sweep(setting, runner.plain("hmm", "hcrf", "iha"), labels, runs=4)
            rows += runner.rows_of(results, setting.name, labels)
    experiment.save_table(["dataset", "labels_per_class", *runner.COLUMNS], rows)


if __name__ == "__main__":
    runner.run(main)
