"""Marti-Bunke features, against values worked out from their definitions."""

import numpy as np

from ssl_seq.features.handwriting import CHANNELS, inked_span, marti_bunke

INK = np.array(
    [
        [0, 1, 0, 0, 0, 0],
        [0, 0, 1, 0, 0, 0],
        [0, 0, 1, 0, 0, 0],
        [0, 1, 0, 0, 1, 0],
    ],
    float,
)


def test_each_feature():
    expected = {
        "ink_mass": [0, 1 / 2, 1 / 2, 0, 1 / 4, 0],
        "ink_centre": [1 / 2, 1 / 2, 1 / 2, 1 / 2, 7 / 8, 1 / 2],
        "ink_second_moment": [1 / 4, 50 / 128, 34 / 128, 1 / 4, 49 / 64, 1 / 4],
        "upper_contour": [1 / 2, 1 / 8, 3 / 8, 1 / 2, 7 / 8, 1 / 2],
        "lower_contour": [1 / 2, 7 / 8, 5 / 8, 1 / 2, 7 / 8, 1 / 2],
        "upper_slope": [0, 1, 1, 0, 0, 0],
        "lower_slope": [0, -1, -1, 0, 0, 0],
        "ink_transitions": [0, 4, 2, 0, 2, 0],
        "ink_between_contours": [0, 1 / 2, 1, 0, 1, 0],
    }
    np.testing.assert_allclose(marti_bunke(INK).T, [expected[name] for name in CHANNELS])


def test_a_batch_equals_its_images():
    images = np.random.default_rng(0).random((3, 5, 4)) ** 3
    np.testing.assert_allclose(marti_bunke(images), [marti_bunke(image) for image in images])


def test_a_single_pixel():
    assert marti_bunke(np.ones((1, 1))).tolist() == [[1, 0.5, 0.25, 0.5, 0.5, 0, 0, 2, 1]]


def test_the_span_drops_margins_and_keeps_gaps():
    assert inked_span(INK).tolist() == [False, True, True, True, True, False]
