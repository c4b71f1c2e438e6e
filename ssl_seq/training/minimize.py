"""Gradient descent on optax: SGD, Adam or L-BFGS behind one function."""

from collections.abc import Callable
from typing import TypeVar

import jax
import jax.numpy as jnp
import optax
from jax import lax
from jaxtyping import Array, Float

SOLVERS = ("adam", "sgd", "lbfgs")
Params = TypeVar("Params")


def minimize(
    loss: Callable[[Params, Array], Array],
    start: Params,
    key: Array,
    steps: int,
    solver: str = "adam",
    learning_rate: Array | float = 0.01,
    tolerance: Array | float = 1e-6,
) -> Params:
    """The parameters that `minimize_with_losses` finds."""
    return minimize_with_losses(loss, start, key, steps, solver, learning_rate, tolerance)[0]


def minimize_with_losses(
    loss: Callable[[Params, Array], Array],
    start: Params,
    key: Array,
    steps: int,
    solver: str = "adam",
    learning_rate: Array | float = 0.01,
    tolerance: Array | float = 1e-6,
) -> tuple[Params, Float[Array, " steps"]]:
    """Minimises `loss(params, key)` from `start`. The result is always finite if `start` is.

    SGD and Adam pass a fresh key at each step, for minibatches, and decay the `learning_rate` to
    zero along a cosine. SGD clips gradients to norm 1. L-BFGS always passes `key`, and stops early
    once a step lowers the loss by less than `tolerance`, relative.

    Returns:
      The parameters, and the loss at the start of each step; NaN for one that was not taken.
    """
    if solver == "lbfgs":
        return _lbfgs(lambda params: loss(params, key), start, steps, tolerance)
    if solver not in SOLVERS:
        raise ValueError(f"Unknown solver {solver!r}. Choose from: {', '.join(SOLVERS)}.")
    rate = optax.cosine_decay_schedule(learning_rate, max(steps, 1))
    optimizer = optax.adam(rate) if solver == "adam" else optax.chain(optax.clip_by_global_norm(1.0), optax.sgd(rate))

    def step(carry: tuple, index: Array) -> tuple[tuple, Array]:
        params, state = carry
        value, gradient = jax.value_and_grad(loss)(params, jax.random.fold_in(key, index))
        is_finite = jnp.isfinite(optax.tree.norm(gradient))
        gradient = optax.tree.where(is_finite, gradient, optax.tree.zeros_like(gradient))
        updates, state = optimizer.update(gradient, state)
        return (optax.apply_updates(params, updates), state), value

    (params, _), losses = lax.scan(step, (start, optimizer.init(start)), jnp.arange(steps))
    return params, losses


def _lbfgs(
    loss: Callable[[Params], Array], start: Params, steps: int, tolerance: Array | float
) -> tuple[Params, Array]:
    optimizer = optax.lbfgs()
    value_and_grad = optax.value_and_grad_from_state(loss)

    def step(carry: tuple) -> tuple:
        params, state, losses, _ = carry
        value, gradient = value_and_grad(params, state=state)
        losses = jnp.where(jnp.arange(steps) == optax.tree.get(state, "count"), value, losses)
        updates, state = optimizer.update(gradient, state, params, value=value, grad=gradient, value_fn=loss)
        # NaN fails both comparisons, so a bad step is dropped.
        gain = value - optax.tree.get(state, "value")
        params = optax.tree.where(gain > 0, optax.apply_updates(params, updates), params)
        return params, state, losses, gain > tolerance * jnp.abs(value)

    def goes_on(carry: tuple) -> Array:
        _, state, _, is_improving = carry
        return is_improving & (optax.tree.get(state, "count") < steps)

    state = optimizer.init(start)
    unknown = jnp.full(steps, jnp.nan, optax.tree.get(state, "value").dtype)
    # Under vmap, while_loop freezes the runs that have stopped.
    params, _, losses, _ = lax.while_loop(goes_on, step, (start, state, unknown, jnp.array(True)))
    return params, losses


def last(values: Float[Array, " steps"]) -> Float[Array, ""]:
    """The value at the last step that a solver took."""
    taken = jnp.where(jnp.isnan(values), -1, jnp.arange(len(values))).max(initial=-1)
    return jnp.append(values, jnp.nan)[taken]
