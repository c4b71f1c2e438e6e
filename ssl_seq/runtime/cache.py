"""The folder in which commands keep compiled programs.

Trouble with it may cost time, but is never the user's.
"""

import contextlib
import os
import re
import warnings
from pathlib import Path
from typing import Any

import jax

MAX_BYTES = 2**29
_TROUBLE = r"Error (reading|writing) persistent compilation cache entry for '([^']*)'"


def use_compilation_cache() -> None:
    """Keeps compiled programs in a folder private to the user, unless JAX_COMPILATION_CACHE_DIR names another."""
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        # Without a writable home, programs are only compiled anew.
        with contextlib.suppress(OSError, RuntimeError):
            folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ssl_seq"
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            jax.config.update("jax_compilation_cache_dir", str(folder))
            trim(folder, MAX_BYTES)
    _heal_instead_of_warning(jax.config.values["jax_compilation_cache_dir"])


def trim(folder: Path, size: int) -> None:
    """Deletes the programs that were used longest ago, until the rest fit in `size` bytes.

    JAX's own bound reads the whole folder for each new program, and fails on entries that it did
    not stamp.
    """
    entries = [(entry.stat(), entry) for entry in folder.glob("*-cache")]
    for status, entry in sorted(entries, key=lambda pair: -max(pair[0].st_atime, pair[0].st_mtime)):
        size -= status.st_size
        if size < 0:
            entry.unlink(missing_ok=True)


def _heal_instead_of_warning(folder: str | None) -> None:
    """JAX warns of an entry that it cannot read, and never replaces it.

    Once that is deleted, it writes a new one.
    """
    show = warnings.showwarning

    def heal_or_show(message: Any, *arguments: Any, **keywords: Any) -> None:
        trouble = re.match(_TROUBLE, str(message))
        if not trouble:
            show(message, *arguments, **keywords)
        elif folder and trouble[1] == "reading":
            with contextlib.suppress(OSError):
                # The warning names the program, not its key.
                for entry in Path(folder).glob(f"{trouble[2]}-*-cache"):
                    entry.unlink()

    warnings.filterwarnings("always", _TROUBLE)
    warnings.showwarning = heal_or_show
