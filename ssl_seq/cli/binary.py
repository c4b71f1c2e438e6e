"""What every binary does around its work: results written whole, and errors as one line."""

import contextlib
import errno
import io
import os
import sys
import warnings
from collections.abc import Iterator


def write_stdout(text: str) -> None:
    """Writes all of the text as UTF-8, or raises. An unbuffered stream may take a part and say nothing."""
    if sys.stdout is None:
        raise OSError(errno.EBADF, "standard output is closed")
    try:
        sys.stdout.flush()
        data = memoryview(text.encode())
        while data:
            data = data[sys.stdout.buffer.write(data) :]
        sys.stdout.buffer.flush()
    except OSError:
        _silence_stdout()
        raise


def _silence_stdout() -> None:
    """Or Python's last flush would fail too, with a traceback."""
    with contextlib.suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextlib.contextmanager
def plain_errors() -> Iterator[None]:
    """Ends the process with one line on stderr, and no traceback, when the input or the machine is at fault."""
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    sys.stderr = sys.stderr or io.StringIO()  # If it is closed, `print` would mix progress into the results.
    try:
        yield
        if sys.stdout is not None:
            write_stdout("")
    except BrokenPipeError:
        _silence_stdout()
        sys.exit(141)
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        sys.exit(130)
    except MemoryError:
        sys.exit("error: out of memory")
    except (ValueError, OSError) as error:
        sys.exit("error: " + " ".join(str(error).splitlines()))
