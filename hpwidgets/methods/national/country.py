"""A simulated country, some of whose areas have been studied."""

import numpy as np
from scipy.special import expit, logit

from hpwidgets.core.errors import check_between, check_whole
from hpwidgets.core.replicates import DEFAULT_SEED, checked_seed
from hpwidgets.core.scales import Z_95
from hpwidgets.methods.national.areas import Area

REGIONS = ("North", "East", "South", "West")


def simulate_country(
    areas: int = 40,
    sites: int = 10,
    *,
    spread: float = 0.5,
    shared_error: float = 0.5,
    seed: int = DEFAULT_SEED,
) -> tuple[list[Area], float]:
    """The areas, and the true total.

    `spread` is the SD between areas' logit shares, which have heavy tails.
    """
    check_whole(areas, "The number of areas", 3, 10_000)
    check_whole(sites, "The number of sites", 3, areas)
    check_between(spread, "The spread", 0, 2)
    check_between(shared_error, "The shared part of the sites' errors", 0, 1)
    rng = np.random.default_rng(checked_seed(seed))
    adults, urban = rng.lognormal(11.5, 0.7, areas).round(-2), rng.uniform(0.2, 0.8, areas).round(2)
    region, roads = np.arange(areas) % len(REGIONS), rng.normal(size=areas).round(2)
    own = spread * rng.standard_t(6, areas) / 1.5**0.5
    share = expit(logit(0.015) + rng.normal(0, 0.3, len(REGIONS))[region] + 0.25 * roads + own)
    se = rng.uniform(0.15, 0.4, areas)
    error = se * (
        shared_error**0.5 * rng.normal() + (1 - shared_error) ** 0.5 * rng.normal(size=areas)
    )
    found = (
        (share * adults * urban * np.exp(error + np.outer([0, -Z_95, Z_95], se))).round().T.tolist()
    )
    studied = rng.permutation(areas) < sites
    made = [
        Area(
            f"Area {n + 1}",
            float(adults[n]),
            tuple(found[n]) if studied[n] else None,
            REGIONS[region[n]],
            float(urban[n]),
            {"roads": float(roads[n])},
        )
        for n in range(areas)
    ]
    return made, float(share @ (adults * (urban + rng.beta(5, 3) * (1 - urban))))
