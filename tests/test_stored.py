"""Files that a release has written must open in every later one. Add to `stored/`; never rewrite it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ssl_seq import METHODS
from ssl_seq.estimators import SequenceClassifier, SequenceTagger
from ssl_seq.io.sweep_folder import open_folder
from ssl_seq.sweeps.results import collect
from ssl_seq.tagging import TAGGERS
from ssl_seq.training import make_methods

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("path", sorted(STORED.glob("*/*.model")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_stored_model_predicts_as_it_did(path, tmp_path):
    case = json.loads(path.with_suffix(".json").read_text())
    model = (SequenceTagger if path.stem.startswith("tagger") else SequenceClassifier).load(path)
    given = pd.DataFrame(case["table"]) if "table" in case else case["input"]
    more = [case["vectors"]] if "vectors" in case else []
    assert json.loads(json.dumps(model.classes_.tolist())) == case["classes"]
    np.testing.assert_allclose(np.vstack(model.predict_proba(given, *more)), case["probabilities"], atol=2e-3)
    assert len(model.history_) == case.get("steps", 0)
    make_methods([model.method], model.model_.options, TAGGERS if path.stem.startswith("tagger") else METHODS)
    model.save(tmp_path / "again")
    again = type(model).load(tmp_path / "again")
    np.testing.assert_array_equal(
        np.vstack(again.predict_proba(given, *more)), np.vstack(model.predict_proba(given, *more))
    )
    assert again.get_params() == model.get_params()


def test_a_stored_sweep_resumes_though_its_methods_have_lost_options(command):
    shutil.copytree(STORED / "version_1" / "cotraining_sweep", "stored")
    before = Path("stored/results.csv").read_text()
    line = "sweep --dataset toy --methods cotraining,hybrid --runs 2 --output stored"
    assert (command(line)[0], Path("stored/results.csv").read_text()) == (0, before)
    assert "other methods" in command(line + " --coupling 2")[2]


def test_a_stored_sweep_opens(tmp_path):
    folder = shutil.copytree(STORED / "version_1" / "sweep", tmp_path / "sweep")
    results = collect(open_folder(folder, json.loads((folder / "settings.json").read_text())))
    assert {name: runs.shape for name, runs in results.items()} == {("hmm", "hmm"): (2, 1), ("ssl_hmm", "hmm"): (2, 5)}
    assert results["ssl_hmm", "hmm"][1, -1] == float((folder / "results.csv").read_text().split(",")[-1])


def test_a_stored_sweep_resumes_though_its_data_is_now_prepared_another_way(command):
    shutil.copytree(STORED / "version_1" / "padded_sweep", "stored")
    before = Path("stored/results.csv").read_text()
    line = "sweep --methods hmm --labels_per_class 2 --runs 2 --output stored --dataset "
    assert (command(line + "stored/data.npz")[0], Path("stored/results.csv").read_text()) == (0, before)
    data = dict(np.load("stored/data.npz"))
    np.savez("data.npz", X=data["X"] ** 3, y=data["y"])
    assert "other data_fingerprint" in command(line + "data.npz")[2]


def test_a_stored_model_keeps_a_channel_that_would_now_be_left_out(command):
    case = json.loads((STORED / "version_1" / "classifier_subject.json").read_text())
    pd.DataFrame(case["table"]).assign(remark=lambda table: ["a", "b"] * (len(table) // 2)).to_csv("a.csv")
    shutil.copy(STORED / "version_1" / "classifier_subject.model", "m")
    assert command("predict --model m --input a.csv --output out.csv")[0] == 0
    np.testing.assert_allclose(pd.read_csv("out.csv").confidence, np.max(case["probabilities"], 1), atol=2e-3)
