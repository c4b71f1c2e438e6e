"""Figure 2: IHA round by round on the toy problem with 4 labeled points, for three unlabeled weights.

Each panel shows one run, the first in the first panel and so on, over faint lines for the others.
"""

from experiments import runner
from experiments.toy import toy_sweep
from ssl_seq import plots

WEIGHTS = (0.1, 0.5, 0.9)


def main(experiment: runner.Experiment) -> None:
    variants = {str(x): ("iha", {"unlabeled_weight": x, "strategy": "weight_one", "rounds": 50}) for x in WEIGHTS}
    results = toy_sweep(experiment, runner.plain("hmm") | variants, labels=2, runs=3, curves=True)
    figure, panels = plots.new_figure(len(WEIGHTS), "Two Gaussians, 4 labeled points")
    for index, (axes, weight) in enumerate(zip(panels, variants, strict=True)):
        run = index % len(results["hmm", "hmm"])
        axes.plot(100 * results[weight, "hcrf"].T, color="gray", alpha=0.2, linewidth=0.8)
        shown = {("iha", model): results[weight, model][[run]] for model in ("hmm", "hcrf")}
        plots.plot_rounds(axes, {("hmm", "hmm"): results["hmm", "hmm"][[run]], **shown})
        axes.set_title(f"unlabeled_weight = {weight}, run {run}")
    experiment.save_figure(figure)


if __name__ == "__main__":
    runner.run(main, takes_data=False)
