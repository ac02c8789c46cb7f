"""A simulated town of people who move between hot spots, and a mapping study of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import betaincinv

from hpwidgets.core.arrays import Bools, Ints
from hpwidgets.core.errors import check_between, check_whole
from hpwidgets.core.replicates import DEFAULT_SEED, checked_seed

if TYPE_CHECKING:
    import pandas as pd

KINDS = {"street": 0.6, "bar": 1.0, "lodge": 2.0}
Share = tuple[float, float, float]


@dataclass(frozen=True, eq=False, repr=False)
class MappingStudy:
    """What the field teams bring back, of a population whose true `size` is known.

    `table` has the listed hot spots, with informants' ranges for all and counts for some.
    `sites_used` are the answers of people met there. A survey gives the three shares, with limits,
    and `sites_used_in_survey`.
    """

    size: int
    table: "pd.DataFrame"
    sites_used: dict[int, int]
    sites_used_in_survey: dict[int, int]
    on_list: Share
    present: Share
    use_sites: Share

    def __repr__(self) -> str:
        return (
            f"A simulated town of {self.size:,} sex workers, with {len(self.table):,} hot spots "
            "on its list."
        )


def _share(answers: Bools) -> Share:
    yes, no = answers.sum() + 0.5, (~answers).sum() + 0.5
    middle, lower, upper = betaincinv(yes, no, [0.5, 0.025, 0.975]).round(3).tolist()
    return middle, lower, upper


def _tally(numbers: Ints) -> dict[int, int]:
    return {number: people for number, people in enumerate(np.bincount(numbers).tolist()) if people}


def simulate_mapping(
    size: int = 3000,
    *,
    hot_spots: int = 150,
    visited: float = 0.4,
    roaming: float = 0.8,
    use_sites: float = 0.7,
    informant_bias: float = 0.1,
    asked: int = 300,
    seed: int = DEFAULT_SEED,
) -> MappingStudy:
    """One week in a town. A tenth of its hot spots are on no list, and a fifth of their users away.

    People use 1 + `roaming` hot spots on average, and prefer the large ones. A count is of the
    different people at a hot spot that week. Informants share a bias, whose log has that SD.
    """
    check_whole(size, "The population size", 200, 10**6)
    check_whole(hot_spots, "The number of hot spots", 30, 20_000)
    check_between(visited, "The share visited", 0.05, 1)
    check_between(roaming, "Roaming", 0, 5)
    check_between(use_sites, "The share who use hot spots", 0.1, 1)
    check_between(informant_bias, "The informants' bias", 0, 1)
    check_whole(asked, "The number of people asked", 50, 10**5)
    rng = np.random.default_rng(checked_seed(seed))
    return mapping_study(
        lambda: rng.random(size) < use_sites,
        rng,
        hot_spots,
        visited,
        roaming,
        informant_bias,
        asked,
    )


def mapping_study(
    users: Callable[[], Bools],
    rng: np.random.Generator,
    hot_spots: int = 150,
    visited: float = 0.4,
    roaming: float = 0.8,
    informant_bias: float = 0.1,
    asked: int = 300,
) -> MappingStudy:
    """`users` says who uses hot spots. It is asked once the places have been drawn."""
    import pandas as pd

    kind = np.arange(hot_spots) % len(KINDS)
    draw = np.array(list(KINDS.values()))[kind] * rng.lognormal(0, 0.7, hot_spots)
    user = users()
    size = len(user)
    there = user & (rng.random(size) < 0.8)
    person = np.repeat(
        np.flatnonzero(there), 1 + rng.poisson(roaming * rng.gamma(2, 0.5, there.sum()))
    )
    person, spot = np.divmod(
        np.unique(person * hot_spots + rng.choice(hot_spots, len(person), p=draw / draw.sum())),
        hot_spots,
    )
    counts, used = np.bincount(spot, minlength=hot_spots), np.bincount(person, minlength=size)

    is_listed = rng.random(hot_spots) < 0.9
    counted = np.zeros(hot_spots, dtype=bool)
    for own in (np.flatnonzero(is_listed & (kind == k)) for k in range(len(KINDS))):
        counted[rng.permutation(own)[: max(2, round(visited * len(own)))]] = True
    said = counts * rng.lognormal(rng.normal(0, informant_bias) - 0.3**2 / 2, 0.3, hot_spots)
    table = pd.DataFrame(
        {
            "hot_spot": [f"H{n + 1}" for n in range(hot_spots)],
            "kind": np.array(list(KINDS))[kind],
            "low": (0.7 * said).round().astype(int),
            "high": (1.3 * said).round().astype(int),
            "count": pd.Series(counts, dtype="Int64").where(counted),
        }
    )
    met, surveyed = rng.choice(person[counted[spot]], asked), rng.integers(size, size=asked)
    shares = (is_listed[rng.choice(spot, asked)], there[surveyed][user[surveyed]], user[surveyed])
    on_list, present, any_site = map(_share, shares)
    return MappingStudy(
        size,
        table[is_listed].reset_index(drop=True),
        _tally(used[met]),
        _tally(used[surveyed][there[surveyed]]),
        on_list,
        present,
        any_site,
    )
