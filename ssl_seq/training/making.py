"""Makes the methods that a user asks for, for any job's registry."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import jax

from ssl_seq.training.method import Method
from ssl_seq.training.options import option_names

M = TypeVar("M", bound=Method)


def make_methods(
    wanted: Iterable[Any],
    options: Mapping[str, Any],
    registry: Mapping[str, type[M]],
    suggested: Mapping[str, Any] | None = None,
) -> dict[str, M]:
    """Each method by name, with those of the `options` that it has.

    One that none of them has is an error.

    Args:
      wanted: names in the `registry`, or methods.
      suggested: values that suit the data, for a named method's options that have a fixed default.
    """
    methods = dict(_named(method, registry, suggested or {}) for method in wanted)
    known = dict.fromkeys(name for method in methods.values() for name in option_names(method))
    if unknown := [name for name in options if name not in known]:
        raise ValueError(f"{unknown[0]!r} is not an option of {', '.join(methods)}. The options: {', '.join(known)}.")
    return {name: _with_options(method, options) for name, method in methods.items()}


def _named(method: Any, registry: Mapping[str, type[M]], suggested: Mapping[str, Any]) -> tuple[str, M]:
    if isinstance(method, str) and method in registry:
        kind = registry[method]
        fixed = {name: value for name, value in suggested.items() if getattr(kind, name, None) is not None}
        return method, kind(**fixed)
    if not isinstance(method, Method):
        raise ValueError(f"Unknown method {method!r}. Choose from: {', '.join(registry)}; or pass a Method's instance.")
    if jax.tree_util.all_leaves([method]):
        raise ValueError(f"The class {type(method).__name__} must be decorated with @ssl_seq.config.")
    if type(method.preparation) is not type(next(iter(registry.values()))().preparation):
        raise ValueError(f"{type(method).__name__} is a method for another kind of data.")
    names = {kind: name for name, kind in registry.items()}
    return names.get(type(method), type(method).__name__), method  # type: ignore[arg-type, return-value]


def _with_options(method: M, options: Mapping[str, Any]) -> M:
    return dataclasses.replace(method, **{name: options[name] for name in option_names(method) if name in options})
