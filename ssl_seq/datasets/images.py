"""A folder of handwriting images, with one subfolder per class, as a data set."""

from pathlib import Path

import numpy as np

from ssl_seq.datasets.dataset import Dataset, fixed_test_mask, split
from ssl_seq.datasets.mnist import HANDWRITING_STATES
from ssl_seq.features.handwriting import CHANNELS, inked_span, marti_bunke
from ssl_seq.io.corpus import make_corpus
from ssl_seq.io.files import naming, visible_entries
from ssl_seq.io.images import read_ink


def load_image_folder(folder: Path) -> Dataset:
    """Marti-Bunke frames of each image's inked columns; a fixed fifth of each class is for testing."""
    with naming(folder):
        paths = _image_paths(folder)
    sequences = [marti_bunke(ink)[inked_span(ink)] for ink in map(read_ink, paths)]
    corpus = make_corpus(
        np.concatenate(sequences),
        [len(frames) for frames in sequences],
        labels=[path.parent.name for path in paths],
        ids=[path.relative_to(folder).as_posix() for path in paths],
        channels=CHANNELS,
    )
    with naming(folder):
        return split(folder.resolve().name, corpus, fixed_test_mask(corpus.labels), HANDWRITING_STATES)


def _image_paths(folder: Path) -> list[Path]:
    classes = {entry.name: visible_entries(entry) for entry in visible_entries(folder) if entry.is_dir()}
    if len(classes) < 2:
        raise ValueError(f"expected one subfolder of images per class, but found {len(classes)}")
    for name, paths in classes.items():
        if not paths:
            raise ValueError(f"the subfolder {name} has no images")
    return [path for paths in classes.values() for path in paths]
