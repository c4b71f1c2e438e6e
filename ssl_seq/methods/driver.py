"""Runs any method."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from ssl_seq.methods.base import Method


def run_stage(method: Method, task: Any, start: Any) -> tuple[Any, dict[str, Any]]:
    """A method's own rounds, from the final state of its `start`.

    Returns:
      The final state, and each reported model before the first round and after every one, stacked.
    """

    def advance(state: Any, index: Array) -> tuple[Any, dict[str, Any]]:
        fresh = task._replace(key=jax.random.fold_in(task.key, index + 1))
        settled = method.has_settled(state)
        if settled is False:
            return method.step(fresh, state), method.models(state)
        return lax.cond(settled, lambda: state, lambda: method.step(fresh, state)), method.models(state)

    state = method.init(task, start)
    if method.step_count == 0:
        return state, jax.tree.map(lambda x: x[None], method.models(state))
    state, before = lax.scan(advance, state, jnp.arange(method.step_count))
    return state, jax.tree.map(lambda a, b: jnp.concatenate([a, b[None]]), before, method.models(state))


@jax.jit
def _final_state(method: Method, task: Any, start: Any) -> Any:
    return run_stage(method, task, start)[0]


def stages(method: Method) -> list[Method]:
    """The methods that `method` builds on, in the order in which they run, and then itself."""
    return [method] if method.start is None else [*stages(method.start), method]


def fit(method: Method, task: Any, call: Callable = operator.call) -> Any:
    """The method's final state on `task`. Works under `jit` and `vmap`. Each stage's program is run by `call`."""
    return functools.reduce(lambda state, stage: call(_final_state, stage, task, state), stages(method), None)
