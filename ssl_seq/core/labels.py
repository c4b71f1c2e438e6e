"""The one rule for what is unlabeled: in files, DataFrames, `y` and tags."""

import collections
import numbers
import re
import warnings
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

# What pandas reads as missing, less "None", which is as often a class; and Weka's "?".
_MARKS = frozenset(
    ["", "?", "NA", "N/A", "n/a", "#N/A", "#N/A N/A", "#NA", "<NA>", "NULL", "null", "NaN", "nan", "-NaN", "-nan"]
    + ["1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"]
)
_DOUBTFUL = re.compile(r"(?i)none|unknown|unk|missing|undefined|nil|tbd|no.label|n\.?/?a\.?|nan|null|\\n|[-–—._?]+")
_NEVER_A_CLASS = re.compile(r"(?i)unlabell?ed|not.labell?ed")
# Or -1 or NaN, cast to integers.
_FILLER = re.compile(r"-?99+|-100|255|65535|-2147483648|-9223372036854775808")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")
_MEASUREMENTS = 20  # More distinct fractions than this, most of them met once, are no classes.


def label_text(label: Any) -> str:
    """A label as a file would spell it, so that 1, 1.0, "1" and "1.0" are known for one class."""
    text = (label.decode(errors="replace") if isinstance(label, bytes) else str(label)).strip()
    return text.partition(".")[0] if re.fullmatch(r"-?\d+\.0+", text) else text


def as_classes(labels: Iterable[Any], classes: Sequence[Any]) -> list[Any]:
    """The labels, with the class that is spelled alike for one of another type: a file's "1" is the class 1."""
    known, spelled = set(classes), {label_text(label): label for label in classes}
    return [label if label in known or label is None else spelled.get(label_text(label), label) for label in labels]


class Marks(NamedTuple):
    """The rule, with a user's exceptions. Errors name the fields as flags.

    Attributes:
      missing_labels: further labels that mean unlabeled.
      class_labels: labels that are classes, whatever they look like.
    """

    missing_labels: Collection[Any] = ()
    class_labels: Collection[Any] = ()

    def is_unlabeled(self, label: Any) -> bool:
        """None, NaN, pandas' NA, the number -1, and text such as "", "?" and "NA"."""
        if label is None or type(label).__name__ in ("NAType", "NaTType"):
            return True
        if isinstance(label, numbers.Real) and label != label:
            return True
        if _is_among(label, self.missing_labels):
            return True
        is_mark = label == -1 if isinstance(label, numbers.Real) else label_text(label) in _MARKS
        return bool(is_mark) and not _is_among(label, self.class_labels)

    def following(self, training: "Marks") -> "Marks":
        """The rule for a model's input, given the one for its `training` data."""
        missing = [label for label in as_tuple(training.missing_labels) if not _is_among(label, self.class_labels)]
        return Marks(
            (*as_tuple(self.missing_labels), *missing), as_tuple(self.class_labels) + as_tuple(training.class_labels)
        )

    def keeping(self, classes: Iterable[Any]) -> "Marks":
        """The rule for data whose `classes` are known, from a header or a model."""
        named = [label for label in classes if label not in (None, "", "?")]
        lookalikes = [label for label in named if label_text(label) in _MARKS or label_text(label) == "-1"]
        return self._replace(class_labels=(*as_tuple(self.class_labels), *lookalikes))

    def refuse_doubtful(self, labels: Iterable[Any], given: Any = None) -> None:
        """Refuses training `labels`, with None for unlabeled, whose commonest could as well be a mark as a class.

        Args:
          given: what held the labels. A numpy array of text cuts short the marks that are put in
            it.
        """
        counts = collections.Counter(labels)
        is_complete = not counts.pop(None, 0)
        _refuse_measurements(counts)
        if len(counts) < 3:  # Without it there would be one class.
            return
        doubtful = [label for label in counts if _NEVER_A_CLASS.fullmatch(str(label))]
        doubtful += _likely_marks(counts, given) if is_complete else []
        if 2 * counts["-1"] > counts.total() and "-1" not in doubtful and not _is_among("-1", self.class_labels):
            warnings.warn("-1 is read as a class; if it means unlabeled, pass --missing_labels=-1", stacklevel=2)
        for label in doubtful:
            if not _is_among(label, self.class_labels):
                raise ValueError(
                    f"the label {label!r} ({counts[label]:,} of {counts.total():,}) could be a class or mean "
                    f"unlabeled; pass --missing_labels={label} or --class_labels={label} "
                    f"(in Python, missing_labels=[{label!r}] or class_labels=[{label!r}])"
                )


def as_tuple(values: Any) -> tuple:
    """One value or several, or None, as a tuple."""
    if values is None:
        return ()
    values = values.tolist() if isinstance(values, np.ndarray | np.generic) else values
    return (values,) if isinstance(values, str) or not isinstance(values, Iterable) else tuple(values)


def _is_among(label: Any, others: Collection[Any]) -> bool:
    return any(label_text(label) == label_text(other) for other in as_tuple(others))


def _likely_marks(counts: collections.Counter, given: Any) -> list[Any]:
    """The words such as "unknown" that are commoner than any other label, and a filler that is most of the labels."""
    are_numbers = all(_NUMBER.fullmatch(label_text(label)) for label in counts)
    words = [x for x in counts if _DOUBTFUL.fullmatch(label_text(x)) or (label_text(x) == "-1" and not are_numbers)]
    most = max((count for label, count in counts.items() if label not in words), default=0)
    cut_marks = _cut_marks(given)
    fillers = [x for x in counts if _FILLER.fullmatch(label_text(x)) or x in cut_marks]
    return [x for x in words if counts[x] > most] + [x for x in fillers if 2 * counts[x] > counts.total()]


def _cut_marks(given: Any) -> list[str]:
    """What `given[mask] = None`, NaN or -1 leaves in an array of short strings: "N" for None, among single letters."""
    if not isinstance(given, np.ndarray) or given.dtype.kind != "U":
        return []
    return [cut for mark in ("None", "nan", "-1") if (cut := np.array(mark, given.dtype).item()) != mark]


def _refuse_measurements(counts: collections.Counter) -> None:
    texts = [label_text(label) for label in counts]
    fractions = [text for text in texts if "." in text and _NUMBER.fullmatch(text)]
    if len(fractions) > max(_MEASUREMENTS, counts.total() / 2):
        raise ValueError(
            f"the labels are measurements, such as {fractions[0]}, not classes; regression is not supported, "
            "so sort them into named ranges"
        )
