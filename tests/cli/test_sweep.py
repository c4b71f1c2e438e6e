import json
from pathlib import Path

import pandas as pd
import pytest

from ssl_seq.cli import sweeping
from ssl_seq.sweeps import runner

TOY = "sweep --dataset toy --methods hmm,ssl_hmm --runs 4 --output out"


def test_iha_beats_supervised_training_on_japanese_vowels(command):
    code, table, _ = command(
        "sweep --dataset japanese_vowels --methods hmm,iha --labels_per_class 2 --runs 20 --output out"
    )
    results = pd.read_csv("out/results.csv")
    means = results.groupby(["method", "model"]).accuracy.mean()
    assert code == 0
    assert list(results) == ["method", "model", "run", "accuracy"]
    assert len(results) == 60
    assert means["iha", "hcrf"] > means["hmm", "hmm"] + 0.03
    assert f"{100 * means['iha', 'hcrf']:.1f} ± " in table
    assert json.loads(Path("out/settings.json").read_text())["devices"] == 1
    assert Path("out/results.png").read_bytes().startswith(b"\x89PNG")


def test_an_interrupted_sweep_resumes_to_the_same_results(command, monkeypatch):
    monkeypatch.setattr(runner, "runs_per_chunk", lambda *_: 2)
    expected, started = command(TOY + "_whole")[1], []

    def chunks(*arguments):
        for chunk in runner.run_chunks(*arguments):
            started.append(chunk)
            if len(started) == 4:
                raise KeyboardInterrupt
            yield chunk

    monkeypatch.setattr(sweeping, "run_chunks", chunks)
    assert command(TOY)[0] == 130
    assert command(TOY)[:2] == (0, expected)
    assert len(started) == 5
    assert Path("out/curves.csv").read_text() == Path("out_whole/curves.csv").read_text()


@pytest.mark.parametrize("change", ["--seed 1", "--variance_floor 0.5", "--pool_per_class 100", "--labels_per_class 4"])
def test_a_folder_with_other_settings_is_left_alone(command, change):
    command(TOY)
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    code, _, error = command(f"{TOY} {change}")
    assert (code, "choose another --output" in error) == (1, True)
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("sweep --methods hmm,svm", 1, "Unknown method 'svm'"),
        ("sweep --labels_per_class 31", 1, "Asked for 31 labels per class, but class '1' has only 30"),
        ("sweep --labels_per_class 0", 1, "at least 1"),
        ("sweep --dataset nothing", 1, "unknown data set 'nothing'"),
        ("sweep --train a.csv", 1, "both --train and --test"),
        ("sweep --methods hmm --states many", 1, "--states cannot be 'many'"),
        ("sweep --runs 0", 2, "--runs"),
        ("sweep --colour red", 2, "colour"),
        ("swoop", 2, "unknown command 'swoop'"),
        ("predict --input a.csv", 2, "--model"),
    ],
)
def test_mistakes_get_one_line(command, line, code, message):
    found, out, error = command(line)
    assert (found, out, len(error.strip().splitlines())) == (code, "", 1)
    assert message in error
