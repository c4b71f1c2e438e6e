"""Keeps a host's cores busy.

XLA splits each operation among the cores, which gains little when operations are as small as a
chain's steps. So whole programs are run, and compiled, in threads.
"""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import jax

from ssl_seq.runtime.devices import device_count, on_cpu

A = TypeVar("A")
B = TypeVar("B")
_MOST_THREADS = 8  # Each holds a program's working memory.


def core_count() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, _MOST_THREADS)


def thread_count() -> int:
    """How many programs to run at once.

    Those on several devices must start in one order everywhere.
    """
    return core_count() if on_cpu() and device_count() == 1 else 1


@contextlib.contextmanager
def thread_pool(count: int) -> Iterator[Callable[..., Future]]:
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


def map_in_threads(function: Callable[[A], B], items: Sequence[A]) -> list[B]:
    """`function` of every item, with several calls under way at a time."""
    if min(thread_count(), len(items)) <= 1:
        return [function(item) for item in items]
    with thread_pool(thread_count()) as submit:
        calls = [submit(function, item) for item in items]
        return [call.result() for call in calls]


@contextlib.contextmanager
def ticking(tick: Callable[[], Any], seconds: float) -> Iterator[None]:
    """Calls `tick` from another thread, every so many `seconds`."""
    is_over = threading.Event()

    def keep_ticking() -> None:
        while not is_over.wait(seconds):
            tick()

    thread = threading.Thread(target=keep_ticking, daemon=True)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()
