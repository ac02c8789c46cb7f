"""A simulated district, with a household survey and a sample of its hidden group."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import check_between, check_whole
from hpwidgets.core.replicates import DEFAULT_SEED, checked_seed

if TYPE_CHECKING:
    import pandas as pd

SHARES = {
    "teachers": 0.012,
    "nurses": 0.004,
    "police": 0.003,
    "drivers": 0.009,
    "tailors": 0.006,
    "widowers": 0.008,
    "twins": 0.02,
    "new_mothers": 0.03,
    "named_grace": 0.007,
    "named_joseph": 0.011,
}
MEAN_DEGREE = 150


@dataclass(frozen=True, eq=False, repr=False)
class District:
    """The tables that `read_scale_up` and `generalised_scale_up` take. The truth is `hidden`."""

    total: int
    hidden: int
    households: "pd.DataFrame"
    known: "pd.DataFrame"
    members: "pd.DataFrame"

    def __repr__(self) -> str:
        return f"A simulated district of {self.total:,}, with {self.hidden:,} sex workers."


def simulate_scale_up(
    total: int = 200_000,
    hidden: int = 3000,
    *,
    clusters: int = 50,
    visibility: float = 0.6,
    popularity: float = 0.8,
    clumping: float = 0.5,
    seed: int = DEFAULT_SEED,
) -> District:
    """A survey of 20 households in each cluster, and of 200 members.

    Network sizes are log-normal. `clumping` is the SD of the log of how many members are known,
    between clusters and again between the people in one.
    """
    import pandas as pd

    check_whole(total, "The total", 10_000, 10**9)
    check_whole(hidden, "The hidden group's size", 1, total // 5)
    check_whole(clusters, "The number of clusters", 4, 10_000)
    check_between(visibility, "Visibility", 0.01, 1)
    check_between(popularity, "The popularity ratio", 0.05, 5)
    check_between(clumping, "Clumping", 0, 3)
    rng, cluster = np.random.default_rng(checked_seed(seed)), np.repeat(np.arange(clusters), 20)

    def varied(sd: float, count: int) -> Floats:
        return np.asarray(rng.lognormal(-(sd**2) / 2, sd, count))

    degree = MEAN_DEGREE * varied(0.6, len(cluster))
    households = {"cluster": cluster + 1, "weight": varied(0.3, clusters).round(3)[cluster]}
    households |= {
        name: rng.poisson(degree * share * varied(0.3, len(cluster)))
        for name, share in SHARES.items()
    }
    nearness = varied(clumping, clusters)[cluster] * varied(clumping, len(cluster))
    households["sex_workers"] = rng.poisson(
        degree * nearness * hidden / total * visibility * popularity
    )
    members, own = {}, popularity * MEAN_DEGREE * varied(0.6, 200)
    for name, share in SHARES.items():
        members[f"know_{name}"] = rng.poisson(own * share)
        members[f"aware_{name}"] = rng.binomial(members[f"know_{name}"], visibility)
    known = pd.DataFrame(
        {"group": list(SHARES), "size": [round(total * share) for share in SHARES.values()]}
    )
    return District(total, hidden, pd.DataFrame(households), known, pd.DataFrame(members))
