"""Model files: a zip of numpy arrays and one JSON header. Loading one never runs code.

The header is the model as `to_plain` gives it. In place of an array it has {"$array": name}, where
the name is the array's path in the model, such as `hmm.chain.start`; and in place of a view, {"$view": name}.
"""

import contextlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np

from ssl_seq.features.view import View
from ssl_seq.features.views import VIEWS
from ssl_seq.io.files import PathLike, naming
from ssl_seq.io.npz import Arrays, read_arrays
from ssl_seq.io.writing import atomic_write

FORMAT_VERSION = 4


def write_model(path: PathLike, kind: str, plain: dict[str, Any]) -> None:
    """Writes a model of the given kind, atomically."""
    arrays: dict[str, Any] = {}

    def referring(value: Any, place: tuple[str, ...]) -> Any:
        if isinstance(value, dict):  # A key may be a user's text, which has no place in a zip's names.
            names = (key if key.isascii() and key.isidentifier() else str(at) for at, key in enumerate(map(str, value)))
            return {key: referring(value[key], (*place, name)) for key, name in zip(value, names, strict=True)}
        if isinstance(value, list):
            return [x if isinstance(x, str) else referring(x, (*place, str(at))) for at, x in enumerate(value)]
        if isinstance(value, np.ndarray | jax.Array):
            arrays[".".join(place)] = np.asarray(value)
            return {"$array": ".".join(place)}
        return {"$view": value.name} if isinstance(value, View) else value

    header = {"format": "ssl_seq", "version": FORMAT_VERSION, "kind": kind, **referring(plain, ())}
    text = json.dumps(header, default=_number)
    with atomic_write(path) as file:
        np.savez(file, header=np.frombuffer(text.encode(), np.uint8), allow_pickle=False, **arrays)


def _number(value: Any) -> Any:
    if not isinstance(value, np.generic) or value.dtype.kind not in "biufU":
        raise ValueError(f"Only text, numbers and booleans can be saved as labels and options, not {value!r:.40}.")
    return value.item()


@contextlib.contextmanager
def open_model(path: PathLike, kind: str | None, views: Iterable[View]) -> Iterator[tuple[dict[str, Any], Arrays]]:
    """The header, with what it refers to in place, and the arrays. What the block finds missing is damage."""
    known = {view.name: view for view in (*views, *VIEWS)}

    def resolved(entry: dict[str, Any]) -> Any:
        if len(entry) != 1 or not isinstance(name := entry.get("$array", entry.get("$view")), str):
            return entry
        if "$view" in entry and name not in known:
            raise ValueError(f"it needs the code of the view {name!r}; use SequenceClassifier.load(path, views=[...])")
        return arrays[name] if "$array" in entry else known[name]

    with naming(path):
        arrays = read_arrays(Path(path))
        text = arrays.pop("header").tobytes() if "header" in arrays else b"null"
        header = json.loads(text)
        if not isinstance(header, dict) or header.get("format") != "ssl_seq":
            raise ValueError("it is not an ssl_seq model")
        try:
            if header["version"] > FORMAT_VERSION:
                raise ValueError(f"it has format version {header['version']}, from a later release; upgrade ssl_seq")
            if kind not in (None, header["kind"]):
                raise ValueError(f"it holds a {header['kind']}, not a {kind}")
            yield json.loads(text, object_hook=resolved), arrays
        except (KeyError, TypeError, IndexError, AttributeError) as error:
            raise ValueError(f"the model is damaged ({type(error).__name__}: {error})") from None
