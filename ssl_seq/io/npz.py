"""Sequences in a numpy `.npz` archive."""

import io
import math
import tokenize
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import IO

import numpy as np

from ssl_seq.io.arrays import from_block
from ssl_seq.io.corpus import Corpus, make_corpus
from ssl_seq.io.files import read_bytes
from ssl_seq.io.limits import check_size, check_unpacked_size
from ssl_seq.io.options import ReadOptions, typed_labels

Arrays = dict[str, np.ndarray]

# numpy evaluates the header, and reserves whatever shape that claims.
_UNREADABLE = ValueError, TypeError, SyntaxError, tokenize.TokenError, OverflowError, MemoryError


def read_npz(path: Path, options: ReadOptions) -> Corpus:
    """An unchecked corpus. Too many frames are refused by their header, before they are unpacked."""

    def check(name: str, member: IO[bytes]) -> None:
        shape = _stated_shape(member) if name in ("X.npy", "frames.npy") else ()
        if len(shape) == 3:
            channels = shape[1 if options.time_axis == 2 else 2]
        else:
            channels = shape[1] if len(shape) == 2 and name == "frames.npy" else 1
        check_size(math.prod(shape) // max(channels, 1), channels)

    return corpus_from_arrays(read_arrays(path, check), options)


def _stated_shape(file: IO[bytes]) -> tuple[int, ...]:
    """Empty for a header that is not the usual one, which is left to `read_npy`."""
    try:
        return np.lib.format.read_array_header_1_0(file)[0] if np.lib.format.read_magic(file) == (1, 0) else ()
    except _UNREADABLE:
        return ()


def read_arrays(path: Path, check: Callable[[str, IO[bytes]], None] = lambda name, member: None) -> Arrays:
    """Every array of an archive, whose size and members are checked before anything is unpacked."""
    try:
        with zipfile.ZipFile(io.BytesIO(read_bytes(path))) as archive:
            check_unpacked_size(sum(member.file_size for member in archive.infolist()))
            names = [name for name in archive.namelist() if name.endswith(".npy")]
            for name in names:
                check(name, archive.open(name))
            return {name.removesuffix(".npy"): read_npy(archive.open(name), name) for name in names}
    except (zipfile.BadZipFile, NotImplementedError, RuntimeError) as error:
        raise ValueError(f"it is damaged or not an .npz archive ({error})") from None


def read_npy(file: IO[bytes], name: str = "the array") -> np.ndarray:
    try:
        return np.lib.format.read_array(file, allow_pickle=False)
    except _UNREADABLE as error:
        cause = "is cut short or damaged, or holds pickled objects, which are never loaded"
        raise ValueError(f"{name} {cause}; save numbers or str ({error})") from None


def corpus_from_arrays(arrays: Arrays, options: ReadOptions | None = None) -> Corpus:
    """An unchecked corpus of `frames` and `lengths`, or of `X`, with any `y`, `classes`, `ids` and `channels`."""
    options = options or ReadOptions()
    frames, lengths = _frames_and_lengths(arrays, options.time_axis)
    for name, count in (("y", len(lengths)), ("ids", len(lengths)), ("channels", frames.shape[1])):
        if name in arrays and arrays[name].shape != (count,):
            raise ValueError(f"{name!r} has shape {arrays[name].shape}, but {count} values are expected")
    names = {name: arrays[name].astype(str).tolist() for name in ("ids", "channels") if name in arrays}
    return make_corpus(frames, lengths, _labels(arrays, options), **names)


def _frames_and_lengths(arrays: Arrays, time_axis: int | None) -> tuple[np.ndarray, np.ndarray]:
    frames, lengths = arrays.get("frames", arrays.get("X")), arrays.get("lengths")
    if frames is None or (lengths is None and "frames" in arrays and frames.ndim < 3):
        raise ValueError(f"expected the arrays 'frames' and 'lengths', or 'X'; found {', '.join(arrays) or 'none'}")
    if frames.dtype.kind not in "biuf":
        raise ValueError(f"the frames are {frames.dtype} values, not real numbers")
    if lengths is None:
        block = from_block(frames, time_axis)
        return block.frames.astype(np.float64, copy=False), block.lengths
    if lengths.ndim != 1 or lengths.dtype.kind not in "iu":
        raise ValueError("'lengths' must be one integer per sequence")
    if frames.ndim not in (1, 2):
        raise ValueError(f"with 'lengths', the frames must be [total frames, channels], not {frames.shape}")
    frames = frames[:, None] if frames.ndim == 1 else frames
    check_size(*frames.shape)
    return frames.astype(np.float64, copy=False), lengths


def _labels(arrays: Arrays, options: ReadOptions) -> list[str | None] | None:
    if "y" not in arrays:
        return None
    y = arrays["y"]
    if "classes" not in arrays or y.dtype.kind not in "iu":
        return typed_labels(y.tolist(), options.marks)
    classes = [*arrays["classes"].astype(str).ravel().tolist(), None]
    if len(y) and not -1 <= y.min() <= y.max() < len(classes) - 1:
        raise ValueError(f"'y' must index the {len(classes) - 1} 'classes', with -1 for unlabeled")
    marks = options.marks.keeping(classes)
    labels = [None if marks.is_unlabeled(name) else name for name in classes]
    return [labels[code] for code in y.tolist()]
