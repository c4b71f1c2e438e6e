"""The two-Gaussian problem of Soullard et al. 2013, Section 5, with one isotropic Gaussian per class."""

from collections.abc import Mapping

import numpy as np

import ssl_seq
from experiments.runner import Experiment, Variant
from ssl_seq.cli.sweeping import Plan, fingerprint
from ssl_seq.datasets import toy
from ssl_seq.io import Corpus
from ssl_seq.methods.registry import METHODS
from ssl_seq.sweeps.results import Results
from ssl_seq.training.options import option_names

# One frame needs no temperature or margin, and the points need no prior.
_MODEL = {
    "states": 1,
    "covariance": "isotropic",
    "variance_floor": 1e-3,
    "margin": 0.0,
    "solver": "lbfgs",
    "epochs": 30,
}


def _points(corpus: Corpus) -> tuple[ssl_seq.Sequences, np.ndarray]:
    """Centred but not scaled, which would change the elongation."""
    return ssl_seq.from_flat(corpus.frames - [4.5, 3.25], corpus.lengths), corpus.labels.astype(int)


def toy_sweep(
    experiment: Experiment,
    variants: Mapping[str, Variant],
    labels: int,
    runs: int,
    test_seed: int = 0,
    curves: bool = False,
) -> Results:
    """On one fixed pool. Another `test_seed` gives a fresh sample, for validation."""
    problem = ssl_seq.make_classification(*_points(toy().train), *_points(toy(seed=test_seed).test))
    methods = {
        row: ssl_seq.make_method(
            name, **{k: v for k, v in _MODEL.items() if k in option_names(METHODS[name])} | {**options}
        )
        for row, (name, options) in variants.items()
    }
    seed = experiment.flags.seed
    subsets = ssl_seq.draw_subsets(np.asarray(problem.labels), labels, experiment.flags.runs or runs, seed)
    title = f"toy, {labels} labels per class"
    return experiment.run(Plan(title, methods, problem, subsets, seed, fingerprint(problem)), curves)
