"""The commands on a real machine: full disks, closed streams, damaged caches. These run the programs as shipped."""

import errno
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import jax
import numpy as np
import pytest

from ssl_seq.estimators import SequenceClassifier, SequenceTagger
from ssl_seq.predictor import classifier
from tests.support import strokes
from tests.table_support import FIT, NAMES, TEST, TEST_TRUTH, TRUTH, X, assert_refused, few_names, hmm, long_table
from tests.tagging_support import as_conll, corpus

PREDICT = "predict --model m --input test.csv"


def shipped(line, environment=None, shell="{}"):
    """Runs `ssl-seq` in a process of its own, where XLA's optimisations are on, as the `{}` of a `shell` command."""
    environment = os.environ | {"JAX_DISABLE_MOST_OPTIMIZATIONS": None, "XLA_FLAGS": None} | (environment or {})
    environment = {name: value for name, value in environment.items() if value is not None}
    command = ["sh", "-c", shell.format('exec "$@"'), "sh", sys.executable, "-m", "ssl_seq", *line.split()]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def without_progress(run):
    return run.returncode, [line for line in run.stderr.splitlines() if not line.startswith("[")]


@pytest.fixture
def fitted(command):
    long_table(X, few_names()).to_csv("a.csv", index=False)
    long_table(TEST, NAMES[TEST_TRUTH]).to_csv("test.csv", index=False)
    assert command(FIT + "a.csv")[0] == 0
    return command


def test_the_default_classifier_as_shipped(fitted):
    run = shipped("fit --train a.csv --model m")
    assert (run.returncode, "Training, stage 2 of 2" in run.stderr) == (0, True)
    assert json.loads(shipped("evaluate --model m --input test.csv --json").stdout)["accuracy"] > 0.95


def test_the_default_tagger_as_shipped_is_not_evaluated_on_its_training_file(command):
    sentences, tags = corpus()
    Path("a.conll").write_text(as_conll(sentences, tags[:14] + [["?"] * len(row) for row in tags[14:]]))
    Path("test.conll").write_text(as_conll(*corpus(20, seed=1)))
    assert shipped("fit --train a.conll --model m").returncode == 0
    assert json.loads(shipped("evaluate --model m --input test.conll --json").stdout)["span_f1"] > 0.95
    assert_refused(command("evaluate --model m --input a.conll"), "fitted on these 14")


@pytest.mark.parametrize("unbuffered", ["1", None])
def test_a_disk_that_fills_under_stdout_is_an_error(fitted, unbuffered):
    environment = {"PYTHONUNBUFFERED": unbuffered, "JAX_COMPILATION_CACHE_DIR": os.path.abspath("cache")}
    run = shipped(PREDICT + " --probabilities", environment, "ulimit -f 1; {} > out.csv")
    assert without_progress(run) == (1, [f"error: [Errno {errno.EFBIG}] {os.strerror(errno.EFBIG)}"])


def test_closed_streams(fitted):
    assert without_progress(shipped(PREDICT, shell="{} >&-")) == (1, ["error: [Errno 9] standard output is closed"])
    run = shipped(FIT + "a.csv", shell="{} 2>&-")
    assert (run.returncode, run.stdout) == (0, "")


def test_evaluate_gives_no_figure_for_the_training_sequences(fitted):
    long_table(X, few_names(), sequence=range(60)).to_parquet("again.parquet")
    for name in "a.csv", "again.parquet":
        assert_refused(fitted(f"evaluate --model m --input {name}"), "fitted on these 12")
    long_table(X[:12] + TEST, NAMES[np.r_[TRUTH[:12], TEST_TRUTH]]).to_csv("mixed.csv", index=False)
    mixed, fresh = (json.loads(fitted(f"evaluate --model m --json --input {x}")[1]) for x in ("mixed.csv", "test.csv"))
    assert (mixed["fitted_on"], mixed["count"], mixed["accuracy"]) == (12, 60, fresh["accuracy"])
    assert "fitted on 12" in fitted("evaluate --model m --input mixed.csv")[1]


