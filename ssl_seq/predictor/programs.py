"""Keeps a long-lived process from running out of room for compiled programs."""

import contextlib
from pathlib import Path

import jax

_FULL = 0.6


def make_room() -> None:
    """Drops JAX's compiled programs once they fill much of Linux's table of memory maps.

    A fit on a new shape adds thousands of maps, and the compiler aborts the process when the table is full.
    """
    with contextlib.suppress(OSError):  # Other systems have no such table.
        used = Path("/proc/self/maps").read_bytes().count(b"\n")
        if used > _FULL * int(Path("/proc/sys/vm/max_map_count").read_text()):
            jax.clear_caches()
