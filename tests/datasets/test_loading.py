"""The named data sets, and a user's archive."""

import collections

import numpy as np
import pytest

from ssl_seq.datasets import DATASET_NAMES, load_dataset, toy

SIZES = {  # Training sequences, test sequences, classes, channels.
    "japanese_vowels": (270, 370, 9, 12),
    "spoken_digits": (1800, 1200, 10, 13),
    "mnist": (4000, 1000, 10, 9),
    "toy": (400, 400, 2, 2),
    "cp4": (280, 80, 4, 2),
    "cp8": (560, 160, 8, 2),
}


def thirds(corpus):
    """The mean frame of each third of each sequence."""
    picks = (np.linspace(0, 1, 12) * (corpus.lengths[:, None] - 1)).astype(int) + corpus.starts[:, None]
    return corpus.frames[picks].reshape(len(corpus), 3, 4, -1).mean(2).reshape(len(corpus), -1)


@pytest.mark.parametrize("name", DATASET_NAMES)
def test_named_sets(name):
    dataset = load_dataset(name)
    train, test = dataset.train, dataset.test
    counts = collections.Counter(train.labels)
    assert (dataset.name, len(train), len(test), len(counts), train.frames.shape[1]) == (name, *SIZES[name])
    assert len(set(counts.values())) == 1 and set(test.labels) == set(counts)
    assert not set(train.ids) & set(test.ids)
    assert train.frames.dtype == np.float64 and np.isfinite(train.frames).all() and train.lengths.min() > 0

    # The labels belong to these frames: the nearest class mean does far better than chance.
    known, unknown = thirds(train), thirds(test)
    means = np.array([known[train.labels == label].mean(0) for label in counts])
    nearest = (((unknown[:, None] - means) / known.std(0)) ** 2).sum(-1).argmin(1)
    assert (np.array(list(counts))[nearest] == test.labels).mean() > 1 / len(counts) + 0.2


def test_toy_has_the_stated_gaussians():
    train = toy(per_class=5000, seed=1).train
    for label, mean in (("0", [4.5, 2]), ("1", [4.5, 4.5])):
        points = train.take(train.labels == label).frames
        np.testing.assert_allclose([points.mean(0), points.std(0)], [mean, [1.75, 0.8]], atol=0.08)
    assert (toy(5, seed=1).train.frames == toy(5, seed=1).train.frames).all()
    assert (toy(5, seed=1).train.frames != toy(5, seed=2).train.frames).all()


def test_an_archive_is_split_by_is_test_or_else_by_class(tmp_path):
    arrays = {"frames": np.arange(10, dtype=np.uint8), "lengths": [1] * 10, "y": [0, 1] * 5, "classes": ["a", "b"]}
    np.savez(tmp_path / "mine.npz", **arrays, is_test=np.arange(10) > 6)
    dataset = load_dataset(tmp_path / "mine.npz")
    assert (dataset.name, dataset.test.frames[:, 0].tolist(), list(dataset.test.labels)) == (
        "mine",
        [7, 8, 9],
        [*"bab"],
    )
    np.savez(tmp_path / "mine.npz", **arrays)
    assert sorted(load_dataset(str(tmp_path / "mine.npz")).test.labels) == ["a", "b"]


@pytest.mark.parametrize(("name", "message"), [("iam", "'iam'.*japanese_vowels.*cp8"), ("no.npz", "no.npz: No such")])
def test_unknown_sets(name, message):
    with pytest.raises(ValueError, match=message):
        load_dataset(name)
