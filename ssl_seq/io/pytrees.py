"""Turns a tree of our own records into plain dicts and lists, and back by the records' type annotations."""

import dataclasses
import types
import typing
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ssl_seq.features.view import View


def _fields(kind: Any) -> dict[str, Any]:
    """The annotations of a named tuple or dataclass of this package. Empty for any other type."""
    is_record = hasattr(kind, "_fields") or dataclasses.is_dataclass(kind)
    is_ours = is_record and kind.__module__.startswith("ssl_seq.") and kind is not View
    return typing.get_type_hints(kind) if is_ours else {}


def to_plain(value: Any) -> Any:
    """Dicts and lists, with arrays, views, text and numbers as their leaves."""
    if isinstance(value, str):
        return value
    if fields := _fields(type(value)):
        return {name: to_plain(getattr(value, name)) for name in fields}
    if isinstance(value, dict):
        return {key: to_plain(item) for key, item in value.items()}
    return list(map(to_plain, value)) if isinstance(value, list | tuple) else value


def from_plain(kind: Any, plain: Any) -> Any:
    """The value of type `kind` that `to_plain` made `plain` of. Where the type is silent, a list is a tuple."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return None if plain is None else from_plain(_member(arguments, plain), plain)
    if fields := _fields(kind):
        return kind(**{name: from_plain(fields[name], item) for name, item in plain.items()})
    if (array_type := getattr(kind, "array_type", kind)) in (jax.Array, np.ndarray):
        if not isinstance(plain, np.ndarray | jax.Array):
            raise TypeError(f"{plain!r:.40} is no array")
        return plain if array_type is np.ndarray else jnp.asarray(plain)
    if isinstance(plain, dict):
        return {key: from_plain(arguments[-1] if arguments else Any, item) for key, item in plain.items()}
    if isinstance(plain, list):
        item_kind = arguments[0] if arguments else Any
        items = plain if item_kind is str else [from_plain(item_kind, item) for item in plain]
        return items if origin is list else tuple(items)
    return jnp.asarray(plain) if isinstance(plain, np.ndarray) else plain


def _member(union: tuple, plain: Any) -> Any:
    """The type in the `union` that `plain` was made of: the only one, or the first record with its fields."""
    kinds = [kind for kind in union if kind is not types.NoneType]
    if len(kinds) == 1:
        return kinds[0]
    return next((kind for kind in kinds if isinstance(plain, dict) and plain.keys() <= _fields(kind).keys()), Any)
