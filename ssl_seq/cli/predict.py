"""Prints sequence,label,confidence for each sequence; for a tagger, the input with its tags.

ssl-seq predict --model gestures.model --input new.csv > predictions.csv
ssl-seq predict --model gestures.model --input new.csv --probabilities --novelty --output predictions.csv
ssl-seq predict --model gestures.model --input new.csv --alignment --plot states.png
"""

from typing import TextIO

import numpy as np
from absl import flags

from ssl_seq.cli.models import ToClassify, define_model_flags, model_and_input, results
from ssl_seq.io import write_csv

_PLOTTED = 6


def define_flags(values: flags.FlagValues) -> None:
    to: dict = {"flag_values": values}
    define_model_flags(values, "The sequences or sentences to predict.", __name__)
    flags.DEFINE_boolean("probabilities", False, "Add a column for each class.", **to)
    flags.DEFINE_boolean("novelty", False, "Add a score for `none of these classes`: past 4 or so is suspect.", **to)
    flags.DEFINE_boolean("alignment", False, "Print a row for each frame instead: sequence,label,frame,state.", **to)
    flags.DEFINE_string("plot", None, f"A PNG file for the first {_PLOTTED} sequences, coloured by their states.", **to)


def _classify(job: ToClassify, values: flags.FlagValues, stream: TextIO) -> None:
    model, corpus = job
    probabilities = model.probabilities(corpus)
    labels = model.classes[probabilities.argmax(1)].tolist()
    if values.plot:
        from ssl_seq import plots  # matplotlib takes half a second to import.

        shown = corpus.take(np.arange(min(len(corpus), _PLOTTED)))
        figure, panels = plots.new_figure(len(shown), columns=3)
        for row, (axes, frames, states) in enumerate(
            zip(panels, shown.sequences(), model.alignments(shown), strict=True)
        ):
            plots.plot_states(axes, frames, states, f"{shown.ids[row]}: {labels[row]}")
        plots.save_figure(values.plot, figure)
    if values.alignment:
        paths = zip(corpus.ids, labels, model.alignments(corpus), strict=True)
        rows = ((name, label, *step) for name, label, path in paths for step in enumerate(path.tolist()))
        write_csv(stream, ("sequence", "label", "frame", "state"), rows)
        return
    columns = {"confidence": probabilities.max(1)}
    if values.novelty:
        columns["novelty"] = model.novelty(corpus)
    if values.probabilities:
        columns |= {f"p({label})": column for label, column in zip(model.classes, probabilities.T, strict=True)}
    numbers = (column.astype(float).round(4).tolist() for column in columns.values())
    write_csv(stream, ("sequence", "label", *columns), zip(corpus.ids, labels, *numbers, strict=True))


def main(values: flags.FlagValues) -> None:
    with results(values) as stream:
        if isinstance(job := model_and_input(values), ToClassify):
            return _classify(job, values, stream)
        if stray := [name for name in ("probabilities", "novelty", "alignment", "plot") if values[name].value]:
            raise ValueError(f"--{stray[0]} is for classifiers, but {values.model} is a tagger")
        stream.write(job.file.with_tags(job.model.tag(job.text)))
