"""What the experiments share: their flags, the paper's data settings, running a sweep, and writing the results."""

import collections
import dataclasses
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from absl import app, flags, logging
from matplotlib.figure import Figure

from experiments.sampled import sampled_dataset
from ssl_seq import plots
from ssl_seq.cli.binary import plain_errors
from ssl_seq.cli.sweeping import Plan, fingerprint, run_plan
from ssl_seq.datasets import Dataset, load_dataset
from ssl_seq.datasets.problems import cut, encode
from ssl_seq.io import save_csv, write_csv
from ssl_seq.io.writing import save_json
from ssl_seq.methods.registry import METHODS
from ssl_seq.runtime.cache import use_compilation_cache
from ssl_seq.sweeps.results import Results, interval
from ssl_seq.sweeps.subsets import draw_subsets
from ssl_seq.training.making import make_methods


class Setting(NamedTuple):
    """A data set and how much of it to use. Counts are per class, and None is all."""

    name: str
    data: str
    unlabeled: int | None
    test: int | None
    runs: int = 20
    classes: int | None = None
    states: int | None = None


# Soullard et al. 2013, Section 6.1, on the embedded stand-ins.
PAPER = {
    "cp4": Setting("cp4", "cp4", 50, 20, runs=60),
    "cp8": Setting("cp8", "cp8", 50, 20, runs=60),
    "small_iam": Setting("small_iam", "mnist", 150, 50, classes=23, states=8),
    "big_iam": Setting("big_iam", "mnist", 500, 400, classes=20, states=8),
}
EMBEDDED = ("japanese_vowels", "spoken_digits", "mnist", "cp8")
Variant = tuple[str, Mapping[str, Any]]  # A method's name and options.
ESTIMATE = ("accuracy", "half_width")
COLUMNS = ("method", "model", *ESTIMATE, "gain", "gain_half_width")


def estimate(values: np.ndarray) -> tuple[float, float]:
    mean, half_width = interval(values)
    return round(mean, 5), round(half_width, 5)


def rows_of(results: Results, *leading: object) -> list[list[object]]:
    """A row of `COLUMNS` for each model; the gain is the paired difference from the first row."""
    baseline = next(iter(results.values()))[:, -1]
    return [[*leading, *name, *estimate(x[:, -1]), *estimate(x[:, -1] - baseline)] for name, x in results.items()]


def plain(*names: str, **options: Any) -> dict[str, Variant]:
    return {name: (name, options) for name in names}


@dataclasses.dataclass
class Experiment:
    """One run of a binary. It keeps a record of every sweep, which is written beside the result."""

    name: str
    flags: flags.FlagValues
    record: list[dict[str, Any]] = dataclasses.field(default_factory=list)

    def settings(self, *defaults: str) -> list[Setting]:
        """The paper's settings or the data sets of these names, or what --dataset and --settings ask for."""
        datasets, names = self.flags.dataset, self.flags.settings
        if unknown := set(names) - set(PAPER):
            raise ValueError(f"unknown setting {unknown.pop()!r}; choose from {', '.join(PAPER)}")
        if names and not datasets:
            return [PAPER[name] for name in names]
        if names:
            return [PAPER[name]._replace(name=f"{Path(x).stem}/{name}", data=x) for x in datasets for name in names]
        return [PAPER.get(x, Setting(Path(x).stem, x, 500, 600)) for x in datasets or defaults]

    def load(self, setting: Setting, labels: int) -> Dataset:
        """The data, cut to the setting. A set that is too small is used whole, and the record says so."""
        dataset = sampled_dataset() if setting.data == "sampled" else load_dataset(setting.data)
        pool = None if setting.unlabeled is None else labels + setting.unlabeled
        dataset = cut(dataset, pool, setting.test, setting.classes)
        sizes = [collections.Counter(part.labels) for part in (dataset.train, dataset.test)]
        found = {"classes": len(sizes[0]), "unlabeled": min(sizes[0].values()) - labels, "test": min(sizes[1].values())}
        short = {name: count for name, count in found.items() if count < (getattr(setting, name) or 0)}
        if short:
            cuts = ", ".join(f"{name} {max(count, 0)} of {getattr(setting, name)}" for name, count in short.items())
            print(f"{setting.name}: too small for the setting, so cut to {cuts}", file=sys.stderr)
        self.record.append({"setting": setting._asdict(), "cut_to": short})
        return dataclasses.replace(dataset, states=setting.states or dataset.states)

    def sweep(
        self, setting: Setting, variants: Mapping[str, Variant], labels: int = 5, runs: int = 0, curves: bool = False
    ) -> Results:
        """Every variant on the same subsets: --runs of them, else `runs`, else the setting's own number."""
        problem, classes, states = encode(self.load(setting, labels))
        methods = {
            row: make_methods([name], options, METHODS, {"states": states})[name]
            for row, (name, options) in variants.items()
        }
        seed, runs = self.flags.seed, self.flags.runs or runs or setting.runs
        subsets = draw_subsets(np.asarray(problem.labels), labels, runs, seed, classes)
        title = f"{setting.name}, {labels} labels per class"
        return self.run(Plan(title, methods, problem, subsets, seed, fingerprint(problem)), curves)

    def run(self, plan: Plan, curves: bool = False) -> Results:
        self.record.append(plan.settings())
        return run_plan(plan, curves=curves)

    def path(self, suffix: str) -> Path:
        given = {name: self.flags[name].value for name in self.flags}
        save_json(Path(self.flags.output) / f"{self.name}.settings.json", {"flags": given, "sweeps": self.record})
        return Path(self.flags.output) / f"{self.name}{suffix}"

    def save_table(self, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        save_csv(self.path(".csv"), header, rows)
        write_csv(sys.stdout, header, rows)

    def save_figure(self, figure: Figure) -> None:
        plots.save_figure(path := self.path(".png"), figure)
        print(path)


def run(main: Callable[[Experiment], None], takes_data: bool = True) -> None:
    """Runs `main` as an absl binary, named after its file."""
    flags.DEFINE_integer("runs", None, "Random labeled subsets. By default the paper's number.", 1)
    flags.DEFINE_integer("seed", 0, "Seed of the subsets and the fits.", 0, 2**31 - 1)
    flags.DEFINE_string("output", "results", "The folder to write to.")
    if takes_data:
        flags.DEFINE_list("dataset", [], "Instead of the embedded data: names, .npz files or folders of images.")
        flags.DEFINE_list("settings", [], f"The paper's sizes to use, of {', '.join(PAPER)}.")
    own = flags.FlagValues()
    for flag in flags.FLAGS.get_key_flags_for_module(sys.argv[0]) + flags.FLAGS.get_flags_for_module(__name__):
        own[flag.name] = flag
    for flag in flags.FLAGS.get_flags_for_module(__name__):
        flags.FLAGS.register_key_flag_for_module(sys.argv[0], flag)

    def guarded(argv: Sequence[str]) -> None:
        if len(argv) > 1:
            raise app.UsageError(f"unexpected argument {argv[1]!r}")
        own.mark_as_parsed()
        logging.set_verbosity(logging.WARNING)
        with plain_errors():
            use_compilation_cache()
            Path(own.output).mkdir(parents=True, exist_ok=True)
            main(Experiment(Path(sys.argv[0]).stem, own))

    app.run(guarded)
