"""The frames as release 0.1.0 prepared them, so that its sweep folders still open and resume."""

import dataclasses
from typing import Any

import numpy as np

from ssl_seq.datasets.dataset import Dataset
from ssl_seq.datasets.problems import Encoded, encode
from ssl_seq.features.standardize import Standardizer


def _fit_channel(values: np.ndarray) -> tuple[float, ...]:
    values = values[~np.isnan(values)].astype(np.float64)
    if len(values) == 0 or values.min() == values.max():
        return (0.0,) * len(Standardizer._fields)
    sample = np.sort(values[:: -(-len(values) // 100_000)])
    cut = -(-len(sample) // 200) if len(sample) > 10 else 0
    low, high = (sample[cut], sample[-1 - cut]) if sample[cut] != sample[-1 - cut] else (values.min(), values.max())
    span, center = high - low, sample[len(sample) // 2]
    values = values[(values >= low - 4.0 * span) & (values <= high + 4.0 * span)]
    unit = np.abs(values - center).max()
    scale = 1 / (unit * ((values - center) / unit).std())
    return center, scale, (values.min() - span / 2 - center) * scale, (values.max() + span / 2 - center) * scale, 0, 0


def encode_as_version_1(dataset: Dataset) -> Encoded:
    """With padding kept, nothing resampled, and the bounds from a strided sample."""
    untimed: dict[str, Any] = {"steps": None, "padding": None}
    train, test = (dataclasses.replace(part, **untimed) for part in (dataset.train, dataset.test))
    standardizer = Standardizer(*np.array([_fit_channel(channel) for channel in train.frames.T]).T)
    return encode(dataclasses.replace(dataset, train=train, test=test), standardizer)
