"""Table 1: on the toy problem, the share of runs in which one method beats another.

Each method's hyperparameter is the best of a grid on a validation sample from the same generator.
"""

import numpy as np

from experiments import runner
from experiments.toy import toy_sweep

# The two benchmark methods start from the labeled points' own Gaussians, as in the paper.
GRIDS: dict[str, tuple[str, list[float], dict]] = {
    "iha": ("unlabeled_weight", [0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99], {"strategy": "weight_one", "rounds": 50}),
    "hybrid": ("coupling", [0.01, 0.1, 1.0, 10.0, 100.0, 1000.0], {"em_steps": 0}),
    "entropy_hcrf": ("entropy_weight", [0.01, 0.1, 1.0, 10.0, 100.0], {"em_steps": 0}),
}


def main(experiment: runner.Experiment) -> None:
    rows = []
    for labels in 2, 4, 6:
        grid = {
            f"{name} {option}={value}": (name, {**fixed, option: value})
            for name, (option, values, fixed) in GRIDS.items()
            for value in values
        }
        validation = toy_sweep(experiment, grid, labels, runs=50, test_seed=1)
        best = {
            name: max((row for row in grid if grid[row][0] == name), key=lambda row: validation[row, "hcrf"].mean())
            for name in GRIDS
        }
        results = toy_sweep(experiment, {name: grid[row] for name, row in best.items()}, labels, runs=50)
        for name in GRIDS:
            own = results[name, "hcrf"][:, -1]
            wins = [round(float(np.mean(own > results[other, "hcrf"][:, -1])), 3) for other in GRIDS]
            rows.append([labels, name, best[name].split()[1], *runner.estimate(own), *wins])
    header = ["labels_per_class", "method", "chosen", *runner.ESTIMATE, *(f"beats_{name}" for name in GRIDS)]
    experiment.save_table(header, rows)


if __name__ == "__main__":
    runner.run(main, takes_data=False)
