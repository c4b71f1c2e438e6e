import jax
import jax.numpy as jnp
import numpy as np
import pytest

from ssl_seq import minimize

KEY = jax.random.key(0)


@pytest.mark.parametrize("solver", ["sgd", "adam", "lbfgs"])
def test_finds_each_minimum_under_vmap(solver):
    def solve(target):
        return minimize(lambda x, _: (jnp.arange(1, 3) * (x - target) ** 2).sum(), jnp.zeros(2), KEY, 300, solver, 0.1)

    targets = jnp.array([[0.0, 0.0], [1.0, -2.0], [3.0, 0.5]])
    np.testing.assert_allclose(jax.vmap(solve)(targets), targets, atol=1e-2)


@pytest.mark.parametrize("solver", ["sgd", "adam", "lbfgs"])
def test_a_loss_that_turns_to_nan_leaves_finite_parameters(solver):
    assert jnp.isfinite(minimize(lambda x, _: jnp.sqrt(x), jnp.array(0.3), KEY, 20, solver, 1.0))
