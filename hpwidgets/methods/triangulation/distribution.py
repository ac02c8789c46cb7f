"""A prior or posterior in the quantity's own units."""

from dataclasses import dataclass
from functools import cached_property
from math import inf, isfinite
from typing import overload

from numpy.typing import ArrayLike

from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import InputError, checked_probabilities
from hpwidgets.core.estimate import optional_number
from hpwidgets.core.scales import Scale
from hpwidgets.methods.triangulation.mixture import Mixture


@dataclass(frozen=True, eq=False)
class Distribution:
    """`mixture` is on the transformed scale. Moments above `finite_moments` do not exist."""

    mixture: Mixture
    scale: Scale
    finite_moments: float = inf

    @overload
    def quantile(self, probability: float) -> float: ...
    @overload
    def quantile(self, probability: Floats | list[float] | tuple[float, ...]) -> Floats: ...
    def quantile(self, probability: ArrayLike) -> float | Floats:
        """The value that the quantity lies below with this probability; or several."""
        p = checked_probabilities(probability)
        values: Floats = self.scale.inverse(self.mixture.quantiles(p))
        return values if p.ndim else float(values[0])

    def probability_below(self, value: float) -> float:
        if optional_number(value, "value") is None:
            raise InputError("Give the value as a number.")
        if not self.scale.holds(value):
            return float(value >= self.scale.highest)
        return float(self.mixture.cdf(self.scale.forward(value))[0])

    @cached_property
    def _mean_and_sd(self) -> tuple[float, float]:
        return self.mixture.mean_and_sd(self.scale.inverse)

    def _moment(self, order: int) -> float | None:
        if order > self.finite_moments:
            return None
        value = self._mean_and_sd[order - 1]
        return value if isfinite(value) else None

    @property
    def mean(self) -> float | None:
        """None where it does not exist, as for a size with a flat prior and no upper bound."""
        return self._moment(1)

    @property
    def sd(self) -> float | None:
        """None where it does not exist."""
        return self._moment(2)
