"""The prior of SS-PSE: the share of the population that was surveyed has a beta distribution."""

from collections.abc import Callable
from dataclasses import dataclass
from math import exp, log

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import betainc, betaincc, betaincinv

from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import InputError, check_between

LARGEST = 1e8
_STEPS = 200


@dataclass(frozen=True)
class SizePrior:
    """n / N is Beta(alpha, beta), cut at the `largest` size. A size N stands for N to N + 1."""

    sampled: int
    alpha: float
    beta: float
    largest: int

    def below(self, size: ArrayLike) -> Floats:
        shares = self.sampled / np.clip(size, self.sampled, self.largest + 1)
        whole = betaincc(self.alpha, self.beta, self.sampled / (self.largest + 1))
        return np.asarray(betaincc(self.alpha, self.beta, shares) / max(whole, 1e-300))

    def quantile(self, probability: ArrayLike) -> Floats:
        cut = betainc(self.alpha, self.beta, self.sampled / (self.largest + 1))
        above = 1 - np.asarray(probability) * (1 - cut)
        return np.asarray(self.sampled / betaincinv(self.alpha, self.beta, above))

    def log_density(self, size: ArrayLike) -> Floats:
        """Up to a constant."""
        x = np.asarray(size) + 0.5
        return np.asarray(
            (self.beta - 1) * np.log1p(-self.sampled / x) - (self.alpha + 1) * np.log(x)
        )

    @property
    def tail(self) -> float:
        """The density at the largest size, as a share of that at the mode."""
        mode = np.clip(
            self.sampled * (self.alpha + self.beta) / (self.alpha + 1), self.sampled, self.largest
        )
        return exp(self.log_density(self.largest) - self.log_density(mode))


def _root(rising: Callable[[float], float], least: float, most: float) -> float:
    """Or the nearer end, if there is none."""
    if rising(least) >= 0 or rising(most) <= 0:
        return least if rising(least) >= 0 else most
    return exp(brentq(lambda x: rising(exp(x)), log(least), log(most), xtol=1e-6))


def size_prior(sampled: int, median: float, q75: float | None, largest: float | None) -> SizePrior:
    """Unless it is given, the largest size is where the density falls to about 1% of its peak."""
    if q75 is not None:
        check_between(
            q75, "The prior's 75th percentile", round(1.02 * median + 1), round(5 * median)
        )
    if largest is not None:
        check_between(
            largest, "The largest possible size", round(1.2 * (q75 or median)), 100 * LARGEST
        )

    def with_alpha(alpha: float, end: int) -> SizePrior:
        def excess(beta: float) -> float:
            return 0.5 - float(SizePrior(sampled, alpha, beta, end).below(median))

        return SizePrior(sampled, alpha, _root(excess, 1, 30 * (alpha + 5) * median / sampled), end)

    def ending(end: int) -> SizePrior:
        if q75 is None:
            return with_alpha(median / (median - sampled), end)
        return with_alpha(
            _root(lambda a: float(with_alpha(a, end).below(q75)) - 0.75, 0.01, 3000), end
        )

    if largest is not None:
        prior = ending(int(largest))
    else:
        end = 3 * median if q75 is None else 10 * q75
        for _ in range(_STEPS):
            prior = ending(round(end))
            end *= 1.1 if prior.tail > 0.015 else 0.9
            if 0.005 <= prior.tail <= 0.015 or end < 2 * (q75 or median):
                break
    wanted = {0.5: median, 0.75: q75}
    if any(size and abs(prior.below(size) - share) > 0.02 for share, size in wanted.items()):
        raise InputError(
            "No prior of this form has that median, 75th percentile and largest size. Bring the "
            "75th percentile nearer to the median, or leave it or the largest size out."
        )
    return prior
