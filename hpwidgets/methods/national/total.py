"""`national_total` and its result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import expit

from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import InputError, check_between, listed
from hpwidgets.core.estimate import paragraphs
from hpwidgets.core.replicates import (
    DEFAULT_SEED,
    MOST_R_HAT,
    Progress,
    chain_length,
    check_replicates,
)
from hpwidgets.core.rounding import with_interval
from hpwidgets.core.uncertain import Uncertain
from hpwidgets.methods.national import model
from hpwidgets.methods.national.areas import Area, Country

if TYPE_CHECKING:
    import pandas as pd

SHARED_ERROR = 0.5
RURAL_BETA = (5, 3)
MAX_AREAS, MAX_AREA_DRAWS = 10_000, 20_000_000
Limits = tuple[float, float, float]


@dataclass(frozen=True)
class AreaSize:
    """An area's whole `size`.

    At a site, `urban` is what went in, and `predicted` what the others expect of it.
    """

    name: str
    size: Limits
    urban: Limits | None = None
    predicted: Limits | None = None

    @property
    def surprising(self) -> bool:
        return bool(
            self.urban
            and self.predicted
            and not self.predicted[1] <= self.urban[0] <= self.predicted[2]
        )


@dataclass(frozen=True, repr=False)
class National:
    """The posterior median and its 95% limits, with the `draws` of the total and what went into it.

    `extrapolated` is the share of it that lives outside the towns that were studied.
    """

    estimate: float
    lower: float
    upper: float
    adults: float
    extrapolated: float
    areas: tuple[AreaSize, ...]
    draws: tuple[float, ...]
    covariates: tuple[str, ...]
    rural_ratio: str
    shared_error: float
    seed: int
    r_hat: float

    def __post_init__(self) -> None:
        check_between(self.adults, "The nation's adults", 1, 1e13)

    @property
    def table(self) -> "pd.DataFrame":
        import pandas as pd

        table = pd.DataFrame(
            [area.size for area in self.areas],
            [area.name for area in self.areas],
            ["estimate", "lower", "upper"],
        )
        return table.assign(studied=[area.urban is not None for area in self.areas])

    @property
    def check(self) -> str:
        sites = sum(a.urban is not None for a in self.areas)
        missed = [a.name for a in self.areas if a.surprising]
        lead = (
            f"Left out in turn, {sites - len(missed):,} of {sites:,} sites fall within the 95% "
            "interval that the others predict."
        )
        return lead + f" These do not: {listed(missed)}." * bool(missed)

    @property
    def assumptions(self) -> tuple[str, ...]:
        given = f", once {listed(self.covariates)} is allowed for" * bool(self.covariates)
        rural = self.rural_ratio or "drawn from Beta({}, {}), about 0.6 (0.3 to 0.9)".format(
            *RURAL_BETA
        )
        return (
            f"Areas with no estimate are like the sites of their region{given}. If sites were "
            "chosen for having large populations, the total is too high.",
            "A site's estimate is of its area's urban adults, and its interval holds all of its "
            "error.",
            "The rural share is the urban one times a ratio, which is the same in all areas: "
            f"{rural}.",
            f"{self.shared_error:.0%} of the variance of each site's error is shared by all "
            "sites, and does not cancel in the sum.",
            f"The priors are, on the logit scale: a mean around {model.MEAN_SHARE:.0%} with an SD "
            f"of {model.MEAN_SD:g}; half-normal SDs of scale {model.REGION_SCALE:g} between "
            f"regions and {model.AREA_SCALE:g} between areas; and an SD of {model.SLOPE_SD:g} for "
            "the slope of a standardised covariate.",
        )

    @property
    def cautions(self) -> tuple[str, ...]:
        sites = sum(area.urban is not None for area in self.areas)
        too_many = sum(area.surprising for area in self.areas) > 1 + 0.1 * sites
        found = {
            "Most of the total is extrapolated, to places with no count.": self.extrapolated > 0.5,
            "More sites surprise the model than should. Try regions, or a covariate.": too_many,
            f"The chains disagree (R-hat {self.r_hat:.2f}). Take more draws.": self.r_hat
            > MOST_R_HAT,
        }
        return tuple(caution for caution, holds in found.items() if holds)

    def __str__(self) -> str:
        return f"National total: about {with_interval(self.estimate, self.lower, self.upper)}."

    def __repr__(self) -> str:
        return "\n".join([str(self), self.check, *self.cautions])

    def _repr_html_(self) -> str:
        return paragraphs(*repr(self).splitlines())


def _limits(draws: Floats) -> list[Limits]:
    return [
        (size, lower, upper)
        for size, lower, upper in np.quantile(draws, [0.5, 0.025, 0.975], 0).T.tolist()
    ]


def national_total(
    areas: Sequence[Area],
    *,
    covariates: Sequence[str] = (),
    rural_ratio: str = "",
    shared_error: float = SHARED_ERROR,
    draws: int = 1000,
    seed: int = DEFAULT_SEED,
    progress: Progress | None = None,
) -> National:
    """The sum over all areas, those with no estimate filled in by a hierarchical model in PyMC.

    `rural_ratio` is the rural share over the urban one, such as "0.5 (0.3 to 0.8)"; by default it
    is Beta(5, 3). `shared_error` is the correlation of the sites' errors.
    """
    check_between(shared_error, "The shared part of the sites' errors", 0, 0.95)
    check_replicates(draws, seed)
    if len(areas) > MAX_AREAS or len(areas) * draws > MAX_AREA_DRAWS:
        raise InputError(
            f"There are {len(areas):,} areas and {draws:,} draws. The limits are {MAX_AREAS:,} "
            f"areas, and {MAX_AREA_DRAWS:,} areas times draws. Merge areas, or take fewer draws."
        )
    covariates = [covariates] if isinstance(covariates, str) else list(covariates)
    ratio = (
        None if rural_ratio == "" else Uncertain.of(rural_ratio, "The rural ratio", least=0, most=5)
    )
    country, rng = Country.of(areas, covariates), np.random.default_rng(seed)
    posterior = model.sampled(country, shared_error, chain_length(draws), seed, progress)
    shares = expit(model.true_shares(country, posterior, shared_error, rng))
    count = len(posterior.shared)
    rural = ratio.draws(rng, count) if ratio else rng.beta(*RURAL_BETA, count)
    sizes = shares * country.adults * (country.urban + rural[:, None] * (1 - country.urban))
    totals = sizes.sum(1)
    in_towns = (shares * country.adults * country.urban)[:, country.studied].sum(1)
    predicted = iter(
        expit(model.left_out(country, posterior, shared_error))
        * (country.adults * country.urban)[country.studied, None]
    )
    by_area = tuple(
        AreaSize(area.name, size, area.size, tuple(next(predicted).tolist()) if area.size else None)
        for area, size in zip(areas, _limits(sizes), strict=True)
    )
    return National(
        *_limits(totals[:, None])[0],
        float(country.adults.sum()),
        float(np.median(1 - in_towns / totals)),
        by_area,
        tuple(totals.round().tolist()),
        tuple(covariates),
        str(rural_ratio if isinstance(rural_ratio, str) else ratio),
        float(shared_error),
        seed,
        posterior.r_hat,
    )
