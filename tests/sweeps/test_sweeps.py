import json
import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import jax
import numpy as np
import pytest
from scipy import stats

import ssl_seq
from ssl_seq.sweeps import runner
from tests.support import strokes

X, TRUTH = strokes(0, noise=1.5)


def run(names=("hmm", "ssl_hmm"), runs=5, **options):
    test, truth = strokes(1, noise=1.5)
    problem = ssl_seq.make_classification(ssl_seq.pack(X), TRUTH, ssl_seq.pack(test), truth)
    methods = {name: ssl_seq.make_method(name, states=3) for name in names}
    return ssl_seq.sweep(methods, problem, ssl_seq.draw_subsets(TRUTH, 2, runs), jax.random.key(0), **options)


def test_subsets_are_stratified_nested_and_independent_of_the_run_count():
    small, large = ssl_seq.draw_subsets(TRUTH, 2, 3), ssl_seq.draw_subsets(TRUTH, 4, 10)
    assert (TRUTH[small] == [0, 0, 1, 1, 2, 2]).all()
    assert all(set(a) < set(b) and len(set(b)) == 12 for a, b in zip(small, large, strict=False))
    assert len({tuple(rows) for rows in large}) == 10
    with pytest.raises(ValueError, match="class 'a' has only 20"):
        ssl_seq.draw_subsets(TRUTH, 21, 1, names="abc")


@pytest.mark.parametrize("count", [2, 3, 20, 60, 1000])
def test_intervals_are_students(count):
    values = np.random.default_rng(count).random(count)
    assert ssl_seq.interval(values).half_width == pytest.approx(stats.t.ppf(0.975, count - 1) * stats.sem(values), 1e-3)


def test_curves_start_at_the_shared_stage_and_differences_are_paired():
    results = run(curves=True)
    assert results["ssl_hmm", "hmm"].shape == (5, 5)
    np.testing.assert_array_equal(results["ssl_hmm", "hmm"][:, :1], results["hmm", "hmm"])
    gains = results["ssl_hmm", "hmm"][:, -1] - results["hmm", "hmm"][:, -1]
    assert ssl_seq.summarize(results)["ssl_hmm", "hmm"][1] == ssl_seq.interval(gains)


def test_uneven_chunks_change_nothing_and_share_their_stages(monkeypatch):
    expected, train = run(), mock.Mock(wraps=runner._train)
    monkeypatch.setattr(runner, "runs_per_chunk", lambda *_: 2)
    monkeypatch.setattr(runner, "_train", train)
    jax.tree.map(np.testing.assert_allclose, run(), expected)
    assert train.call_count == 3 * 2


def test_runs_spread_over_devices_give_the_same_results():
    program = "from tests.sweeps.test_sweeps import *; print(jax.device_count(), run()['ssl_hmm', 'hmm'].tolist())"
    environment = os.environ | {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": "3"}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, cwd=Path(__file__).parents[2])
    devices, accuracies = printed.decode().split(maxsplit=1)
    assert devices == "3"
    np.testing.assert_allclose(json.loads(accuracies), run()["ssl_hmm", "hmm"], atol=1e-6)


def test_the_functional_api_loads_none_of_the_edges():
    edges = {"pandas", "sklearn", "scipy", "matplotlib", "tqdm"}
    program = f"import sys, ssl_seq, ssl_seq.tagging; sys.exit(bool({edges} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
