"""Model files: a zip of numpy arrays and one JSON header. Loading one never runs code."""

import contextlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ssl_seq.io.files import PathLike, naming
from ssl_seq.io.npz import Arrays, read_arrays
from ssl_seq.io.writing import atomic_write

FORMAT_VERSION = 2


def _plain(value: Any) -> Any:
    if not isinstance(value, np.generic | np.ndarray) or value.dtype.kind not in "biufU":
        raise TypeError(f"{value!r:.40} is none of these")
    return value.tolist()


def save_model(path: PathLike, kind: str, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    """Writes a model of the given kind, atomically."""
    try:
        text = json.dumps({"format": "ssl_seq", "version": FORMAT_VERSION, "kind": kind, **header}, default=_plain)
    except TypeError as error:
        raise ValueError(f"Only text, numbers and booleans can be saved as labels and options: {error}.") from None
    members: dict[str, Any] = {name: np.asarray(array) for name, array in arrays.items()}
    with atomic_write(path) as file:
        np.savez(file, header=np.frombuffer(text.encode(), np.uint8), allow_pickle=False, **members)


def as_tuples(value: Any) -> Any:
    """A header's value with its tuples again, which JSON has turned into lists."""
    return tuple(map(as_tuples, value)) if isinstance(value, list) else value


@contextlib.contextmanager
def open_model(path: PathLike, kind: str | None = None) -> Iterator[tuple[dict[str, Any], Arrays]]:
    """The header and arrays of a model. A part that the block finds missing is reported as damage to the file."""
    with naming(path):
        arrays = read_arrays(Path(path))
        header = json.loads(arrays.pop("header").tobytes()) if "header" in arrays else None
        if not isinstance(header, dict) or header.get("format") != "ssl_seq":
            raise ValueError("it is not an ssl_seq model")
        try:
            if header["version"] > FORMAT_VERSION:
                raise ValueError(f"it has format version {header['version']}, from a later release; upgrade ssl_seq")
            if kind not in (None, header["kind"]):
                raise ValueError(f"it holds a {header['kind']}, not a {kind}")
            yield header, arrays
        except (KeyError, TypeError, IndexError, AttributeError) as error:
            raise ValueError(f"the model is damaged ({type(error).__name__}: {error})") from None
