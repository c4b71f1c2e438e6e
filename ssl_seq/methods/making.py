"""Makes methods from their names and a user's options, for the classifiers' registry and the taggers' alike."""

import dataclasses
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

from ssl_seq.methods.base import Method

M = TypeVar("M", bound=Method)


def option_names(kind: type[Method]) -> list[str]:
    return [field.name for field in dataclasses.fields(kind)]


def make_methods(
    names: list[str],
    options: Mapping[str, Any],
    registry: Mapping[str, type[M]],
    suggested: Mapping[str, Any] | None = None,
) -> dict[str, M]:
    """Each named method with those of the `options` that it has. An option that none of them has is an error.

    Args:
      suggested: values that suit the data, for the options that are not given and that have a fixed default.
    """
    for name in names:
        if not isinstance(name, str) or name not in registry:
            raise ValueError(f"Unknown method {name!r}. Choose from: {', '.join(registry)}.")
    known = dict.fromkeys(option for name in names for option in option_names(registry[name]))
    if unknown := [option for option in options if option not in known]:
        raise ValueError(f"{unknown[0]!r} is not an option of {', '.join(names)}. The options: {', '.join(known)}.")
    return {name: _make(registry[name], options, suggested or {}) for name in names}


def _make(kind: type[M], options: Mapping[str, Any], suggested: Mapping[str, Any]) -> M:
    values = {option: value for option, value in suggested.items() if getattr(kind, option, None) is not None}
    values |= options
    return kind(**{option: _plain(values[option]) for option in option_names(kind) if option in values})


def _plain(value: Any) -> Any:
    """Hashable and fit for JSON: lists and arrays become tuples, and numpy's numbers Python's."""
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    return tuple(map(_plain, value)) if isinstance(value, list | tuple) else value
