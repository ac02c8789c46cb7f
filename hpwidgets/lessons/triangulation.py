"""The exercises of the triangulation lesson."""

from functools import cache
from math import log
from typing import TYPE_CHECKING

import hpwidgets as hp
from hpwidgets.core.scales import Z_95
from hpwidgets.lessons import town
from hpwidgets.lessons.exercise import Exercise

if TYPE_CHECKING:
    from hpwidgets.methods.triangulation.consensus import Consensus

_SIGMA = log(1600 / 950) / (2 * Z_95)


def _town_a(*, without: str = "", prior: "hp.Prior | None" = None) -> "Consensus":
    from hpwidgets.study.example import example_study

    six = example_study().consensus()
    return hp.triangulate([e for e in six.estimates if e.name != without], prior or six.prior)


@cache
def _with_hiv(method: str) -> float:
    size = hp.triangulate(town.estimates(), hp.Prior(median=town.GUESS, q75=2500)).estimate
    hiv = hp.rds_estimate(town.survey(), "hiv", method, round(size), replicates=0)
    return size * hiv.as_estimate(1).estimate


def _with_floor() -> "Consensus":
    return _town_a(prior=hp.Prior(median=800, q75=1110, lower=1000, upper=3000))


EXERCISES = {
    "scaled error": Exercise(
        lambda: _SIGMA / 0.6,
        "Take the width of the interval on the log scale, divide by 3.92, and by the score / 100.",
        {
            "That is the error before the score. Now divide by 0.6.": lambda: _SIGMA,
            "A lower score widens the error: divide by 0.6, do not multiply.": lambda: _SIGMA * 0.6,
            "Take logarithms of the limits first.": lambda: (1600 - 950) / (2 * Z_95) / 0.6,
            "Use the natural logarithm, np.log.": lambda: _SIGMA / 0.6 / log(10),
        },
    ),
    "without service 2": Exercise(
        lambda: _town_a(without="Service 2").estimate,
        "Leave Service 2 out of the list, keep the prior, and read .estimate.",
        {
            "That is the consensus of all six.": lambda: _town_a().estimate,
            "Pass the prior too.": lambda: _town_a(without="Service 2", prior=hp.Prior()).estimate,
        },
        tolerance=0.005,
    ),
    "budget": Exercise(
        lambda: (_town_a().field_calibrated or _town_a()).quantile(0.9),
        "Ask consensus.field_calibrated for the value with 90% of the probability below it.",
        {
            "That is the published model's. Use .field_calibrated.": lambda: _town_a().quantile(
                0.9
            ),
            "That has 90% of the probability above it.": lambda: (
                _town_a().field_calibrated or _town_a()
            ).quantile(0.1),
        },
        tolerance=0.003,
    ),
    "clinic count": Exercise(
        lambda: _with_floor().lower,
        "A count of distinct clients is a lower bound of the prior, not another estimate.",
        {
            "That is the median. The question asks for .lower.": lambda: _with_floor().estimate,
            "That is the limit without the new bound.": lambda: _town_a().lower,
        },
        tolerance=0.003,
    ),
    "medicines": Exercise(
        lambda: _with_hiv("ss"),
        "Multiply our town's consensus by the weighted share with HIV, as in lesson 4.",
        {"That uses the sample's share. Use the weighted one.": lambda: _with_hiv("mean")},
        tolerance=0.03,
    ),
}
