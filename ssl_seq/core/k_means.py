"""k-means, of numpy arrays on the host or of JAX arrays under `jit` and `vmap`."""

import chex
import numpy as np
from jaxtyping import Bool, Float, Int

from ssl_seq.core.linalg import Matrix, unit_rows
from ssl_seq.core.loops import scan_steps


def k_means(
    points: Float[Matrix, "N D"],
    weights: Float[Matrix, " N"],
    centers: Float[Matrix, "K D"],
    steps: int,
    allowed: Bool[Matrix, "N K"] | bool = True,
    spherical: bool = False,
) -> tuple[Float[Matrix, "K D"], Int[Matrix, " N"]]:
    """Lloyd's algorithm on sum_n w_n |x_n - center of n|^2. A cluster that runs empty stays so.

    Args:
      allowed: the clusters that each point may join.
      spherical: whether to keep the centres at unit length, for points of unit length.

    Returns:
      The centres, and the cluster of each point that they are the means of.
    """
    chex.assert_equal_shape_prefix([points, weights], 1)
    xp = points.__array_namespace__()

    def step(carry: tuple, _: int) -> tuple[tuple, None]:
        centers, _, is_occupied = carry
        distances = xp.square(centers).sum(1) - 2 * points @ centers.T  # Less each |x|^2.
        nearest = xp.where(allowed & is_occupied, distances, np.inf).argmin(1)
        members = (nearest[:, None] == xp.arange(len(centers))) * weights[:, None]
        sizes = members.sum(0)
        means = members.T @ points / (sizes[:, None] + 1e-12)
        return (unit_rows(means) if spherical else means, nearest, sizes > 0), None

    start = centers, xp.zeros(len(points), int), xp.ones(len(centers), bool)
    (centers, nearest, _), _ = scan_steps(step, start, steps, on_host=xp is np)
    return centers, nearest
