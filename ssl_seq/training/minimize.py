"""Gradient descent on optax: SGD, Adam or L-BFGS behind one function."""

from collections.abc import Callable
from typing import TypeVar

import jax
import jax.numpy as jnp
import optax
from jax import Array, lax

SOLVERS = ("adam", "sgd", "lbfgs")
Params = TypeVar("Params")


def select(condition: Array, a: Params, b: Params) -> Params:
    """`jnp.where` over pytrees."""
    return jax.tree.map(lambda x, y: jnp.where(condition, x, y), a, b)


def minimize(
    loss: Callable[[Params, Array], Array],
    start: Params,
    key: Array,
    steps: int,
    solver: str = "adam",
    learning_rate: Array | float = 0.01,
    tolerance: Array | float = 1e-6,
) -> Params:
    """Minimises `loss(params, key)` from `start`. The result is always finite if `start` is.

    SGD and Adam pass a fresh key at each step, for minibatches, and decay the `learning_rate` to zero along a
    cosine. SGD clips gradients to norm 1. L-BFGS always passes `key`, and stops early once a step lowers the loss by
    less than `tolerance`, relative.
    """
    if solver == "lbfgs":
        return _lbfgs(lambda params: loss(params, key), start, steps, tolerance)
    if solver not in SOLVERS:
        raise ValueError(f"Unknown solver {solver!r}. Choose from: {', '.join(SOLVERS)}.")
    direction = optax.scale_by_adam() if solver == "adam" else optax.clip_by_global_norm(1.0)
    decay = optax.cosine_decay_schedule(1.0, max(steps, 1))

    def step(carry: tuple, index: Array) -> tuple[tuple, None]:
        params, state = carry
        gradient = jax.grad(loss)(params, jax.random.fold_in(key, index))
        gradient = select(jnp.isfinite(optax.tree.norm(gradient)), gradient, optax.tree.zeros_like(gradient))
        updates, state = direction.update(gradient, state)
        return (optax.apply_updates(params, optax.tree.scale(-learning_rate * decay(index), updates)), state), None

    return lax.scan(step, (start, direction.init(start)), jnp.arange(steps))[0][0]


def _lbfgs(loss: Callable[[Params], Array], start: Params, steps: int, tolerance: Array | float) -> Params:
    optimizer = optax.lbfgs()
    value_and_grad = optax.value_and_grad_from_state(loss)

    def step(carry: tuple) -> tuple:
        params, state, _ = carry
        value, gradient = value_and_grad(params, state=state)
        updates, state = optimizer.update(gradient, state, params, value=value, grad=gradient, value_fn=loss)
        gain = value - optax.tree.get(state, "value")  # NaN fails both comparisons, so a bad step is dropped.
        return select(gain > 0, optax.apply_updates(params, updates), params), state, gain > tolerance * jnp.abs(value)

    def goes_on(carry: tuple) -> Array:
        _, state, improving = carry
        return improving & (optax.tree.get(state, "count") < steps)

    # Under vmap, while_loop freezes the runs that have stopped.
    return lax.while_loop(goes_on, step, (start, optimizer.init(start), jnp.array(True)))[0]
