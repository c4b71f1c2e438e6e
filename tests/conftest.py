import os
import tempfile
from pathlib import Path

import hypothesis
import jax
import pytest

from ssl_seq.cli import main
from ssl_seq.runtime.programs import is_crowded

hypothesis.settings.register_profile("quick", derandomize=True, deadline=None, max_examples=20, database=None)
hypothesis.settings.load_profile("quick")

# Compiling is most of the tests' time. The workers and the commands that tests start share one throw-away cache.
if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
    _cache = tempfile.TemporaryDirectory()
    os.environ["JAX_COMPILATION_CACHE_DIR"] = _cache.name
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
jax.config.update("jax_compilation_cache_dir", os.environ["JAX_COMPILATION_CACHE_DIR"])
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
if jax.__version__.startswith("0.10."):  # XLA aborts at a flag that it does not know.
    os.environ.setdefault("XLA_FLAGS", "--xla_cpu_use_fusion_emitters=false")
jax.config.update("jax_disable_most_optimizations", jax.default_backend() == "cpu")
os.environ["JAX_DISABLE_MOST_OPTIMIZATIONS"] = str(jax.default_backend() == "cpu")


@pytest.fixture(autouse=True)
def room_for_programs():
    if is_crowded():  # The tests compile programs of their own too.
        jax.clear_caches()


@pytest.fixture
def float64():
    with jax.enable_x64():
        yield


@pytest.fixture
def corpora():
    """The folder of larger corpora that may lie beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.exists():
        pytest.skip("the corpora are not here")
    return folder


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs `ssl-seq` in a scratch folder, and returns its exit code, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        try:
            main.run(line.split())
        except SystemExit as stop:
            out, err = capsys.readouterr()
            return (1, out, err + stop.code) if isinstance(stop.code, str) else (stop.code, out, err)
        return 0, *capsys.readouterr()

    return run
