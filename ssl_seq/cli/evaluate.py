"""Scores a model on labeled data: accuracy, figures for each class, and span F1 for B/I/O tags.

ssl-seq evaluate --model gestures.model --input test.csv --plot confusion.png
ssl-seq evaluate --model tagger.model --input test.conll --json
"""

import contextlib
import json
from typing import Any

import numpy as np
from absl import flags

from ssl_seq.cli.models import ToClassify, ToTag, define_model_flags, model_and_input, results
from ssl_seq.core.labels import Marks, as_classes
from ssl_seq.io.files import naming
from ssl_seq.io.options import cell_text
from ssl_seq.metrics.classes import calibration_error
from ssl_seq.metrics.spans import Matches, span_f1, span_matches, tag_matches, token_accuracy
from ssl_seq.predictor.digests import seen_sentences, seen_sequences

Report = dict[str, Any]


def define_flags(values: flags.FlagValues) -> None:
    define_model_flags(
        values, "Labeled sequences or tagged sentences. Training and unlabeled ones are left out.", __name__
    )
    flags.DEFINE_boolean("json", False, "Print JSON, with shares from 0 to 1.", flag_values=values)
    flags.DEFINE_string("plot", None, "A PNG file for the confusion matrix.", flag_values=values)


def _table(matches: dict[Any, Matches]) -> dict[str, dict]:
    return {
        name: {"precision": x.precision, "recall": x.recall, "f1": x.f1, "count": x.wanted}
        for name, x in matches.items()
    }


def _classify(job: ToClassify) -> tuple[list[str], list[str], Report]:
    model, corpus = job
    corpus = corpus.take(np.array([label is not None for label in corpus.labels]))
    is_seen = seen_sequences(model.digests, corpus)
    corpus, extra = corpus.take(~is_seen), {"fitted_on": int(is_seen.sum())}
    if not len(corpus):
        return [], [], extra
    probabilities = model.probabilities(corpus)
    # A file's labels are text, whatever the model was fitted with.
    classes = np.array([cell_text(label) for label in model.classes.tolist()], object)
    truth, predicted = as_classes(corpus.labels, classes.tolist()), classes[probabilities.argmax(1)]
    error = calibration_error(probabilities.max(1), predicted == np.array(truth, object))
    return truth, list(predicted), extra | {"calibration_error": error}


def _tag(job: ToTag) -> tuple[list[str], list[str], Report]:
    model, file, text = job
    is_seen = seen_sentences(model.digests, text) & [tags is not None for tags in file.tags]
    truth = [None if seen else tags for seen, tags in zip(is_seen, file.tags, strict=True)]
    extra: Report = {"fitted_on": int(is_seen.sum())}
    if not any(truth):
        return [], [], extra
    found = [list(map(str, tags)) for tags in model.tag(text)]
    if model.scheme.has_spans:
        with contextlib.suppress(ValueError):  # No sentence is fully tagged, or the file's tags mark no spans.
            extra |= {"span_f1": span_f1(truth, found), "spans": _table(span_matches(truth, found))}
    pairs = [pair for tags, own in zip(truth, found, strict=True) for pair in zip(tags or (), own, strict=False)]
    known = [(wanted, tag) for wanted, tag in pairs if wanted is not None]
    return [wanted for wanted, _ in known], [tag for _, tag in known], extra


def _classes(job: ToClassify | ToTag) -> list:
    return job.model.classes.tolist() if isinstance(job, ToClassify) else job.model.scheme.tags


def _format(report: Report) -> str:
    lines = [f"accuracy {report['accuracy']:.1%} of {report['count']:,}"]
    if report["fitted_on"]:
        lines.append(f"The model was fitted on {report['fitted_on']:,} more of these sequences, which are left out.")
    if "span_f1" in report:
        lines.append(f"span F1 {report['span_f1']:.1%}")
    if "calibration_error" in report:
        lines.append(f"confidence is off by {100 * report['calibration_error']:.1f} points on average")
    for key, title in ("classes", "class"), ("spans", "span"):
        if table := report.get(key):
            width = max(len(title), *map(len, table)) + 2
            lines += ["", f"{title:{width}}{'precision':>10}{'recall':>8}{'F1':>8}{'count':>8}"]
            lines += [
                f"{name:{width}}" + "{precision:10.1%}{recall:8.1%}{f1:8.1%}{count:8}".format(**x)
                for name, x in table.items()
            ]
    return "\n".join(lines)


def main(values: flags.FlagValues) -> None:
    with results(values) as stream:
        job = model_and_input(values)
        truth, predicted, extra = _classify(job) if isinstance(job, ToClassify) else _tag(job)
        if not truth and extra["fitted_on"]:
            raise ValueError(
                f"{values.input}: the model was fitted on these {extra['fitted_on']:,} labeled sequences, so they say "
                "nothing of its accuracy; evaluate on others, whose labels it was not given"
            )
        if not truth:
            raise ValueError(f"{values.input}: it has no labels to evaluate against")
        with naming(values.input):
            marks = Marks(class_labels=[*(values.class_labels or ()), *_classes(job)])
            marks.refuse_doubtful(truth)
        by_class = _table(tag_matches([truth], [predicted]))
        accuracy = token_accuracy([truth], [predicted])
        report = {"accuracy": accuracy, "count": len(truth), "classes": by_class, **extra}
        print(json.dumps(report, indent=2) if values.json else _format(report), file=stream)
        if values.plot:
            from sklearn.metrics import confusion_matrix  # This and matplotlib take a second to import.

            from ssl_seq import plots

            classes = list(by_class)
            figure, (axes,) = plots.new_figure(size=min(20, max(4.5, 0.35 * len(classes))))
            plots.plot_confusion(axes, classes, confusion_matrix(truth, predicted, labels=classes))
            plots.save_figure(values.plot, figure)
