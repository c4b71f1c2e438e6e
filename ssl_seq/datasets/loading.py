"""Finds a data set by name or by path."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ssl_seq.datasets.archives import load_archive, load_embedded
from ssl_seq.datasets.charts import chart_patterns
from ssl_seq.datasets.dataset import Dataset
from ssl_seq.datasets.gaussians import toy
from ssl_seq.datasets.mnist import load_mnist
from ssl_seq.io.files import PathLike, format_suffix
from ssl_seq.io.options import ReadOptions

_LOADERS: dict[str, Callable[[], Dataset]] = {
    "japanese_vowels": partial(load_embedded, "japanese_vowels"),
    "spoken_digits": partial(load_embedded, "spoken_digits"),
    "mnist": load_mnist,
    "toy": toy,
    "cp4": partial(chart_patterns, 4),
    "cp8": partial(chart_patterns, 8),
}
DATASET_NAMES = tuple(_LOADERS)


def load_dataset(name_or_path: PathLike, options: ReadOptions | None = None) -> Dataset:
    """Loads one of `DATASET_NAMES`, an `.npz` archive, or a folder of images with one subfolder per class."""
    if isinstance(name_or_path, str) and name_or_path in _LOADERS:
        return _LOADERS[name_or_path]()
    path = Path(name_or_path)
    if os.fspath(name_or_path) and path.is_dir():
        from ssl_seq.datasets.images import load_image_folder  # Only images need Pillow.

        return load_image_folder(path)
    if format_suffix(path) == ".npz":
        return load_archive(path, options)
    raise ValueError(
        f"unknown data set {os.fspath(name_or_path)!r}; give one of {', '.join(DATASET_NAMES)}, "
        "an .npz file or a folder of images"
    )
