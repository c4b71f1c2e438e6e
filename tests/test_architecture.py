"""What docs/architecture.md says of the code, beyond the layers that `lint-imports` checks."""

import ast
import graphlib
import re
from pathlib import Path

import pytest

import ssl_seq
from ssl_seq.tagging import TAGGERS
from ssl_seq.training import option_names, stages

ROOT = Path(__file__).parents[1]
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path.read_text()
    for path in (ROOT / "ssl_seq").rglob("*.py")
}
KINDS = [*ssl_seq.METHODS.values(), *TAGGERS.values()]


def imports(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            modules = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (module if module in SOURCES else node.module for module in modules)


def test_no_files_import_each_other_even_inside_functions():
    graph = {name: set(imports(source)) & set(SOURCES) for name, source in SOURCES.items()}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(SOURCES)


def test_only_the_runtime_touches_devices_threads_and_compilation():
    touches = re.compile(
        r"jax\.(jit|default_backend|(local_)?device(s|_count)|process_|distributed|clear_caches|config)"
        r"|import threading|concurrent\.futures|/proc/"
    )
    rooms = {name.split(".")[1] for name, source in SOURCES.items() if touches.search(source)}
    assert rooms == {"runtime"}


@pytest.mark.parametrize("kind", KINDS)
def test_a_method_inherits_from_no_other(kind):
    others = {type(stage) for other in KINDS for stage in stages(other())} - {kind}
    assert not others & set(kind.__mro__)
    assert option_names(kind)
