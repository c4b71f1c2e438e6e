"""Runs a method's stages for any job: compiled ahead, with progress, and with its objective kept."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import jax
import numpy as np

from ssl_seq.core import Sequences
from ssl_seq.predictor.progress import report
from ssl_seq.runtime.programs import compiling_ahead
from ssl_seq.training import Method, fit, fit_streamed, stages


class History(NamedTuple):
    """The objective at each step of the last stage that took any, and the name of that stage's class."""

    stage: str
    objective: np.ndarray


def fit_in_stages(
    method: Method, task: Any, then: Callable | None = None, blocks: Callable[[], Iterable[Sequences]] | None = None
) -> tuple[Any, History]:
    """The method's final state, and its history.

    Args:
      then: a program that the caller will run on the method, the task and that state. It is compiled ahead too.
      blocks: as for `fit_streamed`.
    """
    histories: list[History] = []

    def run(program: Callable, stage: Method, *arguments: Any) -> Any:
        report(f"Training, stage {len(histories) + 1} of {len(stages(method))}")
        state = jax.block_until_ready(program(stage, *arguments))
        objective = np.ravel(getattr(state, "objective", ())).astype(float)
        histories.append(History(type(stage).__name__, objective[~np.isnan(objective)]))
        return state

    if blocks:
        state = fit_streamed(method, task, blocks, run)
    else:
        report("Compiling")
        with compiling_ahead() as ahead:
            shapes = fit(method, task, ahead)
            if then:
                ahead(then, method, task, shapes)
        state = fit(method, task, run)
    return state, next((history for history in histories[::-1] if len(history.objective)), histories[-1])
