from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, logit
from scipy.stats import halfnorm, multivariate_normal

import hpwidgets as hp

pytestmark = pytest.mark.pymc
AREAS, TRUTH = hp.simulate_country(30, 12, seed=2)


def test_the_total_holds_the_truth_and_shared_errors_do_not_cancel():
    total = hp.national_total(AREAS, covariates="roads", draws=400)
    assert total.lower < TRUTH < total.upper
    assert total.table["studied"].sum() == 12
    whole = [hp.Area(f"A{n}", 1e5, (1000, 613, 1632)) for n in range(40)]
    apart, together = (hp.national_total(whole, shared_error=s, draws=400) for s in (0, 0.9))
    assert apart.upper / apart.lower < 1.25
    assert together.upper / together.lower == pytest.approx((1632 / 613) ** 0.9**0.5, rel=0.12)


def test_an_area_without_data_agrees_with_quadrature():
    """With one region, the model is normal given the SD between areas."""
    sizes, se = np.array([800, 1500, 1100, 2600, 950]), 0.25
    y = logit(sizes / 1e5)
    limits = 1e5 * expit(y[:, None] + 1.959964 * se * np.array([0, -1, 1]))
    areas = [hp.Area(f"A{n}", 1e5, tuple(size)) for n, size in enumerate(limits)]
    found = hp.national_total([*areas, hp.Area("New", 1e5)], draws=3000).areas[-1].size
    grid, density = np.linspace(-9, 0, 901), 0
    for sd in np.linspace(0.005, 3, 300):
        errors = se**2 * np.pad(0.5 + 0.5 * np.eye(5), (0, 1))
        joint = multivariate_normal(np.full(6, logit(0.01)), 4 + sd**2 * np.eye(6) + errors)
        density += halfnorm.pdf(sd, scale=0.75) * joint.pdf(np.c_[np.tile(y, (901, 1)), grid])
    wanted = np.interp([0.5, 0.025, 0.975], density.cumsum() / density.sum(), grid)
    assert logit(np.array(found) / 1e5) == pytest.approx(wanted, abs=0.13)


def test_a_site_unlike_the_rest_is_named():
    first = next(area for area in AREAS if area.size)
    odd = replace(first, size=tuple(size / 40 for size in first.size))
    total = hp.national_total([odd if area is first else area for area in AREAS], draws=200)
    assert first.name in total.check


@pytest.mark.parametrize(
    ("area", "words"),
    [
        (hp.Area("Kisa", 0), "number of adults"),
        (hp.Area("Kisa", 1e5, urban=40), "40% or 0.4"),
        (hp.Area("Kisa", 1000, (900, 800, 950)), "over half"),
        (hp.Area("Kisa", 1e5, (900, 950, 990)), "between its limits"),
    ],
)
def test_a_wrong_area_is_named(area, words):
    with pytest.raises(hp.InputError, match=f"Kisa.*{words}"):
        hp.national_total([*AREAS, area])
