"""The practice city: a simulated population of hidden size, and the studies that money can buy."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from hpwidgets.core.arrays import Bools, Floats
from hpwidgets.core.errors import InputError, check_choice, check_whole
from hpwidgets.core.estimate import SizeEstimate, paragraphs
from hpwidgets.core.rounding import rounded
from hpwidgets.methods.capture.averaging import model_average
from hpwidgets.methods.capture.read import read_captures
from hpwidgets.methods.mapping.estimate import mapping_size
from hpwidgets.methods.mapping.read import read_hot_spots
from hpwidgets.methods.mapping.town import mapping_study
from hpwidgets.methods.rds.estimates import rds_estimate
from hpwidgets.methods.rds.multiplier import multiplier
from hpwidgets.methods.rds.population import by_odds, simulate_population
from hpwidgets.methods.rds.read import read_rds
from hpwidgets.methods.rds.sspse.estimate import sspse
from hpwidgets.methods.rds.survey import Survey
from hpwidgets.methods.scaleup.estimate import scale_up
from hpwidgets.methods.scaleup.population import MEAN_DEGREE, simulate_scale_up
from hpwidgets.methods.scaleup.read import read_scale_up

if TYPE_CHECKING:
    import pandas as pd

BUDGET, WOMEN, ADULTS = 100, 250_000, 500_000


@dataclass(frozen=True)
class Offer:
    """What a study costs in thousands, what its field team reports, and what really biases it."""

    name: str
    cost: int
    notes: str
    bias: str
    needs_survey: bool = False


OFFERS = {
    "survey": Offer(
        "RDS survey, with SS-PSE",
        45,
        "400 women were interviewed. All the seeds came from hot spots, and many network sizes "
        "end in 0 or 5.",
        "Its chains seldom left the hot spots, and a small sample says little beyond the prior.",
    ),
    "object": Offer(
        "Unique object multiplier",
        12,
        "Outreach workers handed out the key rings on their usual rounds.",
        "The key rings and the survey both favoured the hot spots, so it tends to be low.",
        True,
    ),
    "service": Offer(
        "Service multiplier",
        4,
        "The clinic's register has no unique codes, and some patients give a new name at each "
        "visit.",
        "The register counts some women twice, so it tends to be high.",
        True,
    ),
    "event": Offer(
        "Event multiplier",
        8,
        "Another group held a similar party in the same month.",
        "Some said yes who were at the other party, so it tends to be low.",
        True,
    ),
    "capture": Offer(
        "Capture-recapture",
        30,
        "Three teams made lists, all by walking the same streets at night.",
        "Women who are easy to find were on several lists, and others on none, so it is too low.",
    ),
    "mapping": Offer(
        "Mapping",
        20,
        "Teams counted for a week at two hot spots in five. Nobody asked women how many they use.",
        "It counts a woman at each of her hot spots, and misses those who use none unless the "
        "survey measures them.",
    ),
    "scale-up": Offer(
        "Network scale-up",
        40,
        "1,000 households answered. The visibility was borrowed from a study in another country.",
        "The borrowed visibility is not this city's, and may err either way.",
    ),
}


class PracticeCity:
    """`.run(study)` spends the `.budget`, and `.reveal()` ends the game.

    The same `number` is the same city, with the same findings, for every team.
    """

    def __init__(self, number: int = 1) -> None:
        check_whole(number, "The city's number", 1, 10**6)
        self.number, self.is_revealed = number, False
        self.estimates: dict[str, SizeEstimate] = {}
        rng = self._stream(0)
        self._size = round(float(np.exp(rng.uniform(np.log(2000), np.log(9000)))))
        self.guess = rounded(self._size * rng.lognormal(0, 0.45), 1)
        # The network's two communities are those who use hot spots, and those who work online.
        self._people = simulate_population(
            self._size, prevalence=rng.uniform(0.6, 0.8), homophily=0.8, seed=number
        )
        self._outdoors: Bools = self._people.traits["hiv"] == 1
        self._reach: Floats = rng.lognormal(0, 0.6, self._size) * np.where(self._outdoors, 1, 0.15)

    def _stream(self, part: int) -> np.random.Generator:
        return np.random.default_rng([self.number, 7, part])

    @property
    def budget(self) -> int:
        """What is left, in thousands."""
        return BUDGET - sum(OFFERS[study].cost for study in self.estimates)

    @property
    def offers(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(
            [(o.name, o.cost, o.needs_survey) for o in OFFERS.values()],
            list(OFFERS),
            ["name", "cost", "needs the survey"],
        )

    @property
    def briefing(self) -> str:
        return (
            f"City {self.number} is simulated. It has {WOMEN:,} women aged 15 to 49, and the "
            f"health office guesses that about {self.guess:,.0f} sell sex, some at hot spots and "
            f"some online. You have {self.budget} thousand left to find out."
        )

    def why_not(self, study: str) -> str:
        """Empty if the study can be run."""
        offer = OFFERS[study]
        reasons = {
            "The truth has been revealed.": self.is_revealed,
            "It has been run.": study in self.estimates,
            "It needs the survey first.": offer.needs_survey and "survey" not in self.estimates,
            f"It costs {offer.cost} thousand, and {self.budget} are left.": offer.cost
            > self.budget,
        }
        return next((reason for reason, holds in reasons.items() if holds), "")

    def run(self, study: str) -> SizeEstimate:
        """Its estimate, with the field team's notes as its reason."""
        check_choice(study, OFFERS, "study")
        if study not in self.estimates:
            if reason := self.why_not(study):
                raise InputError(reason)
            ways: dict[str, Callable[[], SizeEstimate]] = {
                "survey": lambda: sspse(self._survey, self.guess).renamed("SS-PSE"),
                "capture": self._capture,
                "mapping": self._mapping,
                "scale-up": self._scale_up,
            }
            found = (
                ways[study]()
                if study in ways
                else multiplier(self._counted[study][0], self._survey, study)
            )
            name = found.name if study == "survey" else OFFERS[study].name
            self.estimates[study] = replace(found, name=name, rationale=OFFERS[study].notes)
        return self.estimates[study]

    def reveal(self) -> int:
        self.is_revealed = True
        return self._size

    @cached_property
    def _counted(self) -> dict[str, tuple[int, Bools]]:
        """For each multiplier, the count on paper and who would say yes."""
        rng, size = self._stream(1), self._size

        def chosen(count: int, odds: Floats) -> Bools:
            return np.isin(np.arange(size), by_odds(odds, rng)[:count])

        patients, guests = round(0.22 * size), round(0.07 * size)
        return {
            "object": (500, chosen(500, self._reach)),
            "service": (
                round(patients * rng.uniform(1.3, 1.9)),
                chosen(patients, self._reach**0.3),
            ),
            "event": (guests, chosen(guests, self._reach) | (rng.random(size) < 0.04)),
        }

    @cached_property
    def _survey(self) -> Survey:
        traits = {"hiv": self._people.traits["hiv"]} | {
            name: yes.astype(np.intp) for name, (_, yes) in self._counted.items()
        }
        table = replace(self._people, traits=traits).table(
            400, misreporting=0.3, seeds_with_hiv=True, seed=self.number
        )
        return read_rds(table.rename(columns={"hiv": "outdoors"}))

    def _capture(self) -> SizeEstimate:
        import pandas as pd

        rng, odds = self._stream(2), self._reach * 500 / self._reach.sum()
        listed = rng.random((self._size, 3)) < (odds / (1 + odds))[:, None]
        lists = pd.DataFrame(listed[listed.any(1)], columns=["list 1", "list 2", "list 3"])
        return model_average(read_captures(lists), largest=WOMEN / 10)

    def _mapping(self) -> SizeEstimate:
        found, use_sites = mapping_study(lambda: self._outdoors, self._stream(3)), None
        if "survey" in self.estimates:
            share = rds_estimate(self._survey, "outdoors").as_estimate(1)
            use_sites = (share.estimate, share.lower, share.upper) if share.lower else None
        return mapping_size(read_hot_spots(found.table), on_list=found.on_list, use_sites=use_sites)

    def _scale_up(self) -> SizeEstimate:
        """Each woman's aware contacts are among the adults, of whom the survey meets some."""
        rng, district = self._stream(4), simulate_scale_up(ADULTS, self._size, seed=self.number)
        aware = rng.poisson(MEAN_DEGREE * rng.uniform(0.3, 0.9) * np.where(self._outdoors, 1, 0.4))
        households = district.households
        knows = households[district.known["group"]].sum(axis=1).to_numpy() + 1.0
        met = rng.binomial(aware, len(households) / ADULTS).sum()
        households = households.assign(sex_workers=rng.multinomial(met, knows / knows.sum()))
        survey = read_scale_up(households, district.known, ADULTS, missing_codes=[])
        return scale_up(survey, "sex_workers", visibility=(0.5, 0.35, 0.65))

    def __repr__(self) -> str:
        return self.briefing

    def _repr_html_(self) -> str:
        return paragraphs(self.briefing)
