"""Runs methods on many labeled subsets: `vmap` over runs, in chunks that fit memory, on every device."""

import functools
import operator
from collections.abc import Callable, Container, Iterator, Mapping
from typing import Any, Protocol

import jax
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from ssl_seq.runtime.devices import device_count, device_memory, gathered, on_cpu, over_runs
from ssl_seq.runtime.programs import compiling_ahead, jit
from ssl_seq.runtime.threads import map_in_threads, thread_count
from ssl_seq.sweeps.results import Finished, Results, collect
from ssl_seq.training import Method, run_stage, stages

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


class Data(Protocol):
    """A job's pool and test set, as they are given."""

    def prepared(self, preparation: Any, key: Array, labeled: int) -> Problem:
        """In the form that a method's `preparation` asks for, when each run has so many `labeled` rows."""


def sweep(
    methods: Mapping[str, Method], problem: Data, subsets: ArrayLike, key: Array, curves: bool = False
) -> Results:
    """Test accuracies of every method on every one of `subsets` [runs, L]; after every round, if `curves`."""
    subsets = np.asarray(subsets)
    return collect(run_chunks(methods, prepare(methods, problem, key, subsets.shape[1]), subsets, key, curves))


def prepare(methods: Mapping[str, Method], data: Data, key: Array, labeled: int) -> dict[str, Problem]:
    """The problem for each method's name. Methods with the same preparation share one."""
    prepared = functools.cache(lambda preparation: data.prepared(preparation, key, labeled))
    return {name: prepared(method.preparation) for name, method in methods.items()}


@functools.partial(jit, static="curves")
def _train(
    method: Method, problem: Problem, rows: Array, key: Array, runs: Array, starts: Any, curves: bool
) -> tuple[Any, list]:
    """Each run's final state, and its models before every round if `curves`, and at the end."""

    def one_run(shared: tuple, rows: Array, key: Array, start: Any) -> tuple[Any, list]:
        method, problem = shared
        state, watched = run_stage(method, problem.task(rows, key), start, method.models if curves else lambda _: None)
        earlier = [jax.tree.map(operator.itemgetter(at), watched) for at in range(method.step_count * curves)]
        return state, [*earlier, method.models(state)]

    keys = jax.vmap(jax.random.fold_in, (None, 0))(key, runs)
    return over_runs(one_run, (method, problem), rows, keys, starts)


@jit
def _evaluate(problem: Problem, models: Any) -> Array:
    return gathered(over_runs(lambda problem, model: problem.accuracy(model), problem, models))


def runs_per_chunk(runs: int, cells: int) -> int:
    """Even chunks, so that one compilation serves them all, that share out evenly among devices or threads."""
    devices, threads = device_count(), thread_count()
    budget = _CPU_CELLS if on_cpu() else device_memory() // _BYTES_PER_CELL
    most = devices * max(1, budget // cells)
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
    """Yields results as they finish.

    Methods on the same problem train the stages that they share only once.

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

    every, at_once = np.arange(len(subsets)), size * thread_count()
    with compiling_ahead() as ahead:
        list(run_chunk(every, ahead))
    for runs in np.split(every, every[at_once::at_once]):
        chunks = np.split(runs, range(size, len(runs), size))
        under_way = list(map(run_chunk, chunks))
        for name in methods:
            for chunk, models in zip(chunks, map_in_threads(next, under_way), strict=True):
                if models is not None:
                    yield Finished(name, chunk, {model: np.stack(x, 1)[: len(chunk)] for model, x in models.items()})
