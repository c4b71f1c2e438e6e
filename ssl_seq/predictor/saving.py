"""Saves and loads the fitted model of any job."""

from collections.abc import Iterable
from typing import Any

import jax

from ssl_seq.features.view import View
from ssl_seq.io.files import PathLike
from ssl_seq.io.model_file import open_model, write_model
from ssl_seq.io.pytrees import from_plain, to_plain
from ssl_seq.predictor.classifier import Classifier
from ssl_seq.predictor.migrations import upgraded
from ssl_seq.predictor.tagger import Tagger

_KINDS = {"classifier": Classifier, "tagger": Tagger}


def save_model(path: PathLike, model: Classifier | Tagger) -> None:
    plain = to_plain(model)
    if isinstance(model, Classifier):
        _refuse_what_would_not_load(model, plain)
    write_model(path, next(name for name, kind in _KINDS.items() if isinstance(model, kind)), plain)


def load_model(path: PathLike, kind: str | None = None, views: Iterable[View] = ()) -> Any:
    """The model in a file of any format version. `views` are those of the user's own that it may name."""
    with open_model(path, kind, views) as (header, arrays):
        plain = upgraded(header, arrays)
        fields = {name: value for name, value in plain.items() if name not in ("format", "version", "kind")}
        return from_plain(_KINDS[header["kind"]], fields)


def _refuse_what_would_not_load(model: Classifier, plain: dict[str, Any]) -> None:
    """A user's own method or view may have put a class of the user's in the model."""
    for name in "features", "scorer":
        copy = from_plain(Classifier.__annotations__[name], plain[name]) if isinstance(plain[name], dict) else None
        if jax.tree.structure(copy) != jax.tree.structure(getattr(model, name)):  # type: ignore[operator]
            raise ValueError(f"A model file holds arrays and dicts of them, but not this model's {name}. Use pickle.")
