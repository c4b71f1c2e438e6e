"""Says on stderr what a long job is doing. Outside `showing_progress`, reports go nowhere."""

import contextlib
import contextvars
import itertools
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

from ssl_seq.runtime.threads import ticking

PATIENCE = 5.0  # Seconds that a person waits without a word.

_listener: contextvars.ContextVar[Callable[[str, bool], None]] = contextvars.ContextVar("listener")


def report(stage: str) -> None:
    """Names the stage that starts now."""
    if listener := _listener.get(None):
        listener(stage, True)


def counted(stage: str, function: Callable, total: int) -> Callable:
    """`function`, which now reports how many of its `total` calls have begun, from whichever thread."""
    listener, calls = _listener.get(None), itertools.count(1)
    if listener is None:
        return function

    def counting(*arguments: Any) -> Any:
        listener(f"{stage}, {next(calls)} of {total}", False)
        return function(*arguments)

    return counting


@contextlib.contextmanager
def showing_progress(first_stage: str, every_stage: bool = False) -> Iterator[None]:
    """Prints the current stage every few seconds, so a quick job prints nothing; or also `every_stage` as it starts."""
    start, current = time.perf_counter(), first_stage

    def show() -> None:
        print(f"[{time.perf_counter() - start:4.0f} s] {current}", file=sys.stderr, flush=True)

    def listen(stage: str, is_new: bool) -> None:
        nonlocal current
        current = stage
        if every_stage and is_new:
            show()

    token = _listener.set(listen)
    try:
        with ticking(show, PATIENCE):
            yield
    finally:
        _listener.reset(token)
