import jax
import jax.numpy as jnp
import pytest

from ssl_seq.runtime import programs, threads


@pytest.fixture(autouse=True)
def three_threads(monkeypatch):
    monkeypatch.setattr(threads, "thread_count", lambda: 3)


def test_results_come_in_order_with_the_callers_precision(float64):
    results = threads.map_in_threads(lambda n: jnp.asarray(n + 1e-12), range(10))
    assert [float(x) for x in results] == [n + 1e-12 for n in range(10)]


def test_an_error_in_a_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        threads.map_in_threads(lambda n: 1 / n, [2, 1, 0, 3])


def test_programs_that_were_compiled_ahead_are_not_compiled_again(caplog):
    first, second, x = jax.jit(lambda x: (x * 3.25).sum()), jax.jit(lambda x: x - 7.5), jnp.arange(5.0)
    with programs.compiling_ahead() as ahead:
        ahead(second, ahead(first, x))
    with jax.log_compiles():
        assert float(second(first(x))) == 25
        assert "Finished XLA compilation" not in caplog.text
        jax.jit(lambda x: x + 0.125)(x)
        assert "Finished XLA compilation" in caplog.text
