"""Frozen records of options that are checked when they are made, and are pytrees."""

import dataclasses
import math
import numbers
from collections.abc import Callable
from typing import Any, TypeVar, dataclass_transform

import jax
import numpy as np

T = TypeVar("T")
_TRACED = (float, float | None)
_NUMBERS: dict[Any, Any] = {int: numbers.Integral, float: numbers.Real, float | None: numbers.Real | None}


def option(
    default: Any, doc: str, choices: tuple = (), low: float = 0, high: float = math.inf, check: Callable | None = None
) -> Any:
    """A field with a flag's help, and the values that it accepts. `check` raises for any others."""
    metadata = {"doc": doc, "choices": choices, "range": (low, high), "check": check}
    return dataclasses.field(default=default, metadata=metadata)


def option_like(record: Any, name: str, default: Any = dataclasses.MISSING) -> Any:
    """The option of that name in another `record`, perhaps with another default."""
    field = record.__dataclass_fields__[name]
    default = field.default if default is dataclasses.MISSING else default
    return dataclasses.field(default=default, metadata=field.metadata)


def option_names(record: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(record)]


def options_of(method: Any, record: type) -> dict[str, Any]:
    """Keywords for another `record`, all of whose options `method` must have."""
    return {name: getattr(method, name) for name in option_names(record)}


@dataclass_transform(frozen_default=True, kw_only_default=True)
def config(cls: type[T]) -> type[T]:
    """Makes a frozen dataclass and a pytree.

    Float fields are leaves, so a new value needs no compilation.
    """
    if not hasattr(cls, "__post_init__"):
        cls.__post_init__ = _check_options  # type: ignore[attr-defined]
    cls = dataclasses.dataclass(frozen=True, kw_only=True)(cls)
    fields = dataclasses.fields(cls)  # type: ignore[arg-type]
    traced = [field.name for field in fields if field.type in _TRACED]
    static = [field.name for field in fields if field.name not in traced]

    def flatten(record: T) -> tuple[list, tuple]:
        return [getattr(record, name) for name in traced], tuple(getattr(record, name) for name in static)

    def unflatten(fixed: tuple, leaves: Any) -> T:
        # JAX rebuilds pytrees around placeholders, which the checks would refuse.
        record = object.__new__(cls)
        vars(record).update(zip([*static, *traced], [*fixed, *leaves], strict=True))
        return record

    jax.tree_util.register_pytree_node(cls, flatten, unflatten)
    return cls


def _check_options(record: Any) -> None:
    for field in dataclasses.fields(record):
        vars(record)[field.name] = value = _plain(getattr(record, field.name))
        _check(field, value)


def _plain(value: Any) -> Any:
    """Hashable and fit for JSON: lists and numpy's arrays become tuples, and its numbers Python's."""
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    return tuple(map(_plain, value)) if type(value) in (list, tuple) else value


def _check(field: dataclasses.Field, value: Any) -> None:
    if (choices := field.metadata.get("choices")) and value not in choices:
        raise ValueError(f"Unknown {field.name} {value!r}. Choose from: {', '.join(map(str, choices))}.")
    if field.type in _NUMBERS and not isinstance(value, _NUMBERS[field.type] | jax.Array):
        raise ValueError(f"{field.name} must be a {'whole ' if field.type is int else ''}number, not {value!r}.")
    low, high = field.metadata.get("range", (-math.inf, math.inf))
    if isinstance(value, numbers.Real) and not low <= float(value) <= high:
        raise ValueError(f"{field.name} must be from {low} to {high}, not {value}.")
    if (check := field.metadata.get("check")) and value is not field.default:
        check(value)
