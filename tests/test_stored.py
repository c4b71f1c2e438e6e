"""Files that a release has written must open in every later one. Add to `stored/`; never rewrite it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from ssl_seq.estimators import SequenceClassifier, SequenceTagger
from ssl_seq.io.sweep_folder import open_folder
from ssl_seq.sweeps.results import collect

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("path", sorted(STORED.glob("*/*.model")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_stored_model_predicts_as_it_did(path):
    case = json.loads(path.with_suffix(".json").read_text())
    model = (SequenceTagger if path.stem.startswith("tagger") else SequenceClassifier).load(path)
    assert model.classes_.tolist() == case["classes"]
    np.testing.assert_allclose(np.vstack(model.predict_proba(case["input"])), case["probabilities"], atol=2e-3)


def test_a_stored_sweep_opens(tmp_path):
    folder = shutil.copytree(STORED / "version_1" / "sweep", tmp_path / "sweep")
    results = collect(open_folder(folder, json.loads((folder / "settings.json").read_text())))
    assert {name: runs.shape for name, runs in results.items()} == {("hmm", "hmm"): (2, 1), ("ssl_hmm", "hmm"): (2, 5)}
    assert results["ssl_hmm", "hmm"][1, -1] == float((folder / "results.csv").read_text().split(",")[-1])
