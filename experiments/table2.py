"""Table 2: supervised training beside IHA's four strategies, with 4 or 30 steps of the first EM."""

from ssl_seq.training.pseudo_labels import STRATEGIES

from experiments import runner


def main(experiment: runner.Experiment) -> None:
    rows = []
    for setting in experiment.settings("cp4", "cp8", "small_iam"):
        for steps in 4, 30:
            variants = runner.plain("hmm", "hcrf", em_steps=steps)
            variants |= {strategy: ("iha", {"strategy": strategy, "em_steps": steps}) for strategy in STRATEGIES}
            rows += runner.rows_of(experiment.sweep(setting, variants, runs=4), setting.name, steps)
    experiment.save_table(["dataset", "em_steps", *runner.COLUMNS], rows)


if __name__ == "__main__":
    runner.run(main)
