"""A finite mixture of normal distributions, all cut to the same bounds."""

from collections.abc import Callable
from functools import cached_property
from math import inf, log, pi

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr, ndtri, ndtri_exp

from hpwidgets.core.arrays import Floats

_LOG_ROOT_2PI = log(2 * pi) / 2
_TOLERANCE = 1e-11
_MOST_STEPS = 200


class CutNormals:
    """Normals cut to [low, high].

    Each is mirrored where need be, so that its bounds fall towards the left tail. There
    `log_ndtr` keeps its precision however far out they lie.
    """

    def __init__(self, mean: Floats, sd: Floats, low: float = -inf, high: float = inf) -> None:
        self.mean, self.sd, self.low, self.high = mean, sd, low, high
        below, above = (low - mean) / sd, (high - mean) / sd
        self.side = np.where(below > -above, -1.0, 1.0)
        self.start = np.minimum(self.side * below, self.side * above)
        self.end = np.maximum(self.side * below, self.side * above)
        self.log_before = log_ndtr(self.start)
        log_through = log_ndtr(self.end)
        share = -np.expm1(self.log_before - log_through)
        self.log_mass: Floats = log_through + np.log(np.maximum(share, 1e-300))

    def at_scores(self, z: Floats) -> Floats:
        """Each normal's quantiles (columns) at the standard normal scores `z` (rows)."""
        log_p = np.logaddexp(self.log_before, log_ndtr(z[:, None] * self.side) + self.log_mass)
        values: Floats = self.mean + self.side * self.sd * ndtri_exp(np.minimum(log_p, 0))
        return np.clip(values, self.low, self.high)

    def moments(self) -> tuple[Floats, Floats]:
        """Each normal's mean and variance, once cut."""
        ends = np.array([self.start, self.end])
        heights = np.exp(-(ends**2) / 2 - _LOG_ROOT_2PI - self.log_mass)
        levers = np.where(np.isfinite(ends), ends, 0) * heights
        shift = heights[0] - heights[1]
        variance = self.sd**2 * (1 + levers[0] - levers[1] - shift**2)
        mean = np.clip(self.mean + self.side * self.sd * shift, self.low, self.high)
        return mean, np.clip(variance, 0, (self.high - self.low) ** 2 / 4)


class Mixture:
    """`CutNormals` with weights that sum to 1."""

    def __init__(self, weights: Floats, parts: CutNormals) -> None:
        self.weights, self.parts = weights, parts
        self._signed = weights * parts.side
        self._heights = weights / parts.sd
        before = np.exp(parts.log_before - parts.log_mass)
        self._offset = weights[parts.side < 0].sum() - self._signed @ before

    def _cdf_and_density(self, x: Floats) -> tuple[Floats, Floats]:
        parts = self.parts
        z = (x[:, None] - parts.mean) / parts.sd
        cdf = np.exp(log_ndtr(parts.side * z) - parts.log_mass) @ self._signed + self._offset
        return cdf, np.exp(-(z**2) / 2 - _LOG_ROOT_2PI - parts.log_mass) @ self._heights

    def cdf(self, x: ArrayLike) -> Floats:
        inside = np.clip(np.atleast_1d(x), self.parts.low, self.parts.high)
        return np.clip(self._cdf_and_density(inside)[0], 0, 1)

    def density(self, x: ArrayLike) -> Floats:
        inside = np.clip(np.atleast_1d(x), self.parts.low, self.parts.high)
        return np.where(inside == x, self._cdf_and_density(inside)[1], 0)

    def quantiles(self, probabilities: ArrayLike) -> Floats:
        """Newton's method on the probit of the CDF, which is nearly straight, inside a bracket.

        SciPy's root finders spend longer in overhead than a whole consensus takes.
        """
        p = np.atleast_1d(np.asarray(probabilities, dtype=float))
        target = ndtri(p)
        candidates = self.parts.at_scores(target)
        low, high = candidates.min(axis=1), candidates.max(axis=1)
        x: Floats = candidates @ self.weights
        tolerance = _TOLERANCE * np.minimum(p, 1 - p) + 1e-14
        with np.errstate(all="ignore"):
            for _ in range(_MOST_STEPS):
                cdf, density = self._cdf_and_density(x)
                done = (np.abs(cdf - p) <= tolerance) | (high - low <= 1e-15 * np.abs(x))
                if done.all():
                    break
                low, high = np.where(cdf < p, x, low), np.where(cdf < p, high, x)
                score = ndtri(cdf)
                step = x + (target - score) * np.exp(-(score**2) / 2 - _LOG_ROOT_2PI) / density
                step = np.where((low < step) & (step < high), step, (low + high) / 2)
                x = np.where(done, x, step)
        return x

    def mean_and_sd(self, transform: Callable[[Floats], Floats]) -> tuple[float, float]:
        """Of the transformed variable, by the trapezoid rule over each normal's own scores."""
        z = np.linspace(-24, 24, 321)
        weights = np.exp(-(z**2) / 2)
        weights /= weights.sum()
        with np.errstate(all="ignore"):
            values = transform(self.parts.at_scores(z))
            mean = weights @ values @ self.weights
            return float(mean), float(np.sqrt(weights @ (values - mean) ** 2 @ self.weights))

    @cached_property
    def curve(self) -> tuple[Floats, Floats]:
        """Points over the central 99.6%, dense where the probability is, and their density."""
        knots = self.quantiles(np.r_[0.002, 0.01, np.linspace(0.025, 0.975, 20), 0.99, 0.998])
        between = np.interp(np.arange(0, len(knots) - 0.9, 0.25), np.arange(len(knots)), knots)
        x = np.union1d(between, np.linspace(knots[0], knots[-1], 50))
        return x, self.density(x)

    def modes(self, least_share: float = 0.02) -> list[tuple[float, float]]:
        """The peaks that a clear dip sets apart, each with its share of the probability."""
        x, density = self.curve
        higher_left = np.maximum.accumulate(density)
        higher_right = np.maximum.accumulate(density[::-1])[::-1]
        depth = density / np.minimum(higher_left, higher_right).clip(1e-300)
        dip = int(depth.argmin())
        left_share = float(self.cdf(x[dip])[0])
        if depth[dip] > 0.9 or not least_share < left_share < 1 - least_share:
            return [(float(x[density.argmax()]), 1.0)]
        return [
            (float(x[density[:dip].argmax()]), left_share),
            (float(x[dip + density[dip:].argmax()]), 1 - left_share),
        ]
