"""The ways in which the chain kernel adds up paths.

The kernel's gradient with respect to its scores is the marginals under `LOG`, the best path under
`MAX`, and a sampled path under `Sampling`. `tick` is an integer that differs at every call within
one recursion.
"""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.ad_checkpoint import checkpoint_name
from jaxtyping import Array, Float

from ssl_seq.core.linalg import matmul
from ssl_seq.runtime.devices import SEQUENCE_AXIS

MASK = -1e30  # The log of zero. Minus infinity would give NaN gradients.
# Names what a checkpoint should store, being costly to compute and no larger than the input.
KEPT = "kept"

# log(1 + exp(-gap)) is one over the square of a polynomial in the gap, to float32's rounding. On a
# CPU that takes a third of the time of exp and log. For a huge gap the polynomial overflows, and
# the result is rightly zero.
_gaps = np.linspace(0, 20, 1000)
_excess = np.logaddexp(0, -_gaps)
_COEFFICIENTS = np.polyfit(_gaps, _excess**-0.5, 8, w=_excess**1.5).tolist()


@jax.custom_jvp
def log_add(a: Array, b: Array) -> Array:
    """log(exp(a) + exp(b))."""
    gap = jnp.abs(a - b)
    if gap.dtype != jnp.float32:
        return jnp.maximum(a, b) + jnp.log1p(jnp.exp(-gap))
    polynomial = _COEFFICIENTS[0] * gap + _COEFFICIENTS[1]
    for coefficient in _COEFFICIENTS[2:]:
        polynomial = polynomial * gap + coefficient
    return jnp.maximum(a, b) + 1 / jnp.square(polynomial)


@log_add.defjvp
def _log_add_jvp(primals: tuple[Array, Array], tangents: tuple[Array, Array]) -> tuple[Array, Array]:
    share = jax.nn.sigmoid(primals[0] - primals[1])
    return log_add(*primals), tangents[1] + share * (tangents[0] - tangents[1])


@dataclasses.dataclass(frozen=True)
class Semiring:
    """Sums over all paths, in logs."""

    def add(self, a: Array, b: Array, tick: Array) -> Array:
        return log_add(a, b)

    def reduce(self, scores: Float[Array, "C K *rest"], tick: Array) -> Float[Array, "C *rest"]:
        """Adds over the states."""
        top = lax.stop_gradient(scores).max(1)
        return top + jnp.log(jnp.exp(scores - top[:, None]).sum(1))

    def prepare(self, transitions: Float[Array, "C K K"]) -> list[Array]:
        """Dense `transitions` as `propagate` takes them, worked out once for all steps."""
        return [transitions]

    def propagate(self, alpha: Float[Array, "C K B"], moves: list[Array], tick: Array) -> Float[Array, "C K B"]:
        """Carries `alpha` through the prepared transitions."""
        return self.reduce(alpha[:, :, None] + moves[0][..., None], tick)


class _Scaled(Semiring):
    """`LOG` with dense transitions as one matrix product, far faster for many states.

    It is exact to rounding unless a state's every allowed predecessor is more than 60 nats behind
    the best state.
    """

    def prepare(self, transitions: Array) -> list[Array]:
        column_top = lax.stop_gradient(transitions).max(1)
        return [jnp.exp(transitions - column_top[:, None]), column_top]

    def propagate(self, alpha: Array, moves: list[Array], tick: Array) -> Array:
        factors, column_top = moves
        top = lax.stop_gradient(alpha).max(1, keepdims=True)
        total = jnp.einsum("cjk,cjb->ckb", factors, jnp.exp(alpha - top), precision="highest")
        reached = total > 1e-30
        log_total = jnp.log(jnp.where(reached, total, 1))
        return jnp.where(reached, log_total + top + column_top[..., None], MASK)


def _pick(scores: Array, preference: Array) -> Array:
    """The one entry along axis 1 with the highest preference; `max` would share a tie's gradient among paths."""
    is_picked = jax.nn.one_hot(preference.argmax(1), scores.shape[1], dtype=bool, axis=1)
    return jnp.where(is_picked, scores, 0).sum(1)


@jax.custom_vjp
def _max_product(alpha: Float[Array, "C K B"], transitions: Float[Array, "C K K"]) -> Float[Array, "C K B"]:
    """max_j alpha_j + w_jk, by unrolled comparisons, which a CPU vectorises as it does not a reduction."""

    def compare(state: Array, best: Array) -> Array:
        return jnp.maximum(best, alpha[:, state, None] + transitions[:, state, :, None])

    nothing = jnp.full(alpha.shape, -jnp.inf, jnp.result_type(alpha, transitions))
    return lax.fori_loop(0, alpha.shape[1], compare, nothing, unroll=8)


def _trace_back(inputs: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    """A lane's gradient comes along one path, so only one state's predecessor has to be found."""
    alpha, transitions = inputs
    states = jnp.arange(alpha.shape[1])[:, None]
    reached = jnp.where(gradient != 0, states, 0).max(1)
    scores = alpha + jnp.take_along_axis(transitions.mT, reached[..., None], 1, mode="clip").mT
    is_best = scores == scores.max(1, keepdims=True)
    source = jnp.where(is_best, states, len(states)).min(1, keepdims=True)
    is_source = (states == source).astype(gradient.dtype)
    return is_source * gradient.sum(1, keepdims=True), matmul(is_source, gradient.mT)


_max_product.defvjp(lambda *inputs: (_max_product(*inputs), inputs), _trace_back)


class _Max(Semiring):
    def add(self, a: Array, b: Array, tick: Array) -> Array:
        return jnp.where(a >= b, a, b)

    def reduce(self, scores: Array, tick: Array) -> Array:
        return _pick(scores, scores)

    def propagate(self, alpha: Array, moves: list[Array], tick: Array) -> Array:
        return checkpoint_name(_max_product(alpha, moves[0]), KEPT)


@dataclasses.dataclass(frozen=True)
class Sampling(Semiring):
    """Has the values of `LOG`, but sends the gradient down one branch, drawn by its probability."""

    key: Array

    def add(self, a: Array, b: Array, tick: Array) -> Array:
        return self.reduce(jnp.stack([a, b], 1), tick)

    def reduce(self, scores: Array, tick: Array) -> Array:
        key = jax.random.fold_in(self.key, tick)
        if SEQUENCE_AXIS in jax.sharding.get_abstract_mesh().manual_axes:
            key = jax.random.fold_in(key, lax.axis_index(SEQUENCE_AXIS))
        noise = jax.random.gumbel(key, scores.shape, scores.dtype)
        drawn = _pick(scores, scores - scores.max(1, keepdims=True) + noise)
        return lax.stop_gradient(super().reduce(scores, tick)) + (drawn - lax.stop_gradient(drawn))


LOG, SCALED_LOG, MAX = Semiring(), _Scaled(), _Max()
