import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import StandardScaler

from ssl_seq import fit_standardizer

FRAMES = np.random.default_rng(0).normal(size=(2001, 3)) * [1, 5, 0.1] + [0, -3, 40]
LENGTHS = np.array([20] * 99 + [21])


def standardized(frames):
    return fit_standardizer(frames, LENGTHS)(frames, np.float64)


def test_ordinary_frames_get_scikit_learns_scale_about_the_median():
    expected = (FRAMES - np.median(FRAMES, 0)) / StandardScaler().fit(FRAMES).scale_
    np.testing.assert_allclose(standardized(FRAMES), expected, atol=1e-12)


@given(st.floats(-100, 100), st.floats(-1e3, 1e3))
def test_units_and_offsets_do_not_matter(log_unit, offset):
    unit = 10.0**log_unit
    np.testing.assert_allclose(standardized(unit * (FRAMES + offset)), standardized(FRAMES), atol=1e-9)


def test_a_wild_value_is_clipped_a_gap_is_the_median_and_a_constant_is_zero():
    frames = FRAMES.copy()
    frames[5, 0], frames[7, 1], frames[:, 2] = 1e9, np.nan, 3.0
    found, clean = standardized(frames), standardized(FRAMES)
    np.testing.assert_allclose(np.delete(found, [5, 7], 0)[:, :2], np.delete(clean, [5, 7], 0)[:, :2], atol=0.01)
    assert clean[:, 0].max() < found[5, 0] < 10
    assert found[7, 1] == 0 and not found[:, 2].any()


def test_pulses_that_many_sequences_hold_keep_their_order():
    frames, heights = FRAMES.copy(), np.linspace(100, 300, 9)
    frames[np.arange(9) * 200, 0] = heights
    pulses = standardized(frames)[np.arange(9) * 200, 0]
    np.testing.assert_allclose(np.diff(pulses), np.diff(pulses)[0], rtol=1e-6)
    assert np.diff(pulses)[0] > 0.5
