"""The exercises of the lesson on multiplicity sampling."""

from typing import TYPE_CHECKING

import hpwidgets as hp
from hpwidgets.lessons.exercise import Exercise

if TYPE_CHECKING:
    from hpwidgets.methods.multiplicity.sample import MultiplicitySample

POSITIVE = "hiv = positive"


def _clinics() -> "MultiplicitySample":
    tables = ("units", "links", "frame")
    return hp.read_multiplicity(*(hp.data_path(f"clinic_{name}_simulated.csv") for name in tables))


def _with_covariates(*names: str) -> float:
    return hp.regression_total(hp.multiplicity_regression(_clinics(), names)).se or 0


EXERCISES = {
    "ten venues": Exercise(
        lambda: 200 / 10 * (1 + 1 / 2 + 1 / 2 + 1 / 4),
        "Add 1 / multiplicity over the reports, and multiply by M / n.",
        {
            "That is the naive count. Divide each report by its multiplicity.": lambda: 20 * 4,
            "The venues that reported nobody count too: n is 10.": lambda: 200 / 2 * 2.25,
            "A person who is reported twice counts twice, as a half each time.": lambda: 20 * 1.75,
        },
    ),
    "living with hiv": Exercise(
        lambda: hp.multiplicity_total(_clinics(), POSITIVE).estimate,
        f'Give multiplicity_total the subgroup "{POSITIVE}".',
        {
            "That is everyone. Name the subgroup.": lambda: (
                hp.multiplicity_total(_clinics()).estimate
            )
        },
    ),
    "two covariates": Exercise(
        lambda: _with_covariates("caseload", "outreach"),
        "Fit both covariates, pass the fit to regression_total, and read .se.",
        {
            "That is the total with no covariate.": lambda: (
                hp.multiplicity_total(_clinics()).se or 0
            ),
        },
        tolerance=0.002,
    ),
}
