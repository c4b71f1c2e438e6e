import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]


def run(name, folder, *arguments):
    command = [sys.executable, "-m", f"experiments.{name}", "--output", folder, *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def test_table4_has_the_papers_ten_rows_and_records_its_settings(tmp_path):
    assert run("table4", tmp_path, "--dataset", "toy", "--runs", "3", "--seed", "1").returncode == 0
    table, settings = pd.read_csv(tmp_path / "table4.csv"), json.loads((tmp_path / "table4.settings.json").read_text())
    assert len(table) == 10
    assert table.accuracy.between(0.5, 1).all()
    assert (settings["flags"]["runs"], settings["sweeps"][1]["seed"]) == (3, 1)
    assert settings["sweeps"][0]["cut_to"] == {"unlabeled": 195, "test": 200}


@pytest.mark.parametrize("arguments", [["figure3"], ["figure4", "--dataset", "toy", "--runs", "3"]])
def test_figures_are_drawn(tmp_path, arguments):
    assert run(arguments[0], tmp_path, *arguments[1:]).returncode == 0
    assert (tmp_path / f"{arguments[0]}.png").read_bytes().startswith(b"\x89PNG")


def test_the_benchmark_tabulates_peers_that_give_our_scores(tmp_path):
    assert run("benchmark", tmp_path, "--parts", "kernel", "--shapes", "tiny").returncode == 0
    measured = pd.read_csv(tmp_path / "benchmark.csv")
    assert {"ssl_seq", "hmmlearn"} <= set(measured.tool)
    assert measured.note.isna().all()
    assert (tmp_path / "benchmark.md").read_text().count("| tiny: ") == 3


def test_an_unreadable_image_is_named(tmp_path):
    for label in "ab":
        (tmp_path / "images" / label).mkdir(parents=True)
        (tmp_path / "images" / label / "broken.png").write_text("no image")
    result = run("table3", tmp_path, "--dataset", tmp_path / "images")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "broken.png" in result.stderr
