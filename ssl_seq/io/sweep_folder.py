"""A sweep's folder: its settings, and the results so far, from which it resumes."""

import contextlib
import csv
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ssl_seq.io.files import naming, read_text
from ssl_seq.io.writing import save_csv, save_json
from ssl_seq.sweeps.results import Finished, Results, summarize

FORMAT_VERSION = 1
_OUTPUTS = ("results.csv", "curves.csv", "summary.csv", "results.png")
_INFORMATIVE = ("devices", "device", "data")  # These may change between a sweep and its resumption.


def stored_settings(folder: Path) -> dict[str, Any]:
    """Empty for a folder that holds no sweep."""
    if not (folder / "settings.json").exists():
        return {}
    with naming(folder / "settings.json"):
        stored = json.loads(read_text(folder / "settings.json"))
    return stored if isinstance(stored, dict) else {}


def open_folder(folder: Path, settings: Mapping[str, Any]) -> list[Finished]:
    """Claims the folder for these settings, and returns the runs that it already holds."""
    settings = json.loads(json.dumps({"version": FORMAT_VERSION, **settings}))
    if not (folder / "settings.json").exists():
        if taken := [name for name in _OUTPUTS if (folder / name).exists()]:
            raise ValueError(f"{folder} already holds a {taken[0]} that is not this sweep's; choose another --output")
        folder.mkdir(parents=True, exist_ok=True)
        save_json(folder / "settings.json", settings)
        return []
    stored = stored_settings(folder)
    for name, options in settings["methods"].items():  # An option that a method has lost never had any effect.
        with contextlib.suppress(KeyError, TypeError):
            stored["methods"][name] = {option: stored["methods"][name][option] for option in options}
    if changed := [name for name in settings if name not in _INFORMATIVE and stored.get(name) != settings[name]]:
        raise ValueError(f"{folder} holds a sweep with other {', '.join(changed)}; choose another --output")
    return _read_curves(folder / "curves.csv") if (folder / "curves.csv").exists() else []


def _read_curves(path: Path) -> list[Finished]:
    curves: dict[tuple[str, int], dict[str, list[float]]] = {}
    with naming(path):
        for method, model, run, _, accuracy in list(csv.reader(read_text(path).splitlines()))[1:]:
            curves.setdefault((method, int(run)), {}).setdefault(model, []).append(float(accuracy))
    return [
        Finished(method, np.array([run]), {model: np.array([values]) for model, values in models.items()})
        for (method, run), models in curves.items()
    ]


def save_results(folder: Path, results: Results) -> None:
    """Writes the runs that have finished, which are always a method's first ones."""
    curves = [
        (method, model, run, index, float(accuracy))
        for (method, model), runs in results.items()
        for (run, index), accuracy in np.ndenumerate(runs)
    ]
    save_csv(folder / "curves.csv", ("method", "model", "run", "round", "accuracy"), curves)
    finals = [(*name, run, float(curve[-1])) for name, runs in results.items() for run, curve in enumerate(runs)]
    save_csv(folder / "results.csv", ("method", "model", "run", "accuracy"), finals)


def save_summary(folder: Path, results: Results) -> None:
    header = ("method", "model", "accuracy", "half_width", "gain", "gain_half_width")
    save_csv(folder / "summary.csv", header, [(*name, *own, *gain) for name, (own, gain) in summarize(results).items()])
