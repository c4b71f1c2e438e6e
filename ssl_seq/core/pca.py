"""Principal axes, of numpy arrays on the host or of JAX arrays under `jit` and `vmap`."""

import chex
import numpy as np
from jaxtyping import Float

from ssl_seq.core.linalg import Matrix, eigh, orthonormalize


def principal_axes(rows: Float[Matrix, "M D"], count: int) -> tuple[Float[Matrix, " R"], Float[Matrix, "D R"]]:
    """The `count` largest eigenvalues of rows' rows / M, in falling order, and their eigenvectors.

    The `rows` are not centred here. An axis has its largest entry positive, so that signs repeat.
    """
    chex.assert_rank(rows, 2)
    xp = rows.__array_namespace__()
    moments = rows.T @ rows / len(rows)
    variances, axes = np.linalg.eigh(moments) if xp is np else eigh(moments)
    variances, axes = variances[::-1][:count], axes[:, ::-1][:, :count]
    return variances, xp.where(axes.max(0) >= -axes.min(0), axes, -axes)


def leading_subspace(rows: Float[Matrix, "M D"], probes: Float[Matrix, "M R"], steps: int = 1) -> Float[Matrix, "D R"]:
    """An orthonormal basis close to the span of R principal axes (Halko et al. 2011, Algorithm 4.4).

    Args:
      probes: random numbers, or `rows` times random numbers.
      steps: more of them give a closer basis.
    """
    for _ in range(steps):
        sketch = rows.T @ probes
        basis = np.linalg.qr(sketch)[0] if isinstance(sketch, np.ndarray) else orthonormalize(sketch)
        probes = rows @ basis
    return basis
