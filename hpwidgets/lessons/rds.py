"""The exercises of the lessons on RDS estimation, multipliers and SS-PSE."""

from typing import TYPE_CHECKING

import hpwidgets as hp
from hpwidgets.lessons import town
from hpwidgets.lessons.exercise import Exercise

if TYPE_CHECKING:
    from hpwidgets.methods.rds.survey import Survey


def _share(survey: "Survey", variable: str, method: str = "ss") -> float:
    return (
        hp.rds_estimate(survey, variable, method, town.SIZE, replicates=0).as_estimate(1).estimate
    )


EXERCISES = {
    "four people": Exercise(
        lambda: (1 / 20 + 1 / 10) / (1 / 20 + 1 / 10 + 1 / 5 + 1 / 2),
        "Add 1 / network size over those with HIV, and divide by the same sum over everyone.",
        {
            "That is the sample's share. Weight each person by 1 / network size.": lambda: 0.5,
            "The weight is 1 / network size, not the size itself.": lambda: 30 / 37,
        },
    ),
    "reached by the clinic": Exercise(
        lambda: _share(town.survey().where("hiv", 1), "used_service"),
        'Keep those with hiv = 1 by survey.where, and estimate "used_service" at level 1.',
        {
            "That is among everyone. Keep those with HIV.": lambda: _share(
                town.survey(), "used_service"
            ),
            "That is HIV among the clinic's users: the other way round.": lambda: _share(
                town.survey().where("used_service", 1), "hiv"
            ),
        },
        tolerance=0.003,
    ),
    "key rings": Exercise(
        lambda: 600 / 0.12,
        "Divide the count by the weighted share.",
        {
            "That uses the sample's share. Use the weighted one.": lambda: 600 / 0.15,
            "Divide by the share; do not multiply.": lambda: 600 * 0.12,
        },
    ),
    "how many objects": Exercise(
        lambda: hp.plan_multiplier(8000, sample_size=400, precision=0.3).objects,
        "Give plan_multiplier the guess, sample_size and precision=0.3, and read .objects.",
        {
            "That is for 25%. Ask for 0.3.": lambda: (
                hp.plan_multiplier(8000, sample_size=400).objects
            )
        },
    ),
    "a higher prior": Exercise(
        lambda: hp.sspse(town.survey(), 10_000).estimate,
        "Give sspse the town's survey and prior_median=10000.",
        {"That is the prior's median. Give the posterior's.": lambda: 10_000},
    ),
}
