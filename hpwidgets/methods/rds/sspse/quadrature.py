"""Many smooth integrals of a few dimensions at once, by adaptive Gauss-Hermite quadrature."""

from collections.abc import Callable
from itertools import product

import numpy as np
from scipy.special import logsumexp

from hpwidgets.core.arrays import Floats, Ints

LogIntegrand = Callable[[Ints, Floats], Floats]
"""From some of the integrals, and points for each of them, the log integrand at those points."""
_ROUNDS = 80


def log_integrals(
    log_integrand: LogIntegrand, starts: Floats, scales: Floats
) -> tuple[Floats, Floats]:
    """Each integral's logarithm, and its integrand's mode.

    The three nodes along each axis also give the slope and curvature that place the next nodes.
    """
    count, size = starts.shape
    nodes = np.array(list(product((0, -(3**0.5), 3**0.5), repeat=size)))
    weights = np.where(nodes == 0, 2 / 3, 1 / 6).prod(1)
    slope_of = weights[:, None] * nodes
    curvature_of = weights[:, None, None] * (np.eye(size) - nodes[:, :, None] * nodes[:, None, :])

    centre, axes = starts.copy(), np.tile(np.diag(scales), (count, 1, 1))
    accepted, height, result = centre.copy(), np.full(count, -np.inf), np.full(count, -np.inf)
    active = np.arange(count)
    for _ in range(_ROUNDS):
        values = log_integrand(
            active, centre[active, None] + nodes @ np.swapaxes(axes[active], 1, 2)
        )
        good = np.isfinite(values).all(1) & (values[:, 0] > height[active] - 1)
        back, moving, values = active[~good], active[good], values[good]
        centre[back] = (centre[back] + accepted[back]) / 2
        axes[back] *= 0.7
        accepted[moving], height[moving] = centre[moving], values[:, 0]
        result[moving] = (
            logsumexp(values + (nodes**2).sum(1) / 2, 1, weights)
            + np.linalg.slogdet(axes[moving])[1]
        )

        values = values - values[:, :1]
        bends, directions = np.linalg.eigh(np.tensordot(values, curvature_of, 1))
        stretch = directions / np.sqrt(np.abs(bends).clip(0.01))[:, None]
        step = np.einsum("gij,gi->gj", stretch, values @ slope_of)
        axes[moving] = axes[moving] @ stretch
        centre[moving] += np.einsum("gij,gj->gi", axes[moving], step)
        settled = (np.abs(step).max(1) < 0.1) & (np.abs(bends - 1).max(1) < 0.1)
        if not (active := np.concatenate([back, moving[~settled]])).size:
            break
    return result + size * np.log(2 * np.pi) / 2, accepted
