"""Folders of handwriting images."""

import numpy as np
import pytest
from PIL import Image

from ssl_seq.datasets import load_dataset
from ssl_seq.features.handwriting import marti_bunke
from ssl_seq.io import images
from ssl_seq.io.images import read_ink

INK = np.zeros((10, 8), np.uint8)
INK[2:8, 2] = INK[7, 2:6] = 1  # An L, which no turn or flip leaves the same.
PAPER = 255 * (1 - INK)

SAVED = {
    "dark on light": PAPER,
    "light on dark": 255 * INK,
    "grey pencil": 200 - 60 * INK,
    "blue on cream": np.where(INK[..., None], [20, 30, 160], [250, 240, 220]).astype(np.uint8),
    "one bit": INK == 0,
    "16 bits": 60_000 - 50_000 * INK.astype(np.uint16),
    "black on clear": np.dstack([0 * INK, 255 * INK]),
    "white on clear": np.dstack([np.full_like(INK, 255)] * 3 + [255 * INK]),
    "paper with a clear edge": np.dstack([PAPER, np.pad(np.full((8, 6), 255, np.uint8), 1)]),
}


@pytest.mark.parametrize("way", SAVED)
def test_ink_is_the_same_however_it_is_saved(tmp_path, way):
    Image.fromarray(SAVED[way]).save(tmp_path / "a.png")
    np.testing.assert_allclose(read_ink(tmp_path / "a.png"), INK)


def test_a_turned_photo_is_set_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(PAPER)).save(tmp_path / "a.jpg", exif=exif, quality=100)
    np.testing.assert_allclose(read_ink(tmp_path / "a.jpg"), INK, atol=0.05)


@pytest.fixture
def folder(tmp_path):
    for label, pixels in (("L", PAPER), ("J", PAPER[:, ::-1])):
        (tmp_path / label).mkdir()
        (tmp_path / label / ".DS_Store").write_text("clutter")
        (tmp_path / label / "Thumbs.db").write_text("clutter")
        for number in range(5):
            Image.fromarray(pixels).save(tmp_path / label / f"{number}.png")
    return tmp_path


def test_a_folder_is_a_data_set(folder):
    dataset = load_dataset(folder)
    assert (len(dataset.train), dataset.test.labels.tolist(), dataset.states) == (8, ["J", "L"], 8)
    np.testing.assert_allclose(dataset.test.sequences()[1], marti_bunke(INK)[2:6])


def test_an_unreadable_image_is_named(folder, monkeypatch):
    path = folder / "L" / "3.png"
    for damaged in (b"", b"text", path.read_bytes()[:50]):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="L/3.png: "):
            load_dataset(folder)
    Image.new("L", (4, 4), 255).save(path)
    with pytest.raises(ValueError, match="L/3.png: the image is blank"):
        load_dataset(folder)
    monkeypatch.setattr(images, "MAX_IMAGE_PIXELS", 50)
    with pytest.raises(ValueError, match="J/0.png: the image is over the limit"):
        load_dataset(folder)


def test_a_folder_without_classes(folder):
    with pytest.raises(ValueError, match="one subfolder of images per class"):
        load_dataset(folder / "L")
