"""Plots. Each function draws on the axes that it is given; figures never touch pyplot's global state."""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ssl_seq.io import atomic_write
from ssl_seq.io.files import PathLike
from ssl_seq.sweeps.results import Results, interval


def new_figure(
    panels: int = 1, title: str = "", columns: int | None = None, size: float = 4
) -> tuple[Figure, list[Axes]]:
    columns = min(columns or panels, panels)
    rows = -(-panels // columns)
    figure = Figure(figsize=(1.3 * size * columns, size * rows), layout="constrained")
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


def plot_confusion(axes: Axes, classes: Sequence[object], counts: np.ndarray) -> None:
    """[true, predicted] `counts`, shaded by their share of the true class."""
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    if len(classes) <= 60:
        names = [str(name)[:30] for name in classes]
        axes.set_xticks(range(len(names)), names, rotation=90 * (max(map(len, names)) > 2), parse_math=False)
        axes.set_yticks(range(len(names)), names, parse_math=False)
        for row, column in np.argwhere(counts):
            color = "white" if shares[row, column] > 0.5 else "black"
            axes.text(column, row, str(counts[row, column]), color=color, ha="center", va="center", fontsize="x-small")
    axes.set(xlabel="Predicted", ylabel="True")


def plot_states(axes: Axes, frames: np.ndarray, states: np.ndarray, title: str = "") -> None:
    """A sequence's channels [T, D], over bands that are coloured and numbered by its `states` [T]."""
    axes.plot(frames[:, :16], color="black", linewidth=0.8, alpha=0.7)
    edges = np.r_[0, np.flatnonzero(np.diff(states)) + 1, len(states)]
    axes.pcolormesh(
        edges - 0.5, axes.get_ylim(), states[None, edges[:-1]] % 10, cmap="tab10", vmin=0, vmax=10, alpha=0.35
    )
    for start, end in itertools.pairwise(edges if len(edges) < 40 else ()):
        axes.text(
            (start + end - 1) / 2, 0.99, states[start], transform=axes.get_xaxis_transform(), ha="center", va="top"
        )
    axes.set_title(title, parse_math=False)
    axes.set_xlabel("Frame")


def sweep_figure(results: Results, title: str) -> Figure:
    has_rounds = any(runs.shape[1] > 1 for runs in results.values())
    figure, panels = new_figure(1 + has_rounds, title)
    plot_accuracies(panels[0], results)
    if has_rounds:
        plot_rounds(panels[1], results)
    return figure
