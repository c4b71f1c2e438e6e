"""What the estimators share."""

import contextlib
import numbers
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from ssl_seq.io.files import PathLike
from ssl_seq.predictor.progress import showing_progress
from ssl_seq.predictor.saving import save_model


class MethodEstimator(BaseEstimator):
    """Treats a method's options, given as extra keywords, as parameters that `clone` and searches can see."""

    random_state: Any
    verbose: Any
    model_: Any

    @property
    def history_(self) -> pd.DataFrame:
        """A row for each step of training: the `stage` that took it, its number, and the `objective` to maximise."""
        stage, objective = self._fitted().history
        return pd.DataFrame({"stage": stage, "step": np.arange(len(objective)), "objective": objective})

    def save(self, path: PathLike) -> None:
        """Writes the fitted model to one file."""
        save_model(path, self._fitted())

    def _fitted(self) -> Any:
        check_is_fitted(self)
        return self.model_

    def _set_options(self, options: dict[str, Any]) -> None:
        self._option_names = tuple(dict.fromkeys([*getattr(self, "_option_names", ()), *options]))
        for name, value in options.items():
            setattr(self, name, value)

    def _options(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in self._option_names}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return super().get_params(deep) | self._options()

    def set_params(self, **params: Any) -> "MethodEstimator":
        own = self._get_param_names()
        self._set_options({name: value for name, value in params.items() if name not in own})
        return super().set_params(**params)

    def _progress(self) -> contextlib.AbstractContextManager:
        return showing_progress("Reading the input", every_stage=True) if self.verbose else contextlib.nullcontext()

    def _seed(self) -> int:
        if isinstance(self.random_state, numbers.Integral):
            return int(self.random_state) % 2**31
        return int(check_random_state(self.random_state).randint(2**31))


def checked_weights(sample_weight: Any, count: int) -> np.ndarray | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, float)
    if weights.shape != (count,) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError(f"sample_weight must be {count} finite numbers, none negative.")
    return weights
