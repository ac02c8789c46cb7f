"""How many objects and interviews a multiplier needs."""

from dataclasses import dataclass
from math import ceil

from hpwidgets.core.errors import InputError, check_between
from hpwidgets.core.estimate import paragraphs
from hpwidgets.core.scales import Z_95
from hpwidgets.methods.rds.estimator import LARGEST_SIZE
from hpwidgets.methods.rds.multiplier import DESIGN_EFFECT, FEW_SAID_YES


@dataclass(frozen=True, repr=False)
class MultiplierPlan:
    """`precision` is half the 95% interval's width, as a share of the estimate."""

    population_size: float
    objects: int
    sample_size: int
    precision: float
    design_effect: float

    @property
    def expected_yes(self) -> float:
        return self.sample_size * self.objects / self.population_size

    @property
    def statement(self) -> str:
        return (
            f"With {self.objects:,} objects and {self.sample_size:,} interviews, a population of "
            f"{self.population_size:,.0f} is estimated to within about {self.precision:.0%}. "
            f"About {self.expected_yes:,.0f} of those interviewed will have an object."
        )

    @property
    def cautions(self) -> tuple[str, ...]:
        found = []
        if self.expected_yes < FEW_SAID_YES:
            found.append(
                f"Under {FEW_SAID_YES} will say yes, so the interval will be lopsided and wide."
            )
        if max(self.sample_size, self.objects) > self.population_size / 2:
            found.append("That is over half of the population, which may be out of reach.")
        return tuple(found)

    def __repr__(self) -> str:
        return "\n".join([self.statement, *self.cautions])

    def _repr_html_(self) -> str:
        return paragraphs(self.statement, *self.cautions)


def plan_multiplier(
    population_size: float,
    *,
    objects: int | None = None,
    sample_size: int | None = None,
    precision: float = 0.25,
    design_effect: float = DESIGN_EFFECT,
) -> MultiplierPlan:
    """From a guess of the size, whichever of `objects` and `sample_size` is not given.

    With both it gives the precision, and with neither it plans two objects for each interview.

    >>> plan_multiplier(5000, objects=1000).sample_size
    492
    """
    check_between(population_size, "The guess of the population size", 10, LARGEST_SIZE)
    check_between(precision, "The precision, as a share of the estimate,", 0.01, 1)
    check_between(design_effect, "The design effect", 0.1, 1000)
    for number, what in ((objects, "The number of objects"), (sample_size, "The sample size")):
        if number is not None:
            check_between(number, what, 1, population_size - 1)
    # The delta method: precision² = z² deff (1 - p) / (n p), with p = objects / population.
    odds_times_n = Z_95**2 * design_effect / precision**2
    if objects is None:
        half = odds_times_n / 2
        interviews = sample_size or (half**2 + half * population_size) ** 0.5 - half
        objects = min(
            ceil(population_size / (1 + interviews / odds_times_n)), int(population_size) - 1
        )
    against = population_size / objects - 1
    sample_size = sample_size or ceil(odds_times_n * against)
    if sample_size > population_size:
        raise InputError(
            f"With {objects:,.0f} objects that precision needs more interviews than there are "
            "people. Hand out more objects, or accept a wider interval."
        )
    reached = Z_95 * (design_effect * against / sample_size) ** 0.5
    return MultiplierPlan(
        population_size, round(objects), round(sample_size), reached, design_effect
    )
