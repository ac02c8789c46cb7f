"""A SIMULATED survey with the margins that Poon and others (2009) published for Tijuana.

The study's own records are not public. Nobody here is a real person, and whatever a model finds
in this survey was put there by the constants below.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from hpwidgets.core.arrays import Ints
from hpwidgets.core.replicates import checked_seed
from hpwidgets.methods.grammars.forest import Forest
from hpwidgets.methods.grammars.model import recruitment_model

if TYPE_CHECKING:
    import pandas as pd

PEOPLE, SEEDS, WITHOUT_COUPONS = 221, 15, 77
# The paper's means (1.6 and 0.83), switch rates and seed states. The shapes are our choice.
HIDDEN_STATES = {
    "seed_2": 0,
    "p_1": (0.44, 0.02, 0.04, 0.50),
    "p_2": (0.32, 0.55, 0.11, 0.02),
    "switch_1": 0.21,
    "switch_2": 0,
}
# Recruiters in rows and recruits in columns, "no" (or SZN) first. The paper's proportions and
# intervals allow these whole numbers.
TABLES = {
    "site": ((159, 7), (2, 38)),
    "syphilis": ((158, 19), (21, 8)),
    "methamphetamine": ((3, 31), (40, 132)),
}
TOTALS = {"syphilis": 31, "methamphetamine": 177, "injects_at_home": 77}
RECENT_USERS, DEALERS, WOMEN_AT_HOME, WOMEN_ELSEWHERE = 106, 25, 12, 7
# Our choices, where the paper says only "assortative" and "mostly from recruiters of three".
PAIRS_ALIKE_AT_HOME, CROSSINGS_FROM_THREE = 132, 6
SEED = 399
"""Chosen from the first 400 for trees whose fits lie near the published ones."""


def simulate_tijuana(seed: int = SEED) -> "pd.DataFrame":
    """A simulated survey file for `read_rds`, of the same make as data/tijuana_simulated.csv."""
    import pandas as pd

    rng = np.random.default_rng(checked_seed(seed))
    model = recruitment_model("M1x2", HIDDEN_STATES)
    while True:
        forest = model.simulate(SEEDS, PEOPLE, seed=rng)
        if (len(forest), forest.censored.sum()) == (PEOPLE, WITHOUT_COUPONS):
            labels = {name: _laid_on(forest, name, rng) for name in (*TABLES, "injects_at_home")}
            if all(found.any() for found in labels.values()):
                break

    def among(eligible: Ints, count: int) -> Ints:
        scores = rng.random(PEOPLE) * eligible
        return np.asarray(scores >= np.sort(scores)[-count], dtype=np.intp)

    home = labels["injects_at_home"]
    labels["recent_methamphetamine"] = among(labels["methamphetamine"], RECENT_USERS)
    labels["dealer"] = among(np.ones_like(home), DEALERS)
    labels["sex"] = among(home, WOMEN_AT_HOME) + among(1 - home, WOMEN_ELSEWHERE)
    words = {"site": ("SZN", "CV"), "sex": ("man", "woman")}
    ids = np.array([*(f"SIM{number:03}" for number in range(1, PEOPLE + 1)), ""])
    return pd.DataFrame(
        {
            "id": ids[:-1],
            "recruiter_id": ids[forest.recruiter],
            "coupons_given": 3 * ~forest.censored,
            **{name: np.array(words.get(name, ("no", "yes")))[v] for name, v in labels.items()},
        }
    )


def _laid_on(forest: Forest, name: str, rng: np.random.Generator) -> Ints:
    """Labels that meet the attribute's targets, by annealing; all 0 if these trees allow none."""
    distance = _distance(forest, name)
    ends = np.arange(1, PEOPLE + 1)
    for person in reversed(np.flatnonzero(forest.recruiter >= 0)):
        ends[forest.recruiter[person]] = max(ends[forest.recruiter[person]], ends[person])
    labels = np.zeros(PEOPLE, dtype=np.intp)
    current = distance(labels)
    for which, whole, luck in rng.random((40_000, 3)):
        person, trial = int(which * PEOPLE), labels.copy()
        trial[person : ends[person] if whole < 0.5 else person + 1] ^= 1
        if (proposed := distance(trial)) <= current - 0.5 * np.log(luck):
            labels, current = trial, proposed
        if not current:
            return labels
    return np.zeros_like(labels)


def _distance(forest: Forest, name: str) -> Callable[[Ints], int]:
    recruits = np.flatnonzero(forest.recruiter >= 0)
    recruiters = forest.recruiter[recruits]
    of_three = np.bincount(recruiters)[recruiters] == 3

    def distance(labels: Ints) -> int:
        pairs = 2 * labels[recruiters] + labels[recruits]
        table = np.bincount(pairs, minlength=4)
        if name == "injects_at_home":
            off = abs(table[0] + table[3] - PAIRS_ALIKE_AT_HOME)
        else:
            off = np.abs(table - np.ravel(TABLES[name])).sum()
        if name == "site":
            return int(off + abs((pairs[of_three] == 1).sum() - CROSSINGS_FROM_THREE))
        return int(off + abs(labels.sum() - TOTALS[name]))

    return distance
