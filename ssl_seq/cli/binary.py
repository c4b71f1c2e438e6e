"""What every binary does around its work: a compilation cache, and errors as one line."""

import contextlib
import os
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path


def use_compilation_cache() -> None:
    """Keeps compiled programs in a folder private to the user, unless JAX_COMPILATION_CACHE_DIR names another."""
    import jax

    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        with contextlib.suppress(OSError, RuntimeError):  # Without a writable home, programs are only compiled anew.
            folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ssl_seq"
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            jax.config.update("jax_compilation_cache_dir", str(folder))


@contextlib.contextmanager
def plain_errors() -> Iterator[None]:
    """Ends the process with one line on stderr, and no traceback, when the input or the machine is at fault."""
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or Python's last flush would fail too.
        sys.exit(141)
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        sys.exit(130)
    except MemoryError:
        sys.exit("error: out of memory")
    except (ValueError, OSError) as error:
        sys.exit("error: " + " ".join(str(error).splitlines()))
