"""Runs methods on many labeled subsets: `vmap` over runs, in chunks that fit memory, on every device."""

import functools
from collections.abc import Callable, Container, Iterator, Mapping
from typing import Any, NamedTuple, Protocol

import jax
import numpy as np
from jax import Array, lax
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

from ssl_seq.core.sharding import device_mesh
from ssl_seq.methods.base import Method
from ssl_seq.methods.driver import run_stage

_CPU_CELLS = 8_000_000  # Per chunk of runs. Past this vmap only spills the cache.
_ACCELERATOR_CELLS = 1_500_000_000


class Problem(Protocol):
    """A pytree that holds a pool and a test set once, for all runs."""

    def task(self, rows: Array, key: Array) -> Any:
        """What a method may see when only `rows` of the pool are labeled."""

    def accuracy(self, model: Any) -> Array:
        """The test accuracy of one of the models that a method reports."""

    def cells(self, method: Method) -> int:
        """Roughly how many lattice cells one pass of one run fills."""


class Finished(NamedTuple):
    """One method's results on one chunk of runs."""

    method: str
    runs: np.ndarray  # [R]
    accuracies: dict[str, np.ndarray]  # For each reported model, [R, rounds + 1], or [R, 1] for the last round alone.


def _over_runs(function: Callable, shared: Any, *per_run: Any) -> Any:
    """`function(shared, *run)` for every run, with the runs split among the devices."""
    mapped = jax.vmap(function, in_axes=(None, *[0] * len(per_run)))
    if jax.device_count() == 1:
        return mapped(shared, *per_run)
    specs = (P(), *[P("runs")] * len(per_run))
    return jax.shard_map(mapped, mesh=device_mesh("runs"), in_specs=specs, out_specs=P("runs"), check_vma=False)(
        shared, *per_run
    )


@functools.partial(jax.jit, static_argnames="curves")
def _train(method: Method, problem: Problem, rows: Array, keys: Array, starts: Any, curves: bool) -> tuple[Any, list]:
    def one_run(shared: tuple, rows: Array, key: Array, start: Any) -> tuple[Any, list]:
        method, problem = shared
        state, history = run_stage(method, problem.task(rows, key), start)
        rounds = range(0 if curves else method.step_count, method.step_count + 1)
        return state, [jax.tree.map(lambda x, at=at: x[at], history) for at in rounds]

    return _over_runs(one_run, (method, problem), rows, keys, starts)


@jax.jit
def _evaluate(problem: Problem, models: Any) -> Array:
    accuracies = _over_runs(lambda problem, model: problem.accuracy(model), problem, models)
    return (
        accuracies
        if jax.device_count() == 1
        else lax.with_sharding_constraint(accuracies, NamedSharding(device_mesh("runs"), P()))
    )


def runs_per_chunk(runs: int, cells: int) -> int:
    """Even chunks, so that one compilation serves them all, each a multiple of the device count."""
    devices = jax.device_count()
    most = devices * max(1, (_CPU_CELLS if jax.default_backend() == "cpu" else _ACCELERATOR_CELLS) // cells)
    chunks = -(-runs // most)
    return devices * -(-runs // (chunks * devices))


def run_chunks(
    methods: Mapping[str, Method],
    problems: Mapping[str, Problem],
    subsets: np.ndarray,
    key: Array,
    curves: bool = False,
    finished: Container[tuple[str, int]] = (),
) -> Iterator[Finished]:
    """Yields results as they finish. Methods on the same problem train the stages that they share only once.

    Args:
      problems: for each method's name, the data in the form that it needs.
      subsets: [runs, L] the labeled rows of each run, the same for every method.
      key: run r gets `fold_in(key, r)`.
      curves: test every round's models, not only the last.
      finished: (method, run) pairs to leave out, when resuming.
    """
    runs = np.arange(len(subsets))
    size = runs_per_chunk(len(subsets), max(problems[name].cells(method) for name, method in methods.items()))
    for first in range(0, len(runs), size):
        chunk = runs[first : first + size]
        padded = np.resize(chunk, size)
        keys = jax.vmap(jax.random.fold_in, (None, 0))(key, padded)
        done: dict[tuple[int, Method], tuple[Any, list]] = {}
        for name, method in methods.items():
            if all((name, run) in finished for run in chunk.tolist()):
                continue
            _, history = _stage(method, problems[name], subsets[padded], keys, curves, done)
            accuracies = {
                model: np.stack([_evaluate(problems[name], models[model]) for models in history], 1)[: len(chunk)]
                for model in method.reports
            }
            yield Finished(name, chunk, accuracies)


def _stage(method: Method, problem: Problem, rows: np.ndarray, keys: Array, curves: bool, done: dict) -> tuple:
    if (id(problem), method) not in done:
        starts = None if method.start is None else _stage(method.start, problem, rows, keys, curves, done)[0]
        done[id(problem), method] = _train(method, problem, rows, keys, starts, curves)
    return done[id(problem), method]
