"""Generated chart patterns, and those that the rules find."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from experiments.chart_finder import Occurrence, find_patterns
from ssl_seq.datasets import load_dataset
from ssl_seq.datasets.charts import IDEAL_SHAPES, PATTERNS, chart_frames, draw_prices

ROOT = Path(__file__).parents[2]
DOW_JONES = ROOT.parent / "shared" / "data" / "charts" / "dow_jones_daily.csv.gz"


def planted(pattern):
    """The ideal shape, with strokes of 8 days, between one stroke that leads in and one that leads out."""
    heights = np.array([3, *IDEAL_SHAPES[pattern.shape], 3]) * (-1 if pattern.is_reverse else 1)
    return 100 * np.exp(0.05 * np.interp(np.arange(8 * len(heights) - 7) / 8, range(len(heights)), heights))


def test_frames_are_slope_and_height_at_any_scale():
    expected = [[0.5, 0], [0.5, 0.5], [0.125, 1], [-0.25, 0.75]]
    np.testing.assert_allclose(chart_frames(1000 + 7 * np.array([0, 2, 4, 3.0])), expected)
    assert not chart_frames(np.ones(3)).any()


def test_cp4_is_the_first_half_of_cp8():
    cp4, cp8 = load_dataset("cp4"), load_dataset("cp8")
    assert cp4.states == {
        "head_and_shoulders": 6,
        "reverse_head_and_shoulders": 6,
        "double_top": 4,
        "reverse_double_top": 4,
    }
    np.testing.assert_array_equal(cp4.test.frames, cp8.test.take(range(80)).frames)


@pytest.mark.parametrize("pattern", PATTERNS, ids=lambda pattern: pattern.label)
def test_a_pattern_without_noise_has_one_stroke_per_state(pattern):
    rises = np.diff(draw_prices(pattern, 0.0, np.random.RandomState(0))) > 0
    assert (1 + np.diff(rises).sum(), rises[0]) == (pattern.states, not pattern.is_reverse)


@pytest.mark.parametrize("pattern", PATTERNS, ids=lambda pattern: pattern.label)
def test_the_rules_find_a_planted_pattern_and_nothing_else(pattern):
    assert find_patterns(planted(pattern)) == [Occurrence(8, 8 + 8 * pattern.states, pattern)]


@pytest.mark.parametrize(
    "prices", [[5.0], [5.0] * 200, np.arange(1.0, 200), np.arange(9, 209) + 8 * np.sin(range(200))]
)
def test_flat_lines_and_trends_hold_no_pattern(prices):
    assert find_patterns(np.array(prices)) == []


@pytest.mark.skipif(not DOW_JONES.exists(), reason="needs the Dow Jones series")
def test_real_patterns_of_every_class_do_not_overlap():
    from experiments.prices import read_prices

    found = find_patterns(read_prices(DOW_JONES).closes)
    assert {one.pattern for one in found} == set(PATTERNS)
    assert all(earlier.last <= later.first for earlier, later in zip(found, found[1:], strict=False))


def test_the_binary_writes_a_data_set(tmp_path):
    head, double = planted(PATTERNS[0]), planted(PATTERNS[2])
    np.savetxt(tmp_path / "prices.csv", np.concatenate([head, double, head, double, double]), header="Close")
    command = [sys.executable, "-m", "experiments.find_patterns", "--prices", tmp_path / "prices.csv"]
    run = subprocess.run([*command, "--output", tmp_path / "a.npz"], cwd=ROOT, capture_output=True, text=True)
    assert "\nhead_and_shoulders,2\n" in run.stdout and "\ndouble_top,3\n" in run.stdout, run.stderr
    dataset = load_dataset(tmp_path / "a.npz")
    assert (dataset.states["head_and_shoulders"], dataset.states["double_top"]) == (6, 4)
    assert {"head_and_shoulders", "double_top"} <= set(dataset.train.labels) & set(dataset.test.labels)
