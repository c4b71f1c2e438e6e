"""Figure 3: the ideal head and shoulders and ascending triangle, each beside occurrences of it.

The occurrences are generated, unless --dataset is an .npz from `experiments.find_patterns`. --runs is how many to draw.
"""

import numpy as np

from experiments import runner
from ssl_seq import plots
from ssl_seq.datasets.charts import CHANNELS, IDEAL_SHAPES


def main(experiment: runner.Experiment) -> None:
    setting = experiment.settings("cp8")[0]
    corpus, random = experiment.load(setting, 0).train, np.random.default_rng(experiment.flags.seed)
    figure, panels = plots.new_figure(4, columns=2)
    for shape, ideal, actual in zip(
        ("head_and_shoulders", "ascending_triangle"), panels[::2], panels[1::2], strict=True
    ):
        found = corpus.take(corpus.labels == shape).sequences()
        if not found:
            raise ValueError(f"{setting.data} has no chart patterns labeled {shape}")
        ideal.plot(IDEAL_SHAPES[shape], marker="o")
        ideal.set(title=f"Ideal {shape.replace('_', ' ')}", xlabel="Turning point", ylabel="Height")
        for row in random.permutation(len(found))[: experiment.flags.runs or 1]:
            actual.plot(found[row][:, CHANNELS.index("height")])
        actual.set(title=f"In {setting.name}", xlabel="Day", ylabel="Height")
    experiment.save_figure(figure)


if __name__ == "__main__":
    runner.run(main)
