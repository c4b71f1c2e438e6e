"""The classifier's methods, by name."""

import dataclasses
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

from ssl_seq.methods.auto import Auto
from ssl_seq.methods.base import Method
from ssl_seq.methods.cascade import Cascade
from ssl_seq.methods.classifier import ClassifierMethod
from ssl_seq.methods.cotraining import Cotraining
from ssl_seq.methods.entropy_hcrf import EntropyHcrf
from ssl_seq.methods.hcrf import SupervisedHcrf
from ssl_seq.methods.hmm import SupervisedHmm
from ssl_seq.methods.hybrid import Hybrid
from ssl_seq.methods.iha import Iha
from ssl_seq.methods.mutual_information_hcrf import MutualInformationHcrf
from ssl_seq.methods.ssl_hcrf import SslHcrf
from ssl_seq.methods.ssl_hmm import SslHmm
from ssl_seq.methods.tradeoff import Tradeoff
from ssl_seq.methods.two_view_cotraining import TwoViewCotraining
from ssl_seq.methods.weighted_hcrf import WeightedHcrf

M = TypeVar("M", bound=Method)

METHODS: dict[str, type[ClassifierMethod]] = {
    "auto": Auto,
    "hmm": SupervisedHmm,
    "hcrf": SupervisedHcrf,
    "ssl_hmm": SslHmm,
    "ssl_hcrf": SslHcrf,
    "iha": Iha,
    "entropy_hcrf": EntropyHcrf,
    "weighted_hcrf": WeightedHcrf,
    "cotraining": Cotraining,
    "hybrid": Hybrid,
    "tradeoff": Tradeoff,
    "mutual_information_hcrf": MutualInformationHcrf,
    "two_view_cotraining": TwoViewCotraining,
    "cascade": Cascade,
}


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


def make_method(name: str, **options: Any) -> ClassifierMethod:
    """The classifier's method of that name."""
    return make_methods([name], options, METHODS)[name]


def _plain(value: Any) -> Any:
    """Hashable and fit for JSON: lists and arrays become tuples, and numpy's numbers Python's."""
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    return tuple(map(_plain, value)) if isinstance(value, list | tuple) else value
