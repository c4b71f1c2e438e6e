"""The strokes of `tests.support` as users hold them in tables."""

import io

import numpy as np
import pandas as pd

from ssl_seq.estimators import SequenceClassifier
from tests.support import strokes

NAMES = np.array(["circle", "tap", "wave"], object)
X, TRUTH = strokes(0)
TEST, TEST_TRUTH = strokes(1)
IS_LABELED = np.arange(60) < 12
FIT = "fit --model m --method hmm --states 3 --train "


def hmm(**options):
    return SequenceClassifier("hmm", 3, **options)


def long_table(sequences=X, labels=None, **columns):
    """One row a frame. Each of `columns` has a value, or an array of them, for every sequence."""
    columns = {"sequence": [f"s{n + 1}" for n in range(len(sequences))], **columns}
    columns |= {} if labels is None else {"label": labels}
    frames = [pd.DataFrame(x, columns=["x", "y"][: x.shape[1]]) for x in sequences]
    parts = [frame.assign(**{name: own[n] for name, own in columns.items()}) for n, frame in enumerate(frames)]
    return pd.concat(parts, ignore_index=True)


def few_names(mark=None):
    return np.where(IS_LABELED, NAMES[TRUTH], mark)


def assert_is_the_clean_model(model):
    model = SequenceClassifier.load(model) if isinstance(model, str) else model
    expected = hmm().fit(X, few_names())
    assert model.classes_.tolist() == NAMES.tolist()
    np.testing.assert_allclose(model.predict_proba(TEST), expected.predict_proba(TEST), atol=1e-4)


def assert_refused(result, *words):
    """A command's `result` is exit 1 with one line that has these words."""
    code, out, error = result
    assert (code, out, error.count("\n")) == (1, "", 0), error
    assert all(word in error for word in words), error


def predictions(result):
    assert result[0] == 0, result[2]
    return pd.read_csv(io.StringIO(result[1]), dtype={"sequence": str, "label": str}, keep_default_na=False)
