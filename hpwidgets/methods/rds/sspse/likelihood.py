"""The chance of a survey's network sizes, in their order, for each size of population.

Sizes follow a Conway-Maxwell-Poisson law on 1 to K, whose two parameters are integrated out.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import gammaln, log_softmax

from hpwidgets.core.arrays import Floats, Ints
from hpwidgets.methods.rds.sspse.quadrature import log_integrals

_MOST_BLOCKS = 400
_WORTH, _SPREAD_WORTH = 1, 3
"""How many people the priors for the law's mean and variance are worth."""


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """`sizes` are in interview order, and `top` is K. `mean` and `sd` centre the law's prior."""

    sizes: Ints
    top: int
    mean: float
    sd: float

    @cached_property
    def support(self) -> Floats:
        return np.arange(1.0, self.top + 1)

    def law(self, points: Floats) -> Floats:
        """log p(k), which is a k - nu log k! less a constant, from (a, nu) on the last axis."""
        return np.asarray(
            log_softmax(points[..., :2] @ [self.support, -gammaln(self.support + 1)], -1)
        )

    def log_prior(self, log_p: Floats) -> Floats:
        p = np.exp(log_p)
        mean = p @ self.support
        variance = np.maximum(p @ self.support**2 - mean**2, 1e-12)
        squares = _WORTH * (mean - self.mean) ** 2 + _SPREAD_WORTH * self.sd**2
        return np.asarray(-(_SPREAD_WORTH + 3) / 2 * np.log(variance) - squares / (2 * variance))

    def log_likelihood(self, unseen: Floats, points: Floats) -> Floats:
        raise NotImplementedError

    @property
    def start(self) -> Floats:
        nu = np.clip(self.mean / self.sd**2, 0.05, 5)
        return np.array([nu * np.log(max(self.mean + (nu - 1) / (2 * nu), 0.5)), nu])

    @cached_property
    def fits(self) -> tuple[Floats, Floats, Floats]:
        """A grid of the log number unseen, with the marginal log-likelihood and the mode on it."""
        count = len(self.sizes)
        grid = np.linspace(
            np.log(max(count / 500, 1)), np.log(300 * count), round(5.5 * count**0.25) + 2
        )

        def log_integrand(which: Ints, points: Floats) -> Floats:
            with np.errstate(all="ignore"):
                return self.log_likelihood(np.exp(grid[which])[:, None], points) + self.log_prior(
                    self.law(points)
                )

        scales = np.full(len(self.start), 0.1 / (self.sd * count**0.5))
        return grid, *log_integrals(log_integrand, np.tile(self.start, (len(grid), 1)), scales)

    def log_marginal(self, population: Floats) -> Floats:
        """Beyond the grid nobody is used up, and it is level."""
        grid, values, _ = self.fits
        unseen = np.log(np.maximum(population - len(self.sizes), 1))
        return np.asarray(CubicSpline(grid, values)(unseen.clip(grid[0], grid[-1])))


class Reported(Model):
    """People are drawn in proportion to the network size that they report."""

    @cached_property
    def _remaining(self) -> tuple[Floats, Floats]:
        """The sum of the sizes yet to be drawn, pooled in blocks that shrink towards the end."""
        remaining = self.sizes[::-1].cumsum()
        starts = np.unique(
            (np.linspace(0, 1, _MOST_BLOCKS, False) ** 2 * len(remaining)).astype(int)
        )
        counts = np.diff(starts, append=len(remaining))
        return np.add.reduceat(remaining, starts) / counts, counts.astype(float)

    def log_likelihood(self, unseen: Floats, points: Floats) -> Floats:
        """With a saddlepoint for the expectation over the unseen people's total size."""
        log_p, k, (remaining, counts) = self.law(points), self.support, self._remaining
        p = np.exp(log_p)
        rate = 1 / ((unseen * (p @ k))[..., None] + remaining) @ counts
        for _ in range(100):
            tilted = p * np.exp(-rate[..., None] * (k - 1))
            mass = tilted.sum(-1)
            mean = tilted @ k / mass
            total = unseen * mean
            inverse = 1 / (total[..., None] + remaining)
            slope = unseen * (tilted @ k**2 / mass - mean**2) * (inverse**2 @ counts)
            gap = inverse @ counts - rate
            if not (np.abs(gap) > 1e-7 * rate).any():
                break
            rate = rate + gap / np.maximum(1 - slope, 0.2)
        expectation = unseen * (np.log(mass) - rate) + rate * total + np.log(inverse) @ counts
        expectation -= np.log(np.maximum(1 - slope, 0.01)) / 2
        seen = (log_p + np.log(k)) @ np.bincount(self.sizes - 1, minlength=self.top)
        return np.asarray(
            gammaln(unseen + len(self.sizes) + 1) - gammaln(unseen + 1) + seen + expectation
        )
