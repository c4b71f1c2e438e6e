"""The nine sliding-window features of Marti and Bunke (2002): one frame for each pixel column of an image."""

import numpy as np

CHANNELS = (
    "ink_mass",
    "ink_centre",
    "ink_second_moment",
    "upper_contour",
    "lower_contour",
    "upper_slope",
    "lower_slope",
    "ink_transitions",
    "ink_between_contours",
)


def marti_bunke(ink: np.ndarray) -> np.ndarray:
    """The features of each column, in the order of `CHANNELS`.

    Positions run from 0 at the top to 1 at the bottom, and masses are shares of the height. Slopes
    are in pixels per column. A blank column has its centre and contours at mid-height, and no slope
    is taken across it.

    Args:
      ink: [..., height, width] darkness from 0 to 1. The contours and transitions count a pixel
        from 0.5 up as ink.

    Returns:
      [..., width, 9] frames.
    """
    columns = np.swapaxes(np.asarray(ink, np.float64), -1, -2)
    height = columns.shape[-1]
    positions = (np.arange(height) + 0.5) / height
    is_ink = columns >= 0.5
    has_ink = is_ink.sum(-1) > 0
    top, bottom = is_ink.argmax(-1), height - 1 - is_ink[..., ::-1].argmax(-1)
    features = (
        columns.mean(-1),
        _ink_average(columns, positions, blank=0.5),
        _ink_average(columns, positions**2, blank=0.25),
        np.where(has_ink, positions[top], 0.5),
        np.where(has_ink, positions[bottom], 0.5),
        _slope(top, has_ink),
        _slope(bottom, has_ink),
        np.diff(is_ink, prepend=False, append=False).sum(-1),
        is_ink.sum(-1) / (bottom - top + 1),
    )
    return np.stack(features, axis=-1)


def inked_span(ink: np.ndarray) -> np.ndarray:
    """[..., width] mask of the columns from the first that has ink to the last, for [..., height, width] images."""
    has_ink = ink.max(-2) >= 0.5
    return np.logical_or.accumulate(has_ink, -1) & np.logical_or.accumulate(has_ink[..., ::-1], -1)[..., ::-1]


def _ink_average(columns: np.ndarray, values: np.ndarray, blank: float) -> np.ndarray:
    mass = columns.sum(-1)
    return np.divide(columns @ values, mass, out=np.full_like(mass, blank), where=mass > 0)


def _slope(contour: np.ndarray, has_ink: np.ndarray) -> np.ndarray:
    """The mean step to the neighbouring columns that have ink."""
    edges = [(0, 0)] * (contour.ndim - 1) + [(1, 1)]
    joined = np.pad(has_ink[..., 1:] & has_ink[..., :-1], edges).astype(int)
    steps = np.pad(np.diff(contour), edges) * joined
    return (steps[..., 1:] + steps[..., :-1]) / np.maximum(joined[..., 1:] + joined[..., :-1], 1)
