"""Several devices, several processes, pools on disk, and other platforms."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest

import ssl_seq
from ssl_seq.core import tiles
from ssl_seq.estimators import SequenceClassifier
from ssl_seq.predictor import classifier_fitting
from tests.support import assert_trees_close, few_labels, strokes

X, TRUTH = strokes(0, noise=1.0)
CPU = os.environ | {"JAX_PLATFORMS": "cpu"}


def sharded_probabilities():
    classifier_fitting._SHARDED_CELLS = 0
    return SequenceClassifier("iha", 3).fit(X[:59], few_labels(TRUTH)[:59]).predict_proba(X).tolist()


def test_a_fit_on_several_devices_matches_one():
    program = "from tests.test_scale import sharded_probabilities; print(sharded_probabilities())"
    environment = CPU | {"JAX_NUM_CPU_DEVICES": "4"}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, cwd=Path(__file__).parents[1])
    expected = SequenceClassifier("iha", 3).fit(X[:59], few_labels(TRUTH)[:59]).predict_proba(X)
    np.testing.assert_allclose(json.loads(printed), expected, atol=2e-3)


def test_two_processes_give_the_results_of_one(tmp_path):
    sweep = [sys.executable, "-m", "ssl_seq", "sweep", "--dataset", "toy", "--methods", "hmm,ssl_hmm", "--runs", "5"]
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    joined = [*sweep, "--output", tmp_path / "two", "--coordinator", address, "--processes", "2", "--process"]
    processes = [subprocess.Popen([*joined, str(n)], env=CPU, stdout=subprocess.DEVNULL) for n in range(2)]
    try:
        assert [process.wait(200) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    subprocess.run([*sweep, "--output", tmp_path / "one"], env=CPU, check=True, capture_output=True)
    assert (tmp_path / "two/curves.csv").read_text() == (tmp_path / "one/curves.csv").read_text()
    assert json.loads((tmp_path / "two/settings.json").read_text())["devices"] == 2


@pytest.mark.parametrize("name", ["ssl_hmm", "iha"])
def test_streaming_equals_fitting_in_memory(name):
    method, key = (
        ssl_seq.make_method(name, states=3, rounds=2) if name == "iha" else ssl_seq.make_method(name, states=3),
        jax.random.key(0),
    )
    whole, head = (ssl_seq.make_task(ssl_seq.pack(part), np.arange(6), TRUTH[:6], 3, key) for part in (X, X[:20]))
    streamed = ssl_seq.fit_streamed(method, head, lambda: map(ssl_seq.pack, (X[20:40], X[40:])))
    assert_trees_close(streamed[:4], ssl_seq.fit(method, whole)[:4], 2e-3)


def test_the_estimator_reads_a_pool_from_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(classifier_fitting, "_STREAMED_FRAMES", 1000)
    np.save(tmp_path / "pool.npy", strokes(1, 100, noise=0.8, lengths=(10, 11))[0])
    (sequences, labels), test = strokes(0, 2, noise=0.8), strokes(2, 100, noise=0.8)
    alone = SequenceClassifier("ssl_hmm", 3).fit(sequences, labels)
    streamed = SequenceClassifier("ssl_hmm", 3).fit(sequences, labels, unlabeled=np.load(tmp_path / "pool.npy", "r"))
    assert streamed.score(*test) > alone.score(*test) + 0.03


@pytest.mark.parametrize("name", ["auto", "iha", "hybrid", "cotraining"])
def test_programs_lower_for_cuda_and_tpu(name, monkeypatch):
    method, key = ssl_seq.make_method(name, states=3), jax.random.key(0)
    _, pool, shared = method.preparation(ssl_seq.pack(X[:57]), key)
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")

    def scores(frames):
        task = ssl_seq.make_task(pool.with_frames(frames), np.arange(6), TRUTH[:6], 3, key, shared=shared)
        return method.models(ssl_seq.fit(method, task))["hcrf"](task.pool)

    exported = jax.export.export(jax.jit(scores), platforms=["cuda", "tpu"])(pool.frames)
    assert exported.out_avals[0].shape == (57, 3)


def test_the_layout_for_accelerators_gives_the_same_scores(monkeypatch):
    sequences, labels = strokes(0, 300)
    task = ssl_seq.make_task(ssl_seq.pack(sequences), np.arange(900), labels, 3, jax.random.key(0))
    method = ssl_seq.make_method("hmm", states=3)
    monkeypatch.setattr(tiles, "_SMALL_CPU_CELLS", 0)
    monkeypatch.setattr(jax, "default_backend", lambda: "cpu")
    expected, layout = method.init(task, None).hmm, tiles.plan(task.pool, 3, 3)
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    assert tiles.plan(task.pool, 3, 3) != layout
    assert_trees_close(jax.jit(method.init)(task, None).hmm, expected, 1e-3)
