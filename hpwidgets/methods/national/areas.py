"""A country's areas as arrays, checked."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.special import logit

from hpwidgets.core.arrays import Bools, Floats, Ints
from hpwidgets.core.errors import InputError, Problem, listed, quoted
from hpwidgets.core.scales import Z_95
from hpwidgets.core.table import plain_words

FEWEST_SITES = 3


@dataclass(frozen=True)
class Area:
    """`size` is the estimate with its 95% limits, if there is one.

    It is of the `urban` share of `adults`.
    """

    name: str
    adults: float
    size: tuple[float, float, float] | None = None
    region: str = ""
    urban: float = 1
    covariates: Mapping[str, float] = field(default_factory=dict)

    def faults(self, covariates: Sequence[str]) -> Iterator[str]:
        if not 0 < self.adults < 1e10:
            yield "Enter its number of adults, from the census."
        elif not 0 <= self.urban <= 1:
            yield "Its urban share must be from 0 to 1. Write forty percent as 40% or 0.4."
        elif self.size and not 0 < self.size[1] <= self.size[0] <= self.size[2]:
            yield "Its estimate must be above 0, and lie between its limits."
        elif self.size and self.size[0] >= 0.5 * self.adults * self.urban:
            yield (
                "Its estimate is over half of its urban adults. Check the census figure and the "
                "urban share."
            )
        if absent := [
            name for name in covariates if not np.isfinite(self.covariates.get(name, np.nan))
        ]:
            yield f"Enter its {listed(absent)}, or do without that covariate."


@dataclass(frozen=True, eq=False)
class Country:
    """By area. `y` and `se` are the logit share and its error, in the `studied` ones alone."""

    adults: Floats
    urban: Floats
    region: Ints
    x: Floats
    studied: Bools
    y: Floats
    se: Floats

    @classmethod
    def of(cls, areas: Sequence[Area], covariates: Sequence[str]) -> Self:
        if not all(isinstance(area, Area) for area in areas):
            raise InputError("Give a list of Area.")
        if problems := [
            Problem(fault, quoted(a.name)) for a in areas for fault in a.faults(covariates)
        ]:
            raise InputError(problems)
        studied = np.array([area.size is not None for area in areas], dtype=bool)
        if studied.sum() < FEWEST_SITES + len(covariates):
            raise InputError(
                f"A national total needs an estimate at {FEWEST_SITES} sites or more, and one "
                f"more for each covariate. There are {studied.sum()}."
            )
        adults, urban = np.array([(area.adults, area.urban) for area in areas], dtype=float).T
        shares = (
            np.array([area.size for area in areas if area.size]) / (adults * urban)[studied, None]
        )
        y, low, high = logit(shares.clip(max=0.99)).T
        x = np.array(
            [[area.covariates[name] for name in covariates] for area in areas], dtype=float
        )
        x = (x - x[studied].mean(0)) / np.where(x.std(0) > 0, x.std(0), 1)
        region = np.unique([plain_words(area.region) for area in areas], return_inverse=True)[1]
        return cls(adults, urban, region, x, studied, y, (high - low) / (2 * Z_95))

    @property
    def regions(self) -> int:
        return int(self.region.max()) + 1
