"""What every method is: a frozen config with `init` and `step` over a state pytree."""

import dataclasses
import math
import numbers
from typing import Any, ClassVar, TypeVar, dataclass_transform

import jax
from jax import Array

T = TypeVar("T")


def option(default: Any, doc: str, choices: tuple = (), low: float = 0, high: float = math.inf) -> Any:
    """A config field, with what a flag's help says of it and the values that it accepts."""
    return dataclasses.field(default=default, metadata={"doc": doc, "choices": choices, "range": (low, high)})


def _check(field: dataclasses.Field, value: Any) -> None:
    choices, (low, high) = field.metadata.get("choices"), field.metadata.get("range", (0, math.inf))
    if choices and value not in choices:
        raise ValueError(f"Unknown {field.name} {value!r}. Choose from: {', '.join(map(str, choices))}.")
    wanted = {int: numbers.Integral, float: numbers.Real, float | None: numbers.Real | None}.get(field.type)  # type: ignore[arg-type]
    if wanted and not isinstance(value, wanted | jax.Array):
        raise ValueError(f"{field.name} must be a {'whole ' if field.type is int else ''}number, not {value!r}.")
    if isinstance(value, numbers.Real) and not low <= float(value) <= high:
        raise ValueError(f"{field.name} must be from {low} to {high}, not {value}.")


@dataclass_transform(frozen_default=True, kw_only_default=True)
def config(cls: type[T]) -> type[T]:
    """Makes a frozen dataclass and a pytree. Float fields are leaves: changing one needs no new compilation."""
    cls = dataclasses.dataclass(frozen=True, kw_only=True)(cls)
    fields = dataclasses.fields(cls)  # type: ignore[arg-type]
    traced = [field.name for field in fields if field.type in (float, float | None)]
    static = [field.name for field in fields if field.name not in traced]

    def flatten(method: T) -> tuple[list, tuple]:
        return [getattr(method, name) for name in traced], tuple(getattr(method, name) for name in static)

    def unflatten(fixed: tuple, leaves: Any) -> T:
        method = object.__new__(cls)  # JAX rebuilds pytrees around placeholders, which the checks would refuse.
        vars(method).update(zip([*static, *traced], [*fixed, *leaves], strict=True))
        return method

    jax.tree_util.register_pytree_node(cls, flatten, unflatten)
    return cls


@config
class Method:
    """The contract. A task and a state are any pytrees; classifiers and taggers each have their own.

    A method may build on another, its `start`, whose final state it is handed. Sweeps run a start only once for all
    the methods that share it.
    """

    reports: ClassVar[tuple[str, ...]] = ()  # The models in the state that it trains; the last one predicts.

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            _check(field, getattr(self, field.name))

    @property
    def start(self) -> "Method | None":
        return None

    @property
    def step_count(self) -> int:
        return 0

    def init(self, task: Any, start: Any) -> Any:
        """The state before the first step, given the final state of `self.start`."""
        return start

    def step(self, task: Any, state: Any) -> Any:
        """One round. `task.key` is new in each."""
        return state

    def models(self, state: Any) -> dict[str, Any]:
        """Each of `reports`, in the form in which it is scored."""
        return {name: getattr(state, name) for name in self.reports}

    def has_settled(self, state: Any) -> Array | bool:
        """Whether further rounds may be left out."""
        return False

    def narrowed(self, kind: type[T], **changes: Any) -> T:
        """A method of another `kind` with the options that it shares with this one."""
        method = object.__new__(kind)
        for field in dataclasses.fields(kind):  # type: ignore[arg-type]
            vars(method)[field.name] = changes.get(field.name, getattr(self, field.name, field.default))
        return method
