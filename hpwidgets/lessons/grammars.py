"""The exercises of the two lessons on recruitment grammars."""

from typing import TYPE_CHECKING

import hpwidgets as hp
from hpwidgets.lessons.exercise import Exercise

if TYPE_CHECKING:
    from hpwidgets.methods.grammars.fit import GrammarFit


def _fit(model: str, attribute: str | None = None) -> "GrammarFit":
    return hp.fit_grammar(
        hp.encode(hp.read_rds(hp.data_path("tijuana_simulated.csv")), attribute), model
    )


def _seeds(model: str) -> float:
    return hp.plan_recruitment(_fit(model), 400, wanted=0.95).seeds_needed


def _binomial_success(with_coupons: int) -> float:
    model = hp.recruitment_model("M1_binomial", {"theta": 206 / with_coupons / 3}, coupons=3)
    return hp.plan_recruitment(model, 500).chance


EXERCISES = {
    "string chance": Exercise(
        lambda: 0.2 * 0.1 * 0.4,
        "Multiply one factor for each person with coupons: the chance of their number of recruits.",
        {
            'The ":" had no coupons, so it is not a failure and has no factor.': lambda: (
                0.2 * 0.1 * 0.4**2
            ),
            'The last "." had coupons and recruited nobody. That has a chance too.': lambda: (
                0.2 * 0.1
            ),
        },
    ),
    "dealer homophily": Exercise(
        lambda: 2 * (_fit("M2", "dealer").log_likelihood - _fit("M2C", "dealer").log_likelihood),
        'Encode "dealer", fit M2C and M2, and read the test\'s .statistic.',
        {
            "G is twice the difference in log-likelihood.": lambda: (
                _fit("M2", "dealer").log_likelihood - _fit("M2C", "dealer").log_likelihood
            )
        },
    ),
    "seeds": Exercise(
        lambda: _seeds("M1x2"),
        "Give plan_recruitment the fit, target=400 and wanted=0.95, and read .seeds_needed.",
        {
            "That is the binomial model's answer, which is too hopeful.": lambda: _seeds(
                "M1_binomial"
            )
        },
    ),
    "one more recruiter": Exercise(
        lambda: _binomial_success(145),
        "Theta is recruits / people with coupons / 3.",
        {"That is the chance with 144.": lambda: _binomial_success(144)},
        tolerance=0.003,
    ),
    "odds ratio": Exercise(
        lambda: (8 / 21) / (19 / 158),
        "Find the odds of a positive recruit for each kind of recruiter, and divide them.",
        {"That is the ratio of the two chances, not of their odds.": lambda: (8 / 29) / (19 / 177)},
    ),
}
