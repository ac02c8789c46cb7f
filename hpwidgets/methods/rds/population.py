"""A simulated hidden population with its network, and RDS surveys of it."""

import heapq
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any

import numpy as np

from hpwidgets.core.arrays import Bools, Floats, Ints
from hpwidgets.core.errors import InputError, check_between, check_whole
from hpwidgets.core.replicates import DEFAULT_SEED, checked_seed
from hpwidgets.methods.rds.read import read_rds
from hpwidgets.methods.rds.survey import Survey

if TYPE_CHECKING:
    import pandas as pd

MAX_SIZE = 1_000_000
REACH = {"got_object": 0.15, "used_service": 0.25, "at_event": 0.10}
COUPONS, RETURNED, DAYS_TO_RETURN = 3, 0.6, 5
_OPENING_DAY = date(2025, 3, 3)


@dataclass(frozen=True, eq=False, repr=False)
class RdsPopulation:
    """Person p knows `contacts[first[p]:first[p + 1]]`. `traits` are by person."""

    contacts: Ints
    first: Ints
    traits: Mapping[str, Ints]

    def __len__(self) -> int:
        return len(self.first) - 1

    @property
    def degrees(self) -> Ints:
        return np.diff(self.first)

    @property
    def prevalence(self) -> float:
        return float(self.traits["hiv"].mean())

    @property
    def counts(self) -> dict[str, int]:
        """How many got the object, used the service and came to the event."""
        return {name: int(self.traits[name].sum()) for name in REACH}

    def __repr__(self) -> str:
        return (
            f"A simulated population of {len(self):,}, who know {self.degrees.mean():.0f} others "
            f"on average; {self.prevalence:.0%} live with HIV."
        )

    def table(
        self,
        sample_size: int = 400,
        *,
        seeds: int = 8,
        misreporting: float = 0,
        seeds_with_hiv: bool = False,
        seed: int = DEFAULT_SEED,
    ) -> "pd.DataFrame":
        """A survey's file. Seeds are drawn by degree, and more are added if the chains die out.

        With `misreporting`, the log of each network size has an error of that SD, and sizes above
        10 are rounded to fives.
        """
        import pandas as pd

        check_whole(sample_size, "The sample size", 10, max(10, int(0.9 * len(self))))
        check_whole(seeds, "The number of seeds", 1, sample_size // 2)
        check_between(misreporting, "Misreporting", 0, 2)
        rng = np.random.default_rng([1, checked_seed(seed)])
        odds = (self.degrees + 1e-9) * (self.traits["hiv"] + 1e-9 if seeds_with_hiv else 1)
        people, recruiters, days = self._recruit(sample_size, seeds, by_odds(odds, rng), rng)
        sizes: Floats = self.degrees[people] * rng.lognormal(0, misreporting, sample_size)
        sizes = np.where((sizes > 10) & (misreporting > 0), 5 * np.round(sizes / 5), sizes)
        columns = {
            "id": np.arange(1, sample_size + 1),
            "recruiter_id": [str(place + 1) if place >= 0 else "" for place in recruiters],
            "date": [str(_OPENING_DAY + timedelta(day)) for day in days.tolist()],
            "network_size": np.maximum(sizes.round(), 1).astype(int),
        }
        return pd.DataFrame(columns | {name: trait[people] for name, trait in self.traits.items()})

    def survey(self, sample_size: int = 400, **options: Any) -> Survey:
        """The same as `table`, with its options, read and linked."""
        return read_rds(self.table(sample_size, **options))

    def _recruit(
        self, sample_size: int, seeds: int, candidates: Ints, rng: np.random.Generator
    ) -> Ints:
        """Who came, from whom and on what day. A coupon goes to a contact who has none yet."""
        taken: Bools = np.zeros(len(self), dtype=bool)
        spare = (person for person in candidates.tolist() if not taken[person])
        waiting = [(0.0, next(spare), -1) for _ in range(seeds)]
        heapq.heapify(waiting)
        taken[[person for _, person, _ in waiting]] = True
        interviews, now = [], 0.0
        for place in range(sample_size):
            now, person, recruiter = heapq.heappop(waiting) if waiting else (now, next(spare), -1)
            taken[person] = True
            interviews.append((person, recruiter, int(now)))
            known = self.contacts[self.first[person] : self.first[person + 1]]
            for recruit in rng.permutation(known[~taken[known]])[: rng.binomial(COUPONS, RETURNED)]:
                taken[recruit] = True
                heapq.heappush(
                    waiting, (now + rng.exponential(DAYS_TO_RETURN), int(recruit), place)
                )
        return np.array(interviews).T


def by_odds(odds: Floats, rng: np.random.Generator) -> Ints:
    """Everyone, in the order of draws without replacement in proportion to `odds`."""
    return np.argsort(rng.exponential(size=len(odds)) / odds)


def simulate_population(
    size: int = 3000,
    *,
    prevalence: float = 0.2,
    homophily: float = 0.3,
    activity: float = 1.4,
    mean_degree: float = 12,
    seed: int = DEFAULT_SEED,
) -> RdsPopulation:
    """People on a random network, in which a share `homophily` of ties keep to one HIV status.

    Those with HIV know `activity` times as many others. Objects are handed out at random, the
    service draws those with HIV, and the event draws its users.
    """
    check_whole(size, "The population size", 50, MAX_SIZE)
    check_between(prevalence, "The prevalence", 0.01, 0.99)
    check_between(homophily, "Homophily", 0, 1)
    check_between(activity, "The activity ratio", 0.2, 5)
    check_between(mean_degree, "The mean degree", 3, 50)
    if size * mean_degree > 15 * MAX_SIZE:
        raise InputError("That is over 15 million ties. Lower the size or the mean degree.")
    rng = np.random.default_rng([0, checked_seed(seed)])
    hiv = (rng.permutation(size) < round(prevalence * size)).astype(np.intp)
    relative = np.where(hiv, activity, 1.0)
    # Negative binomial, above a floor of one tie.
    wanted = 1 + rng.poisson(
        rng.gamma(4, (mean_degree * relative / relative.mean() - 1).clip(0.1) / 4)
    )
    ends = rng.permutation(np.repeat(np.arange(size), wanted))
    pool = np.where(rng.random(len(ends)) < homophily, hiv[ends], 2)
    pairs = ends[np.argsort(pool, kind="stable")][: len(ends) // 2 * 2].reshape(-1, 2)
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    ties = np.unique(np.concatenate([pairs @ [size, 1], pairs @ [1, size]]))

    traits = {"hiv": hiv, "age": (18 + rng.gamma(3, 3.5 + hiv)).astype(np.intp)}
    for name, share in REACH.items():
        odds = {
            "used_service": 1 + 2.0 * hiv,
            "at_event": 1 + 5.0 * traits.get("used_service", hiv),
        }
        traits[name] = np.zeros(size, dtype=np.intp)
        traits[name][by_odds(odds.get(name, np.ones(size)), rng)[: round(share * size)]] = 1
    return RdsPopulation(ties % size, np.searchsorted(ties // size, np.arange(size + 1)), traits)
