"""Usage: ssl-seq COMMAND [flags]

Commands:
  fit       learn a classifier or a tagger from a file, and save it
  predict   label new sequences or sentences
  evaluate  score a model on labeled data
  suggest   list what to label next
  sweep     compare methods over many random labeled subsets

`ssl-seq COMMAND --help` shows a command's flags, with examples.
"""

import importlib
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from absl import flags

from ssl_seq.cli.binary import plain_errors, write_stdout
from ssl_seq.runtime.cache import use_compilation_cache

# Each is a module of this package with a docstring, `define_flags(values)` and `main(values)`.
COMMANDS = ("fit", "predict", "evaluate", "suggest", "sweep")
_HELP = ("-h", "-help", "--help", "--helpfull")


def _refuse(message: str) -> NoReturn:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(2)


def run(argv: Sequence[str] | None = None) -> None:
    """The `ssl-seq` command."""
    name, *rest = (sys.argv[1:] if argv is None else argv) or ["--help"]
    if name in _HELP:
        with plain_errors():
            write_stdout(__doc__)
        return
    if name not in COMMANDS:
        _refuse(f"unknown command {name!r}; choose from {', '.join(COMMANDS)}")
    with plain_errors(), warnings.catch_warnings():
        command, values = importlib.import_module(f"ssl_seq.cli.{name}"), flags.FlagValues()
        command.define_flags(values)
        if set(rest) & set(_HELP):
            shown = values.get_help() if "--helpfull" in rest else values.module_help(command.__name__)
            shown = shown.replace(f"{command.__name__}:", "Flags (--helpfull shows them all):")
            write_stdout(f"{command.__doc__} {shown}\n")
            return
        try:
            _, *stray = values([name, *rest])
        except flags.Error as error:
            _refuse(str(error))
        if stray:
            _refuse(f"unexpected argument {stray[0]!r}; every value follows its flag")
        use_compilation_cache()
        command.main(values)
