"""A correction factor with its own uncertainty."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np

from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import InputError, as_float, quoted
from hpwidgets.core.numbers import PLAIN, as_percent, split_estimate
from hpwidgets.core.rounding import as_given, rounded
from hpwidgets.core.scales import LOG, LOGIT, Z_95

Given = float | tuple[float, float, float] | str | Any
"""A number; it with its 95% limits, as a tuple or as "70% (60 to 80%)"; or a SciPy distribution."""
_EDGE = 1e-3


@dataclass(frozen=True)
class Uncertain:
    """Each half is normal on the logit scale for a share, and otherwise on the log scale."""

    value: float
    lower: float
    upper: float
    is_share: bool
    distribution: Any = None

    @classmethod
    def of(
        cls, given: Given, what: str, *, share: bool = False, least: float = 1e-3, most: float = 1e3
    ) -> Self:
        distribution: Any = given if hasattr(given, "dist") else None
        if distribution:
            given = distribution.ppf([0.5, 0.025, 0.975])
        elif isinstance(given, str):
            texts = split_estimate(given) or (given,)
            in_percent = any("%" in text for text in texts)
            given = [PLAIN.read(as_percent(text) if in_percent else text) for text in texts]
        numbers = list(given) if isinstance(given, Iterable) else [given]
        if len(numbers) not in (1, 3) or not all(isinstance(number, Real) for number in numbers):
            example = "0.7 (0.6 to 0.8)" if share else "2.5 (2.2 to 3)"
            raise InputError(
                f"{what}: give a number, or one with its 95% limits, such as {quoted(example)}."
            )
        floats = [as_float(number) for number in numbers if isinstance(number, Real)]
        value, lower, upper = np.resize(floats, 3).tolist()
        most = 1 if share else most
        if not (least <= value <= most and lower >= 0 and upper <= most):
            hint = (
                " Write seventy percent as 0.7 or 70%. If you have a correction factor, give 1 "
                "over it."
            )
            raise InputError(
                f"{what} and its limits must be from {least:g} to {most:,g}." + hint * share
            )
        if not lower <= value <= upper:
            raise InputError(
                f"{what} is {value:g}, which must lie between its limits. Correct them."
            )
        return cls(value, lower, upper, share, distribution)

    @property
    def is_exact(self) -> bool:
        return self.lower == self.upper

    def draws(self, rng: np.random.Generator, count: int) -> Floats:
        if self.distribution:
            return np.asarray(self.distribution.rvs(count, random_state=rng))
        if self.is_exact:
            return np.full(count, self.value)
        scale = LOGIT if self.is_share else LOG
        ends = np.clip(
            [self.value, self.lower, self.upper], _EDGE, 1 - _EDGE if self.is_share else None
        )
        middle, low, high = scale.forward(ends)
        z = rng.standard_normal(count) / Z_95
        return np.asarray(scale.inverse(middle + z * np.where(z < 0, middle - low, high - middle)))

    def __str__(self) -> str:
        value, lower, upper = (
            as_given(rounded(v, 3), percent=self.is_share)
            for v in (self.value, self.lower, self.upper)
        )
        return value if self.is_exact else f"{value} ({lower} to {upper})"
