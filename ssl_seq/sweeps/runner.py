"""Runs methods on many labeled subsets: `vmap` over runs, in chunks that fit memory, on every device."""

import functools
import operator
from collections.abc import Callable, Container, Iterator, Mapping
from typing import Any, NamedTuple, Protocol

import jax
import numpy as np
from jax import Array, lax
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

from ssl_seq.core.sharding import device_mesh
from ssl_seq.methods.base import Method
from ssl_seq.methods.driver import run_stage, stages
from ssl_seq.sweeps.threads import compiling_ahead, map_side_by_side, side_by_side

_CPU_CELLS = 2_000_000  # Per chunk of runs. Past this vmap only spills the cache.
_BYTES_PER_CELL = 40  # On an accelerator, for a gradient.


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
def _train(
    method: Method, problem: Problem, rows: Array, key: Array, runs: Array, starts: Any, curves: bool
) -> tuple[Any, list]:
    def one_run(shared: tuple, rows: Array, key: Array, start: Any) -> tuple[Any, list]:
        method, problem = shared
        state, history = run_stage(method, problem.task(rows, key), start)
        rounds = range(0 if curves else method.step_count, method.step_count + 1)
        return state, [jax.tree.map(lambda x, at=at: x[at], history) for at in rounds]

    keys = jax.vmap(jax.random.fold_in, (None, 0))(key, runs)
    return _over_runs(one_run, (method, problem), rows, keys, starts)


@jax.jit
def _evaluate(problem: Problem, models: Any) -> Array:
    accuracies = _over_runs(lambda problem, model: problem.accuracy(model), problem, models)
    return (
        accuracies
        if jax.device_count() == 1
        else lax.with_sharding_constraint(accuracies, NamedSharding(device_mesh("runs"), P()))
    )


def _cell_budget() -> int:
    """For one chunk of runs on one device."""
    if jax.default_backend() == "cpu":
        return _CPU_CELLS
    return (jax.local_devices()[0].memory_stats() or {}).get("bytes_limit", 2**33) // _BYTES_PER_CELL


def runs_per_chunk(runs: int, cells: int) -> int:
    """Even chunks, so that one compilation serves them all, that share out evenly among devices or threads."""
    devices, threads = jax.device_count(), side_by_side()
    most = devices * max(1, _cell_budget() // cells)
    chunks = threads * -(-runs // (most * threads))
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
    size = runs_per_chunk(len(subsets), max(problems[name].cells(method) for name, method in methods.items()))

    def run_chunk(runs: np.ndarray, call: Callable = operator.call) -> Iterator[dict[str, list] | None]:
        """For each method in turn, the accuracies of its models in each round, or None if they are known."""
        padded, done = np.resize(runs, size), {}
        for name, method in methods.items():
            if all((name, run) in finished for run in runs.tolist()):
                yield None
                continue
            problem, state = problems[name], None
            for stage in stages(method):
                if (id(problem), stage) not in done:
                    done[id(problem), stage] = call(_train, stage, problem, subsets[padded], key, padded, state, curves)
                state, history = done[id(problem), stage]
            yield {model: [call(_evaluate, problem, x[model]) for x in history] for model in method.reports}

    every, at_once = np.arange(len(subsets)), size * side_by_side()
    with compiling_ahead() as ahead:
        list(run_chunk(every, ahead))
    for runs in np.split(every, every[at_once::at_once]):
        chunks = np.split(runs, range(size, len(runs), size))
        under_way = list(map(run_chunk, chunks))
        for name in methods:
            for chunk, models in zip(chunks, map_side_by_side(next, under_way), strict=True):
                if models is not None:
                    yield Finished(name, chunk, {model: np.stack(x, 1)[: len(chunk)] for model, x in models.items()})
