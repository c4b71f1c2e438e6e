"""The package's compiled programs: made by `jit`, compiled ahead, and dropped when room runs short."""

import contextlib
import gc
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import jax

from ssl_seq.runtime.devices import device_count
from ssl_seq.runtime.threads import core_count, thread_pool

_CROWDED = 0.6  # Of the table of memory maps.
_programs: list[Any] = []
_compiled: weakref.WeakSet = weakref.WeakSet()


def jit(function: Callable, static: str | tuple[str, ...] = ()) -> Any:
    """`jax.jit`, with the names of the `static` arguments, for a program that `make_room` may drop."""
    _programs.append(jax.jit(function, static_argnames=static))
    return _programs[-1]


def is_crowded() -> bool:
    """Whether Linux's table of memory maps is filling up.

    The compiler aborts the process once it is full.
    """
    try:
        used = Path("/proc/self/maps").read_bytes().count(b"\n")
        return used > _CROWDED * int(Path("/proc/sys/vm/max_map_count").read_text())
    except OSError:  # Other systems have no such table.
        return False


def make_room() -> None:
    """Drops our own programs if need be, since a fit on a new shape adds thousands of maps."""
    if is_crowded():
        for program in _programs:
            program.clear_cache()
        gc.collect()


@contextlib.contextmanager
def compiling_ahead() -> Iterator[Callable[..., Any]]:
    """Gives `ahead(program, *arguments)`, which starts to compile that call and returns its result's shapes.

    Those can be the next call's arguments, so that programs that must run in turn compile at once.
    """
    with thread_pool(core_count()) as submit:
        compilations = []

        def ahead(program: Any, *arguments: Any) -> Any:
            traced = program.trace(*arguments)
            # With several devices, the program also depends on where the arguments will lie.
            if device_count() == 1 and traced.jaxpr not in _compiled:
                _compiled.add(traced.jaxpr)
                compilations.append(submit(traced.lower().compile))
            return traced.out_info

        yield ahead
        for compilation in compilations:
            compilation.result()
