"""What turns a sum of counts into a number of people. Each is a factor, with draws of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf

import numpy as np

from hpwidgets.core.arrays import Floats
from hpwidgets.core.effective import effective_count
from hpwidgets.core.errors import InputError, check_between, check_choice, check_whole
from hpwidgets.core.scales import Z_95
from hpwidgets.core.uncertain import Given, Uncertain
from hpwidgets.methods.mapping.read import HotSpots

DRAWS = 10_000
Generator = np.random.Generator
ASKED = {"hot spots": "people met at the hot spots", "population": "a survey of the population"}


@dataclass(frozen=True, eq=False)
class Factor:
    """`basis` says what it came from."""

    label: str
    value: float
    draws: Floats
    basis: str

    @property
    def is_exact(self) -> bool:
        return not np.ptp(self.draws)


def counted_error(spots: HotSpots, shared: float, rng: Generator) -> Floats:
    """Draws of the true sum over the one reported, if each range is a 95% interval.

    A `shared` part of each error's variance is common to all places, and does not cancel.
    """
    weights = 1 / spots.chance[spots.visited]
    sd = spots.doubt[spots.visited] / Z_95 * weights
    spread = np.sqrt(shared * sd.sum() ** 2 + (1 - shared) * (sd**2 / weights).sum()) / (
        weights @ spots.measured[spots.visited]
    )
    return rng.lognormal(0, spread, DRAWS)


def unvisited(spots: HotSpots, rng: Generator) -> Factor | None:
    """Visited places stand for the others of their kind, in proportion to any ranges."""
    seen = spots.visited
    counts, chance, kind = spots.measured[seen], spots.chance[seen], spots.kind[seen]
    if (chance == 1).all():
        return None
    weighted = counts / chance
    total = weighted.sum()
    if spots.guide is not None and (guide := spots.guide[seen] / chance).any():
        total, weighted = (
            total * spots.guide.mean() * len(spots) / guide.sum(),
            weighted - total / guide.sum() * guide,
        )
    members = np.bincount(kind)[kind]
    squares = (
        (1 - chance)
        * (weighted - np.bincount(kind, weighted)[kind] / members) ** 2
        * members
        / np.maximum(members - 1, 1)
    )
    rest, variance = max(total - counts.sum(), 0), squares.sum()
    draws = np.full(DRAWS, rest)
    if rest and variance:
        # Counts are skewed: a sample that missed the large places has a low total and variance.
        df = np.clip(2 * effective_count(squares), 1, len(counts) - 1)
        draws = rest * np.exp(np.sqrt(variance) / rest * rng.standard_t(df, DRAWS).clip(-20, 20))
    basis = f"{len(spots) - seen.sum():,} of {len(spots):,} were not visited"
    return Factor("Hot spots not visited", 1 + rest / counts.sum(), 1 + draws / counts.sum(), basis)


def share_reached(label: str, given: Given, what: str, rng: Generator) -> Factor:
    share = Uncertain.of(given, what, share=True)
    return Factor(label, 1 / share.value, 1 / share.draws(rng, DRAWS), f"{what}: {share}")


def mobility(
    sites_used: Mapping[int, int] | None,
    several: Given | None,
    sites_each: Given | None,
    asked: str | None,
    rng: Generator,
) -> Factor | None:
    """Someone who uses k places is counted k times, and is k times as likely to be met at one.

    So the factor is the mean of 1 / k among people met there, or 1 over a population's mean k.
    """
    if sites_used is None and several is None and sites_each is None:
        return None
    if (sites_used is None) == (several is None) or (several is None) != (sites_each is None):
        raise InputError(
            "For people who use several hot spots, give either how many named each number of them, "
            "or both the share who use several and their mean number."
        )
    if asked is None:
        raise InputError(
            "Say who was asked about the hot spots that they use: people met at hot spots, or a "
            "survey of the population. The formula differs.",
            python_hint='In Python, give asked="hot spots" or "population".',
        )
    check_choice(asked, ASKED, "source of answers called")
    met = asked == "hot spots"
    if sites_used is not None:
        if not isinstance(sites_used, Mapping):
            raise InputError(
                "Give how many people named each number of hot spots, such as {1: 60, 2: 30, 3: "
                "10}."
            )
        for number, people in sites_used.items():
            check_whole(number, "A number of hot spots used", 1, 1000)
            check_whole(people, "A number of people", 0, 10**7)
        numbers = np.array(list(sites_used), dtype=float)
        tally = np.array(list(sites_used.values()), dtype=float)
        check_between(tally.sum(), "The number of people asked", 10, inf)
        shares = np.vstack([tally / tally.sum(), rng.dirichlet(tally + 1e-9, DRAWS)])
        factors = shares @ (1 / numbers) if met else 1 / (shares @ numbers)
        basis = f"The answers of {tally.sum():,.0f}, from {ASKED[asked]}"
    else:
        share = Uncertain.of(several, "The share who use several", share=True, least=0)
        mean = Uncertain.of(sites_each, "Their mean number of hot spots", least=2)
        q, m = (np.append(given.value, given.draws(rng, DRAWS)) for given in (share, mean))
        # The mean of 1 / k is above 1 / m. This is its value if k - 2 is Poisson.
        extra = np.maximum(m - 2, 1e-4)
        factors = (
            1 - q + q * (extra + np.expm1(-extra)) / extra**2
            if met
            else 1 / (1 - q + q * m.clip(2))
        )
        basis = f"{share} use several, {mean} on average, from {ASKED[asked]}"
    return Factor("Counted at several hot spots", float(factors[0]), factors[1:], basis)


def turnover(years: float | None, duration: Given | None, rng: Generator) -> Factor | None:
    """In a steady population, 1 / duration of its size joins each year."""
    if years is None and duration is None:
        return None
    check_between(years, "With a duration, the period in years", 0.01, 50)
    stay = Uncertain.of(duration, "With a period, the mean duration in years", least=0.01, most=60)
    period = years or 0
    basis = f"Over {period:g} years, with a mean duration of {stay}"
    return Factor(
        "Joining during the period",
        1 + period / stay.value,
        1 + period / stay.draws(rng, DRAWS),
        basis,
    )
