"""One loop, for steps that can be compiled and for steps that must run on the host."""

from collections.abc import Callable
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

Carry = TypeVar("Carry")


def scan_steps(
    step: Callable[[Carry, Any], tuple[Carry, Any]], start: Carry, count: int, on_host: bool = False
) -> tuple[Carry, Any]:
    """`lax.scan` of `step(carry, index)` over `count` indices, or the same as a Python loop."""
    if not on_host:
        return lax.scan(step, start, jnp.arange(count))
    carry, outputs = start, []
    for index in range(count):
        carry, output = step(carry, index)
        outputs.append(output)
    return carry, jax.tree.map(lambda *each: np.stack(each), *outputs) if outputs else np.zeros(0)
