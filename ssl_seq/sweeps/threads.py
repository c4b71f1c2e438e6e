"""Keeps a host's cores busy.

XLA splits each operation among the cores, which gains little when operations are as small as a chain's steps. So whole
programs are run, and compiled, side by side.
"""

import contextlib
import os
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import jax

A = TypeVar("A")
B = TypeVar("B")
_MOST_THREADS = 8  # Each holds a program's working memory.
_compiled: weakref.WeakSet = weakref.WeakSet()


def _cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, _MOST_THREADS)


def side_by_side() -> int:
    """How many programs to run at once. Those on several devices must start in the same order everywhere."""
    return _cores() if jax.default_backend() == "cpu" and jax.device_count() == 1 else 1


@contextlib.contextmanager
def _threads(count: int) -> Iterator[Callable[..., Future]]:
    """A `submit` whose work has the caller's JAX settings, which are local to a thread."""
    x64, device = jax.enable_x64.value, jax.default_device.value

    def as_caller(function: Callable, *arguments: Any) -> Any:
        with jax.enable_x64(x64), jax.default_device(device):
            return jax.block_until_ready(function(*arguments))

    pool = ThreadPoolExecutor(count)
    try:
        yield lambda *call: pool.submit(as_caller, *call)
    finally:
        pool.shutdown(cancel_futures=True)


def map_side_by_side(function: Callable[[A], B], items: Sequence[A]) -> list[B]:
    """`function` of every item, with several calls under way at a time."""
    if min(side_by_side(), len(items)) <= 1:
        return [function(item) for item in items]
    with _threads(side_by_side()) as submit:
        return [call.result() for call in [submit(function, item) for item in items]]


@contextlib.contextmanager
def compiling_ahead() -> Iterator[Callable[..., Any]]:
    """Gives `ahead(jitted, *arguments)`, which starts to compile that call and returns the shapes of its result.

    Those can be the next call's arguments, so that programs that must run in turn are compiled at once.
    """
    with _threads(_cores()) as submit:
        compilations = []

        def ahead(jitted: Any, *arguments: Any) -> Any:
            traced = jitted.trace(*arguments)
            # With several devices, the program also depends on where the arguments will lie.
            if jax.device_count() == 1 and traced.jaxpr not in _compiled:
                _compiled.add(traced.jaxpr)
                compilations.append(submit(traced.lower().compile))
            return traced.out_info

        yield ahead
        for compilation in compilations:
            compilation.result()
