"""A simulated population whose truth is known, to draw samples from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hpwidgets.core.arrays import Floats, Ints
from hpwidgets.core.errors import InputError, check_whole
from hpwidgets.core.replicates import DEFAULT_SEED, checked_seed
from hpwidgets.methods.multiplicity.read import read_multiplicity
from hpwidgets.methods.multiplicity.sample import MultiplicitySample

MAX_SIZE = 2_000_000
MAX_TIES = 10_000_000
MAX_DRAWS = 20_000_000
DISTRICTS = ("East", "North", "South", "West")


@dataclass(frozen=True, eq=False, repr=False)
class NetworkPopulation:
    """`units` is the whole frame, and `links` every tie. Ids are positions, counted from 1."""

    units: pd.DataFrame
    links: pd.DataFrame

    @cached_property
    def size(self) -> int:
        return int(self.links["person"].nunique())

    def w(self, stated: Floats | None = None) -> Floats:
        """Each unit's sum of 1 / multiplicity, true or as `stated` for each tie."""
        m = self.links["multiplicity"].to_numpy() if stated is None else stated
        return np.bincount(self.links["unit"] - 1, 1 / m, len(self.units)).astype(float)

    def as_stated(self, reported: float, say_one: float) -> Floats:
        """Multiplicities that give each tie's average worth under these errors of reporting.

        A share `reported` of ties come to light, and a share `say_one` of those state 1.
        """
        worth = say_one + (1 - say_one) / self.links["multiplicity"].to_numpy()
        return np.asarray(1 / (reported * worth))

    def draws(self, n: int, count: int, seed: int | np.random.Generator = DEFAULT_SEED) -> Ints:
        """`count` simple random samples (rows) of `n` units, by position."""
        check_whole(n, "The number of units sampled", 1, len(self.units))
        check_whole(count, "The number of samples", 1, MAX_DRAWS // n)
        rng = np.random.default_rng(seed)
        return np.array([rng.choice(len(self.units), n, replace=False) for _ in range(count)])

    def tables(
        self, n: int, seed: int | np.random.Generator = DEFAULT_SEED
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The units and the reports of one simple random sample."""
        units = self.units.iloc[np.sort(self.draws(n, 1, seed)[0])]
        return units, self.links[self.links["unit"].isin(units["unit"])]

    def sample(self, n: int, seed: int | np.random.Generator = DEFAULT_SEED) -> MultiplicitySample:
        return read_multiplicity(*self.tables(n, seed), self.units)

    def __repr__(self) -> str:
        return (
            f"{self.size:,} simulated people, with {len(self.links):,} ties to "
            f"{len(self.units):,} units."
        )


def simulate_network(
    units: int = 400,
    people: int = 900,
    *,
    other_ties: float = 1.2,
    skew: float = 1.0,
    noise: float = 0.3,
    seed: int = DEFAULT_SEED,
) -> NetworkPopulation:
    """People choose one unit and, on average, `other_ties` more, by the units' caseloads.

    `skew` is the standard deviation of the log caseload, and `noise` that of each unit's log
    appeal beyond it. With one seed, only the further ties change with `other_ties`.
    """
    check_whole(units, "The number of units", 2, MAX_SIZE)
    check_whole(people, "The number of people", 1, MAX_SIZE)
    checked_seed(seed)
    settings = (other_ties, skew, noise)
    if not all(isinstance(v, int | float) and v >= 0 for v in settings) or max(skew, noise) > 5:
        raise InputError("other_ties is 0 or more, and skew and noise lie from 0 to 5.")
    if people * (1 + other_ties) > MAX_TIES:
        raise InputError(f"That would be over {MAX_TIES:,} ties. Use fewer people or ties.")
    rng = np.random.default_rng(seed)
    caseload = np.ceil(rng.lognormal(3.5, skew, units)).astype(int)
    district = np.array(DISTRICTS)[rng.integers(len(DISTRICTS), size=units)]
    outreach = (rng.random(units) < 0.3).astype(int)
    appeal = caseload * 1.4**outreach * rng.lognormal(0, noise, units)
    hiv = np.where(rng.random(people) < 0.25, "positive", "negative")

    def choices(count: int) -> Ints:
        return rng.choice(units, count, p=appeal / appeal.sum())

    first = choices(people)
    further = np.repeat(np.arange(people), rng.poisson(other_ties, people))
    person = np.concatenate([np.arange(people), further])
    unit, person = np.divmod(
        np.unique(np.concatenate([first, choices(len(further))]) * people + person), people
    )
    frame = {"district": district, "caseload": caseload, "outreach": outreach}
    ties = {"person": person + 1, "multiplicity": np.bincount(person)[person], "hiv": hiv[person]}
    return NetworkPopulation(
        pd.DataFrame({"unit": np.arange(1, units + 1)} | frame),
        pd.DataFrame({"unit": unit + 1} | ties),
    )
