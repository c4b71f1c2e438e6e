"""Runs any method."""

import operator
from collections.abc import Callable, Iterable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from ssl_seq.core import Sequences
from ssl_seq.core.loops import scan_steps
from ssl_seq.runtime.programs import jit
from ssl_seq.training.method import Method
from ssl_seq.training.task import Task


def stages(method: Method) -> list[Method]:
    """The methods that `method` builds on, in the order in which they run, and then itself."""
    return [method] if method.start is None else [*stages(method.start), method]


def fit(method: Method, task: Any, call: Callable = operator.call) -> Any:
    """The method's final state on `task`. Works under `jit` and `vmap`.

    The state's `objective` has a value for each of the method's own steps; NaN for one left out.

    Args:
      call: runs each stage, as `call(program, stage, task, state)`.
    """
    state = None
    for stage in stages(method):
        state = call(_final_state, stage, task, state)
    return state


def fit_streamed(
    method: Method, task: Task, blocks: Callable[[], Iterable[Sequences]], call: Callable = operator.call
) -> Any:
    """What `fit` gives when the sequences of `blocks()` join the pool.

    They are read once for each EM step.

    Only a class and a weight are kept for each; with the strategy all_classes, a weight for every
    class.
    """
    if not method.can_stream:
        raise ValueError("Only ssl_hmm, ssl_hcrf and iha can stream, and without unlabeled_weight or settle.")

    def on_host(stage: Method, task: Task, start: Any) -> Any:
        was_read = False

        def watched_blocks() -> Iterable[Sequences]:
            nonlocal was_read
            was_read = True
            return blocks()

        state, _ = run_stage(stage, task._replace(blocks=watched_blocks), start, on_host=True)
        if not was_read:  # A subclass's own step may look at the task's pool alone.
            raise ValueError(f"{type(stage).__name__} cannot stream: its steps never read the unlabeled blocks.")
        return state

    def run(program: Callable, stage: Method, *arguments: Any) -> Any:
        return call(on_host if stage.step_count else program, stage, *arguments)

    return fit(method, task, run)


@jit
def _final_state(method: Method, task: Any, start: Any) -> Any:
    return run_stage(method, task, start)[0]


def run_stage(
    method: Method, task: Any, start: Any, watch: Callable[[Any], Any] = lambda state: None, on_host: bool = False
) -> tuple[Any, Any]:
    """A method's own rounds, from the final state of its `start`.

    Returns:
      The final state, and `watch` of the state before each round, stacked; None if there are none.
    """
    state = method.init(task, start)
    if method.step_count == 0:
        return state, None
    unknown = jnp.full((), jnp.nan, task.weights.dtype)

    def advance(state: Any, index: Array) -> tuple[Any, tuple]:
        fresh = task._replace(key=jax.random.fold_in(task.key, index + 1))
        if (settled := method.has_settled(state)) is False:
            after = method.step(fresh, state)
        else:
            after = lax.cond(settled, lambda: state, lambda: method.step(fresh, state))
        return _with_objective(after, unknown), (getattr(after, "objective", unknown), watch(state))

    state, (objectives, watched) = scan_steps(advance, _with_objective(state, unknown), method.step_count, on_host)
    return _with_objective(state, objectives), watched


def _with_objective(state: Any, objective: Array) -> Any:
    return state._replace(objective=objective) if hasattr(state, "objective") else state
