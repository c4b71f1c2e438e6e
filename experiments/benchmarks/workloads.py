"""Made-up inputs of many shapes: sequences drawn from HMMs, and sentences drawn from a tagged HMM."""

from typing import NamedTuple

import numpy as np
import pyarrow.csv

import ssl_seq
from experiments import sampled

TEMPLATE = "\n".join(
    [*(f"U{at + 2}:%x[{at},0]" for at in range(-2, 3)), "U5:%x[-1,0]/%x[0,0]", "U6:%x[0,0]/%x[1,0]", "B"]
)


class Shape(NamedTuple):
    sequences: int
    frames: int  # The median, if the lengths are uneven.
    channels: int
    classes: int
    states: int
    uneven: bool = False


SHAPES = {
    "paper": Shape(10_240, sampled.FRAMES, sampled.CHANNELS, sampled.CLASSES, sampled.STATES),
    "tiny": Shape(60, 20, 3, 3, 4),
    "long": Shape(40, 5000, 1, 2, 5),
    "classes": Shape(2000, 12, 6, 100, 3),
    "wide": Shape(500, 60, 64, 5, 6),
    "uneven": Shape(1000, 50, 4, 10, 5, uneven=True),
}


class Workload(NamedTuple):
    hmm: ssl_seq.Hmm  # The source.
    sequences: np.ndarray | list[np.ndarray]  # One array, unless the lengths are uneven.
    labels: np.ndarray  # The classes take turns.

    def of_class(self, label: int) -> np.ndarray | list[np.ndarray]:
        return self.sequences[label :: len(self.hmm.means)]


def chosen_shapes(names: list[str]) -> dict[str, Shape]:
    if unknown := set(names) - set(SHAPES):
        raise ValueError(f"unknown shape {unknown.pop()!r}; choose from {', '.join(SHAPES)}")
    return {name: SHAPES[name] for name in names or SHAPES}


def draw_sequences(shape: Shape) -> Workload:
    hmm = sampled.source(shape.classes, shape.states, shape.channels)
    if not shape.uneven:
        return Workload(hmm, *sampled.draw(hmm, shape.sequences, shape.frames))
    lengths = 2 + np.random.default_rng(0).lognormal(np.log(shape.frames), 1, shape.sequences).astype(int)
    block, labels = sampled.draw(hmm, shape.sequences, int(lengths.max()))
    return Workload(hmm, [x[:length] for x, length in zip(block, lengths, strict=True)], labels)


def draw_sentences(count: int, tags: int) -> tuple[list[list[tuple[str]]], list[list[str]]]:
    """Each tag favours a few successors, and has words of falling frequency. A fifth come from the next tag's."""
    random = np.random.default_rng(0)
    lengths = 1 + random.gamma(3, 7, count).astype(int)
    successors, states = random.integers(tags, size=(tags, 30)), [random.integers(tags, size=count)]
    for _ in range(lengths.max() - 1):
        states.append(successors[states[-1], np.minimum(random.geometric(0.3, count), 30) - 1])
    paths = np.stack(states, 1)
    owners, ranks = (paths + (random.random(paths.shape) < 0.2)) % tags, random.zipf(1.5, paths.shape)
    words = (np.minimum(ranks, 10_000) * tags + owners) * 7919 % 1_000_003
    sentences = [[(f"w{word}",) for word in row[:length]] for row, length in zip(words, lengths, strict=True)]
    return sentences, [[f"t{tag}" for tag in row[:length]] for row, length in zip(paths, lengths, strict=True)]


def save_sequences(path: str, sequences: np.ndarray | list[np.ndarray], labels: np.ndarray) -> None:
    """As a CSV with a row for each frame. An empty label is unlabeled."""
    lengths, frames = list(map(len, sequences)), np.concatenate(sequences)
    columns = {"sequence": np.repeat(np.arange(len(lengths)), lengths), "label": np.repeat(labels, lengths)}
    pyarrow.csv.write_csv(pyarrow.table(columns | {f"x{n}": x.round(4) for n, x in enumerate(frames.T)}), path)