def test_a_damaged_cache_heals_in_silence(fitted):
    own = {"JAX_COMPILATION_CACHE_DIR": None, "XDG_CACHE_HOME": os.path.abspath("cache")}
    expected = shipped(PREDICT, own).stdout
    entries = list(Path("cache/ssl_seq").glob("*-cache"))
    for entry in entries:
        os.truncate(entry, 100)
    run = shipped(PREDICT, own)
    assert (run.stdout, "warning" in run.stderr) == (expected, False)
    assert min(entry.stat().st_size for entry in entries) > 100


def test_a_cache_that_cannot_be_written_is_quiet(fitted):
    run = shipped(PREDICT, {"JAX_COMPILATION_CACHE_DIR": os.path.abspath("a.csv/cache")})
    assert (run.returncode, "warning" in run.stderr) == (0, False)


def test_the_cache_is_bounded(fitted):
    Path("cache/ssl_seq").mkdir(parents=True)
    for age in range(1, 5):
        with open(entry := f"cache/ssl_seq/old-{age}-cache", "wb") as file:
            file.truncate(200 * 2**20)
        os.utime(entry, (time.time() - 1000 * age,) * 2)
    shipped(PREDICT, {"JAX_COMPILATION_CACHE_DIR": None, "XDG_CACHE_HOME": os.path.abspath("cache")})
    assert sorted(entry.name for entry in Path("cache/ssl_seq").glob("old*")) == ["old-1-cache", "old-2-cache"]


@pytest.mark.parametrize(
    "line", ["fit --train absent.csv --model", "sweep --dataset absent.npz --output", PREDICT + " --plot"]
)
def test_a_folder_that_cannot_be_written_is_noticed_before_any_work(command, line):
    Path("locked").mkdir(0o500)
    folder = "/sys" if os.geteuid() == 0 else "locked"  # Permission bits do not stop root.
    assert_refused(command(f"{line} {folder}/new"), "cannot be written")


@pytest.mark.parametrize("line", [PREDICT, "evaluate --model m --input test.csv", "suggest --model m --input a.csv"])
def test_a_long_command_shows_progress_and_a_quick_one_none(fitted, monkeypatch, line):
    monkeypatch.setattr("ssl_seq.predictor.progress.PATIENCE", 1000)
    _, expected, error = fitted(line)
    assert error == ""
    scores = classifier._frame_scores
    monkeypatch.setattr("ssl_seq.predictor.progress.PATIENCE", 0.01)
    monkeypatch.setattr(classifier, "_frame_scores", lambda *arguments: time.sleep(0.3) or scores(*arguments))
    _, out, error = fitted(line)
    assert (out, "Scoring blocks of sequences, 1 of" in error) == (expected, True)


def test_verbose_in_python(capsys):
    hmm().fit(X, TRUTH)
    assert capsys.readouterr() == ("", "")
    for model, data in (
        (SequenceClassifier("hmm", 3, verbose=True), strokes(0)),
        (SequenceTagger("hmm", verbose=1), corpus()),
    ):
        model.fit(*data)
        out, error = capsys.readouterr()
        assert (out, "Training, stage 1 of 1" in error) == ("", True)


@pytest.mark.parametrize(
    ("coordinator", "bound"), [("node1:1234", None), ("localhost:1234", "localhost:1234"), ("[::1]:1234", "[::1]:1234")]
)
def test_the_coordinator_listens_where_other_hosts_can_reach_it(command, monkeypatch, coordinator, bound):
    def initialize(*_, coordinator_bind_address, **__):
        raise ValueError(f"bound to {coordinator_bind_address}")

    monkeypatch.setattr(jax.distributed, "initialize", initialize)
    assert_refused(command(f"sweep --coordinator {coordinator} --processes 2 --process 0"), f"bound to {bound}")
