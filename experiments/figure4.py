"""Figure 4: IHA and co-training round by round, with 10 labels per class."""

from experiments import runner
from ssl_seq import plots

METHODS = runner.plain("hmm", "hcrf") | runner.plain("cotraining", "iha", rounds=10)


def main(experiment: runner.Experiment) -> None:
    settings = experiment.settings("cp8", "small_iam")
    figure, panels = plots.new_figure(len(settings), "10 labels per class", columns=2)
    for axes, setting in zip(panels, settings, strict=True):
        plots.plot_rounds(axes, experiment.sweep(setting, METHODS, labels=10, runs=4, curves=True))
        axes.set_title(f"{setting.name} ({setting.data.rsplit('/', 1)[-1]})", parse_math=False)
    experiment.save_figure(figure)


if __name__ == "__main__":
    runner.run(main)
