"""Gaussian emissions as a dot product with the features (1, x, x_i x_j) (Soullard et al. 2013, Section 3).

Covariances come in three kinds, told apart by their trailing shape: full [D, D], diagonal [D] and
isotropic []. Their Q quadratic features are the upper triangle of x x', its diagonal, and its
trace.
"""

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int, Real

from ssl_seq.core.linalg import Matrix, factorize

COVARIANCE_KINDS = ("full", "diagonal", "isotropic")
_LOG_2_PI = float(np.log(2 * np.pi))


def quadratic_size(kind: str, channels: int) -> int:
    return {"full": channels * (channels + 1) // 2, "diagonal": channels, "isotropic": 1}[kind]


def kind_of(means: Array, covariances: Array) -> str:
    return COVARIANCE_KINDS[means.ndim + 1 - covariances.ndim]


def natural_weights(
    means: Float[Array, "C K D"], covariances: Float[Array, "C #K ..."]
) -> tuple[Float[Array, "C K"], Float[Array, "C K D"], Float[Array, "C #K Q"]]:
    """The constant, linear and quadratic weights whose score is log N(x | mean, covariance).

    With P the precision they are -(m'Pm + D log 2 pi + log|S|) / 2, Pm and -P / 2, the last with
    its off-diagonal entries doubled since only the upper triangle is stored.
    """
    channels, kind = means.shape[-1], kind_of(means, covariances)
    if kind == "full":
        precision, log_determinant, _ = factorize(covariances)
        linear = (precision * means[..., None, :]).sum(-1)
        rows, columns = np.triu_indices(channels)
        quadratic = jnp.where(rows == columns, -0.5, -1.0) * precision[..., rows, columns]
    else:
        variances = covariances if kind == "diagonal" else covariances[..., None]
        linear, quadratic = means / variances, -0.5 / variances
        log_determinant = channels * jnp.log(variances).mean(-1)
    constant = -0.5 * ((linear * means).sum(-1) + channels * _LOG_2_PI + log_determinant)
    return constant, linear, quadratic


def outer_features(vectors: Float[Array, "*batch D"], size: int) -> Float[Array, "*batch Q"]:
    """The `size` quadratic features, in the order of the weights."""
    channels = vectors.shape[-1]
    if size < channels:
        return jnp.square(vectors).sum(-1, keepdims=True)
    if size == channels:
        return jnp.square(vectors)
    rows, columns = np.triu_indices(channels)
    return vectors[..., rows] * vectors[..., columns]


def identity_features(size: int, channels: int) -> Int[np.ndarray, " Q"]:
    """The expected quadratic features of standard normal noise."""
    if size <= channels:
        return np.full(size, channels // max(size, 1))
    return as_moments(np.eye(channels, dtype=int))


def as_moments(matrices: Real[Matrix, "*batch D D"]) -> Real[Matrix, "*batch Q"]:
    """Full covariances, laid out as the quadratic features are."""
    return matrices[..., *np.triu_indices(matrices.shape[-1])]


def as_covariances(moments: Float[Array, "*batch Q"], kind: str, channels: int) -> Array:
    """Covariances of the given kind, from moments that are laid out as the quadratic features are."""
    if kind == "full":
        return moments[..., _triangle_places(channels)]
    return moments if kind == "diagonal" else moments[..., 0] / channels


def features(frames: Float[Array, "D B"], size: int) -> Float[Array, "1+D+size B"]:
    """The constant, linear and `size` quadratic features, in the order that is fastest to make."""
    channels = len(frames)
    extended = jnp.concatenate([jnp.ones_like(frames[:1]), frames])
    if size == 0:
        return extended
    if size < channels:
        return jnp.concatenate([extended, jnp.square(frames).sum(0, keepdims=True)])
    if size == channels:
        return jnp.concatenate([extended, jnp.square(frames)])
    # Row s of the products is z_i z_(i + s), around a circle. Unlike a gather, this stays fast
    # under vmap.
    extended = lax.optimization_barrier(extended)
    count, shifts = channels + 1, (channels + 1) // 2 + 1
    repeated = jnp.tile(extended, (shifts + 1, 1))[: shifts * (count + 1)]
    turned = repeated.reshape(shifts, count + 1, -1)[:, :count]
    return (turned * extended).reshape(shifts * count, -1)[: count + size]


def feature_order(size: int, channels: int) -> Int[np.ndarray, " 1+D+Q"]:
    """For each of `features`, its place among the constant, linear and `size` quadratic weights."""
    count, place = channels + 1, np.arange(1 + channels + size)
    if size <= channels:
        return place
    return _triangle_places(count)[place % count, (place + place // count) % count]


def _triangle_places(count: int) -> Int[np.ndarray, "count count"]:
    """Where each entry of a symmetric matrix lies in its upper triangle."""
    places = np.zeros((count, count), int)
    places[np.triu_indices(count)] = np.arange(count * (count + 1) // 2)
    return np.maximum(places, places.T)


def emission_scores(weights: Float[Array, "C W K"], frames: Float[Array, "D B"]) -> Float[Array, "C K B"]:
    """weights . features(frames), where W = 1 + D + Q. This layout has the fastest gradient."""
    classes, size, states = weights.shape
    inputs = features(frames, size - 1 - len(frames))
    # Accelerators would otherwise multiply in low precision, which ruins an expanded quadratic
    # form.
    if classes * states > size:
        return jnp.einsum("cfk,fb->ckb", weights, inputs, precision="highest")
    # On a CPU the gradient of this form is three times as fast: its larger operand comes first.
    matrix = lax.optimization_barrier(weights.swapaxes(0, 1).reshape(size, -1))
    scores = lax.dot_general(matrix, inputs, (((0,), (0,)), ((), ())), "highest")
    return scores.reshape(classes, states, -1)


def tied_emission_scores(
    linear: Float[Array, "C V K"], shared: Float[Array, "C W 1"], frames: Float[Array, "D B"]
) -> Float[Array, "C K B"]:
    """Likewise for V = 1 + D weights of each state's own, and W that a class's states share."""
    return emission_scores(linear, frames) + emission_scores(shared, frames)
