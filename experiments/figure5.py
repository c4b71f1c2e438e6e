"""Figure 5: accuracy against the number of unlabeled sequences, with 5 labels per class."""

import collections

from experiments import runner
from ssl_seq import plots

METHODS = runner.plain("hmm", "hcrf", "ssl_hmm", "ssl_hcrf", "iha")
UNLABELED, LABELS = (25, 50, 100, 200, 500), 5


def main(experiment: runner.Experiment) -> None:
    settings, rows = experiment.settings("big_iam"), []
    figure, panels = plots.new_figure(len(settings), f"{LABELS} labels per class", columns=2)
    for axes, setting in zip(panels, settings, strict=True):
        most = max(collections.Counter(experiment.load(setting, LABELS).train.labels).values()) - LABELS
        counts = sorted({max(0, min(count, most)) for count in UNLABELED})
        sweeps = {count: experiment.sweep(setting._replace(unlabeled=count), METHODS, LABELS) for count in counts}
        plots.plot_against(axes, sweeps, "Unlabeled sequences per class")
        axes.set_title(f"{setting.name} ({setting.data.rsplit('/', 1)[-1]})", parse_math=False)
        rows += [row for count, results in sweeps.items() for row in runner.rows_of(results, setting.name, count)]
    experiment.save_table(["dataset", "unlabeled_per_class", *runner.COLUMNS], rows)
    experiment.save_figure(figure)


if __name__ == "__main__":
    runner.run(main)
