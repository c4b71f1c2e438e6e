"""Plots. Each function draws on the axes that it is given; figures never touch pyplot's global state."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ssl_seq.io import atomic_write
from ssl_seq.io.files import PathLike
from ssl_seq.sweeps.results import Results, interval


def new_figure(panels: int = 1, title: str = "", columns: int | None = None) -> tuple[Figure, list[Axes]]:
    columns = min(columns or panels, panels)
    rows = -(-panels // columns)
    figure = Figure(figsize=(5.2 * columns, 4 * rows), layout="constrained")
    figure.suptitle(title, parse_math=False)
    return figure, [figure.add_subplot(rows, columns, n + 1) for n in range(panels)]


def save_figure(path: PathLike, figure: Figure) -> None:
    with atomic_write(path) as file:
        figure.savefig(file, format="png", dpi=110)


def row_name(method: str, model: str) -> str:
    return method if method == model else f"{method} ({model})"


def _styles(results: Results) -> dict[tuple[str, str], dict]:
    """A colour for each method; the HMM of a pair is dashed."""
    methods = [method for method, _ in results]
    colors = {method: f"C{n}" for n, method in enumerate(dict.fromkeys(methods))}
    return {
        (method, model): {
            "color": colors[method],
            "linestyle": "--" if model == "hmm" and methods.count(method) > 1 else "-",
            "label": row_name(method, model),
        }
        for method, model in results
    }


def _band(axes: Axes, x: Sequence[float], columns: Sequence[np.ndarray], **style: object) -> None:
    mean, half_width = 100 * np.array([interval(column) for column in columns]).T
    axes.plot(x, mean, **style)  # type: ignore[arg-type]
    axes.fill_between(x, mean - half_width, mean + half_width, color=style["color"], alpha=0.12, linewidth=0)


def plot_accuracies(axes: Axes, results: Results) -> None:
    """Every run's final accuracy, with the mean and its 95% interval."""
    for row, (name, style) in enumerate(_styles(results).items()):
        final = 100 * results[name][:, -1]
        mean, half_width = interval(final)
        axes.plot(final, row + np.linspace(-0.2, 0.2, len(final)), ".", color=style["color"], alpha=0.4)
        axes.errorbar(mean, row, xerr=np.nan_to_num(half_width), fmt="o", color="black", capsize=4)
    axes.set_yticks(range(len(results)), [row_name(*name) for name in results])
    axes.set(xlabel="Test accuracy (%): runs, mean and 95% interval", ylim=(len(results) - 0.5, -0.5))


def plot_rounds(axes: Axes, results: Results) -> None:
    """Mean accuracy after each round, with 95% bands. A method without rounds is a level line."""
    last = max(1, *(runs.shape[1] - 1 for runs in results.values()))
    for name, style in _styles(results).items():
        runs = results[name]
        columns = list(runs.T) if runs.shape[1] > 1 else [runs[:, 0]] * (last + 1)
        _band(axes, range(len(columns)), columns, **style)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="Round", ylabel="Test accuracy (%)")
    axes.legend(fontsize="small")


def plot_against(axes: Axes, sweeps: Mapping[int, Results], xlabel: str = "Labels per class") -> None:
    """Final accuracy against a setting, such as the number of labels, given one sweep for each of its values."""
    for name, style in _styles(next(iter(sweeps.values()))).items():
        _band(axes, list(sweeps), [results[name][:, -1] for results in sweeps.values()], marker="o", **style)
    axes.set(xlabel=xlabel, ylabel="Test accuracy (%)", xticks=list(sweeps))
    axes.legend(fontsize="small")


def sweep_figure(results: Results, title: str) -> Figure:
    has_rounds = any(runs.shape[1] > 1 for runs in results.values())
    figure, panels = new_figure(1 + has_rounds, title)
    plot_accuracies(panels[0], results)
    if has_rounds:
        plot_rounds(panels[1], results)
    return figure
