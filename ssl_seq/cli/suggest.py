"""Lists the unlabeled sequences that are most worth labeling next, the best first.

  ssl-seq suggest --model gestures.model --input gestures.csv --count 10

Give it the training file, labels and all, so that it can steer clear of what is labeled already.
For a tagger, `sequence` counts sentences from 0, and `line` is where one starts.
"""

import numpy as np
from absl import flags

from ssl_seq.cli.models import ToClassify, ToTag, define_model_flags, model_and_input, results
from ssl_seq.io import write_csv
from ssl_seq.io.files import naming
from ssl_seq.predictor.suggest import suggest_sentences, suggest_sequences


def define_flags(values: flags.FlagValues) -> None:
    define_model_flags(values, "The sequences or sentences to choose from.", __name__)
    flags.DEFINE_integer("count", 10, "How many to list.", 1, flag_values=values)


def _sequences(job: ToClassify, count: int) -> tuple[tuple, list]:
    model, corpus = job
    rows = suggest_sequences(model, corpus, np.array([x is not None for x in corpus.labels]), count)
    probabilities = model.probabilities(corpus.take(rows))
    guesses = model.classes[probabilities.argmax(1)].tolist(), probabilities.max(1).round(4).tolist()
    return ("sequence", "label", "confidence"), list(zip(corpus.ids[rows], *guesses, strict=True))


def _sentences(job: ToTag, count: int) -> tuple[tuple, list]:
    model, file, text = job
    is_tagged = np.array([tags is not None and None not in tags for tags in file.tags])
    rows = suggest_sentences(model, text, is_tagged, count).tolist()
    listed = [(row, file.places[row][0] + 1, " ".join(token[0] for token in file.sentences[row])) for row in rows]
    return ("sequence", "line", "text"), listed


def main(values: flags.FlagValues) -> None:
    with results(values) as stream:
        job = model_and_input(values)
        with naming(values.input):
            table = _sequences(job, values.count) if isinstance(job, ToClassify) else _sentences(job, values.count)
        write_csv(stream, *table)
