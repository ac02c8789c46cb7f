"""A survey's weights, clusters and strata, and the variance that they imply."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from hpwidgets.core.arrays import Floats, Ints
from hpwidgets.core.sheet import Role, Sheet

ROLES = {
    "weight": Role(
        "the survey weight", [r"(\w+ )?\w*(weights?|wgt)|wt|pw|poids|peso|ponderation|ponderador"]
    ),
    "cluster": Role(
        "the cluster",
        [
            r"(cluster|psu|ea|enumeration area|grappe|conglomerado|tree)( (id|code|number|no))?",
            "seed (id|code|number|no)",
        ],
    ),
    "stratum": Role("the stratum", ["(stratum|strata|strate|estrato)( (id|code))?"]),
}


@dataclass(frozen=True, eq=False, repr=False)
class Design:
    """Each person's weight and cluster, and each cluster's stratum. Clusters are by stratum."""

    weights: Floats
    cluster: Ints
    stratum: Ints

    @classmethod
    def of(cls, sheet: Sheet) -> Self:
        """Without clusters, each person is one."""
        roles, count = sheet.roles, len(sheet)
        weights = np.ones(count)
        if "weight" in roles:
            weights = sheet.numbers(roles["weight"], "Enter this person's weight.")
            sheet.refuse(
                (weights < 0) | (weights.max() <= 0),
                "A weight must be above 0. Correct it.",
                roles["weight"],
            )
        strata, clusters = (
            sheet.filled_categories(roles[role]).codes if role in roles else otherwise
            for role, otherwise in (
                ("stratum", np.zeros(count, np.intp)),
                ("cluster", np.arange(count)),
            )
        )
        keys, cluster = np.unique(strata * count + clusters, return_inverse=True)
        alone = np.bincount(keys // count)[strata] == 1
        message = (
            "This is the only cluster of its stratum, so its error is unknown. Merge the stratum "
            "with a neighbour."
        )
        sheet.refuse(alone, message, roles.get("stratum", roles.get("cluster")))
        return cls(weights, cluster, keys // count)

    @cached_property
    def sizes(self) -> Ints:
        """The clusters in each stratum."""
        return np.bincount(self.stratum)

    @property
    def df(self) -> int:
        return len(self.stratum) - len(self.sizes)

    def totals(self, values: Floats) -> Floats:
        """For each row of values by person, its weighted total by cluster."""
        return np.array(
            [np.bincount(self.cluster, self.weights * row, len(self.stratum)) for row in values]
        )

    def variance(self, totals: Floats) -> float:
        """Of the sum of these cluster totals."""
        sizes = self.sizes[self.stratum]
        centred = totals - np.bincount(self.stratum, totals)[self.stratum] / sizes
        return float(sizes / (sizes - 1) @ centred**2)

    def resample(self, rng: np.random.Generator, count: int) -> Floats:
        """By replicate, each cluster's factor in the rescaled bootstrap of Rao, Wu and Yue."""
        sizes, clusters = self.sizes, len(self.stratum)
        drawn_in = np.repeat(np.arange(len(sizes)), sizes - 1)
        drawn = (sizes.cumsum() - sizes)[drawn_in] + (
            rng.random((count, len(drawn_in))) * sizes[drawn_in]
        ).astype(np.intp)
        times = np.bincount(
            (drawn + clusters * np.arange(count)[:, None]).ravel(), minlength=count * clusters
        )
        return np.asarray(times.reshape(count, clusters) * (sizes / (sizes - 1))[self.stratum])
