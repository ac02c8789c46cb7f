"""The hierarchical model of sites' logit shares. PyMC is used here and nowhere else for it."""

import logging
import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import logit, ndtr, softmax

from hpwidgets.core.arrays import Floats
from hpwidgets.core.replicates import Progress, convergence
from hpwidgets.methods.national.areas import Country

if TYPE_CHECKING:
    import pymc as pm

MEAN_SHARE, MEAN_SD = 0.01, 2.0
REGION_SCALE, AREA_SCALE, SLOPE_SD = 0.5, 0.75, 0.5
CHAINS, TUNING = 2, 500
_CHECKED_DRAWS = 100


@dataclass(frozen=True, eq=False)
class Posterior:
    """By draw: each area's `expected` logit share, the SDs, and the standard score of the shared
    error.
    """

    expected: Floats
    area_sd: Floats
    region_sd: Floats
    shared: Floats
    r_hat: float


def built(country: Country, shared_error: float) -> "pm.Model":
    """Each site's own true share is summed out, which leaves no funnel for the sampler."""
    import pymc as pm

    with pm.Model() as model:
        area_sd = pm.HalfNormal("area_sd", AREA_SCALE)
        region_sd = pm.HalfNormal("region_sd", REGION_SCALE)
        expected = pm.Normal("mean", logit(MEAN_SHARE), MEAN_SD) + np.zeros(len(country.adults))
        if country.regions > 1:
            expected += region_sd * pm.Normal("region", shape=country.regions)[country.region]
        if country.x.size:
            expected += country.x @ pm.Normal("slope", 0, SLOPE_SD, shape=country.x.shape[1])
        expected = pm.Deterministic("expected", expected)
        seen = (
            expected[np.flatnonzero(country.studied)]
            + pm.Normal("shared") * country.se * shared_error**0.5
        )
        pm.Normal(
            "y",
            seen,
            pm.math.sqrt(area_sd**2 + (1 - shared_error) * country.se**2),
            observed=country.y,
        )
    return model


def sampled(
    country: Country, shared_error: float, draws: int, seed: int, progress: Progress | None
) -> Posterior:
    import pymc as pm

    def on_draw(trace: Any, draw: Any) -> None:
        if progress and not draw.draw_idx % 50:
            progress(draw.chain + draw.draw_idx / (TUNING + draws), CHAINS)

    logging.getLogger("pymc").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", "PyTensor could not link to a BLAS")  # Numba needs none.
    trace = pm.sample(
        draws,
        tune=TUNING,
        chains=CHAINS,
        cores=1,
        target_accept=0.9,
        nuts_sampler="pymc",
        compile_kwargs={"mode": "NUMBA"},
        progressbar=False,
        compute_convergence_checks=False,
        callback=on_draw,
        random_seed=seed,
        model=built(country, shared_error),
    )
    found = [
        trace.posterior[name].values for name in ("expected", "area_sd", "region_sd", "shared")
    ]
    r_hat = max(convergence(chains)[1] for chains in (found[0].mean(2), *found[1:]))
    expected, area_sd, region_sd, shared = (
        values.reshape(-1, *values.shape[2:]) for values in found
    )
    return Posterior(expected, area_sd, region_sd, shared, r_hat)


def true_shares(
    country: Country, posterior: Posterior, shared_error: float, rng: np.random.Generator
) -> Floats:
    """By draw and area, on the logit scale.

    A site lies between its own estimate and its region's mean.
    """
    mean = posterior.expected.copy()
    variance = np.tile(posterior.area_sd[:, None] ** 2, len(country.adults))
    own = (1 - shared_error) * country.se**2
    pull = variance[:, country.studied] / (variance[:, country.studied] + own)
    measured = country.y - posterior.shared[:, None] * country.se * shared_error**0.5
    mean[:, country.studied] += pull * (measured - mean[:, country.studied])
    variance[:, country.studied] *= 1 - pull
    return np.asarray(rng.normal(mean, np.sqrt(variance)))


def left_out(country: Country, posterior: Posterior, shared_error: float) -> Floats:
    """For each site, the median and 95% limits of its estimate as the other sites predict it.

    Given the two SDs the model is normal, and this has a closed form. Their draws are reweighted
    for each site, to forget it.
    """
    y = country.y - logit(MEAN_SHARE)
    se = country.se
    every = max(1, len(posterior.area_sd) // _CHECKED_DRAWS)
    regions = np.eye(country.regions)[country.region[country.studied]] * (country.regions > 1)
    means, sds = [], []
    for area_sd, region_sd in zip(
        posterior.area_sd[::every], posterior.region_sd[::every], strict=True
    ):
        common = np.column_stack(
            [
                0 * y + MEAN_SD,
                region_sd * regions,
                SLOPE_SD * country.x[country.studied],
                se * shared_error**0.5,
            ]
        )
        own = area_sd**2 + (1 - shared_error) * se**2
        scaled = common / own[:, None]
        # Woodbury's identity, so that the cost is linear in the sites.
        solved = np.linalg.solve(np.eye(common.shape[1]) + common.T @ scaled, scaled.T).T
        precision = 1 / own - (solved * scaled).sum(1)
        means.append(y - (y / own - solved @ (scaled.T @ y)) / precision)
        sds.append(precision**-0.5)
    mean, sd = np.array(means), np.array(sds)
    weights = softmax(((y - mean) / sd) ** 2 / 2 + np.log(sd), 0)
    low, high = np.full((2, 3, len(y)), [[[-20.0]], [[20.0]]])
    for _ in range(30):
        middle = (low + high) / 2
        below = (weights * ndtr((middle[:, None] - mean) / sd)).sum(1) < [[0.5], [0.025], [0.975]]
        low, high = np.where(below, middle, low), np.where(below, high, middle)
    return np.asarray(low.T + logit(MEAN_SHARE))
