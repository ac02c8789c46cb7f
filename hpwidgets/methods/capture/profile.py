"""The profile-likelihood interval of a population's size (Cormack 1992)."""

from math import inf

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import gammaln, xlogy

from hpwidgets.core.arrays import Floats
from hpwidgets.core.scales import Z_95
from hpwidgets.methods.capture.model import Model
from hpwidgets.methods.capture.poisson import Fits

_POINTS = 33
_FAR = 1e6
"""An interval that is still open at this many times the people seen has no upper limit."""


def profile_limits(
    model: Model, seen: Floats, fit: Fits | None = None
) -> tuple[float, float, float]:
    """The multinomial estimate and its limits, by a grid that closes in on the interval."""
    count, design = seen.sum(), model.design.copy()
    if fit and model.heterogeneity == "chao":  # It starts from the columns that the fit kept.
        design[:, 2 - model.lists :] *= fit.coefficients[0, 2 - model.lists :] != 0

    def heights(unseen: Floats) -> Floats:
        sizes = count + unseen
        deviance = model.fit_design(
            design, np.column_stack([unseen, np.tile(seen, (len(unseen), 1))])
        ).deviance
        return np.asarray(
            gammaln(sizes + 1)
            - gammaln(unseen + 1)
            + xlogy(unseen, unseen)
            - xlogy(sizes, sizes)
            - deviance / 2
        )

    far = np.log1p(min(_FAR * count, 1e11))
    start, end = 0.0, far
    for _ in range(12):
        grid = np.linspace(start, end, _POINTS)
        values = heights(np.expm1(grid))
        inside = np.flatnonzero(values >= values.max() - Z_95**2 / 2)
        if len(inside) > _POINTS / 3:
            break
        start, end = grid[max(inside[0] - 1, 0)], grid[min(inside[-1] + 1, _POINTS - 1)]
    curve = CubicSpline(grid, values)
    peak = max([start, end, *curve.derivative().roots(extrapolate=False)], key=curve)
    crossings = curve.solve(curve(peak) - Z_95**2 / 2, extrapolate=False)
    lower = min(crossings[crossings < peak], default=start)
    upper = max(crossings[crossings > peak], default=end)
    size, lower, upper = count + np.expm1([peak, lower, inf if upper == far else upper])
    return float(size), float(lower), float(upper)
