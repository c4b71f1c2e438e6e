"""Reads an image of handwriting as ink on paper."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from ssl_seq.io.files import naming
from ssl_seq.io.limits import MAX_IMAGE_PIXELS


def read_ink(path: Path) -> np.ndarray:
    """[height, width] ink from 0 (paper) to 1, the right way up, whether it is dark on light or light on dark."""
    with naming(path):
        brightness, opacity = _read_layers(path)
        ink = _from_cutout(brightness, opacity) if opacity.min() < 0.5 else _from_brightness(brightness)
        if not ink.any():
            raise ValueError("the image is blank")
        return ink


def _read_layers(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Brightness on any scale, and opacity from 0 to 1."""
    too_large = f"the image is over the limit of {MAX_IMAGE_PIXELS:,} pixels"
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as file:
            if file.width * file.height > MAX_IMAGE_PIXELS:
                raise ValueError(too_large)
            image = ImageOps.exif_transpose(file)
    except Image.DecompressionBombError:
        raise ValueError(too_large) from None
    except (UnidentifiedImageError, SyntaxError):
        raise ValueError("it is damaged or not an image") from None
    if image.mode.startswith(("I", "F")):  # Converting these to 8 bits would clip them.
        brightness = np.asarray(image, np.float64)
        if not np.isfinite(brightness).all():
            raise ValueError("the image has pixels that are not finite")
        return brightness, np.ones_like(brightness)
    layers = np.asarray(image.convert("RGBA").convert("LA"), np.float64)
    return layers[..., 0], layers[..., 1] / 255


def _from_cutout(brightness: np.ndarray, opacity: np.ndarray) -> np.ndarray:
    """Strokes of one colour on a clear sheet, or a patch of written paper with a clear surround."""
    solid = opacity >= opacity.max() / 2
    if np.ptp(brightness[solid]) < 64:
        return opacity / max(opacity.max(), 1 / 255)
    return _from_brightness(np.where(solid, brightness, np.median(brightness[solid])))


def _from_brightness(brightness: np.ndarray) -> np.ndarray:
    span = np.ptp(brightness)
    if not span:
        return np.zeros_like(brightness)
    level = (brightness - brightness.min()) / span
    # Paper is most of the border, and most of the image; the sum also copes with a tight crop or a bold stroke.
    border = np.concatenate([level[0], level[-1], level[:, 0], level[:, -1]])
    return 1 - level if border.mean() + level.mean() > 1 else level
