"""`mapping_size`: from the counts, correction by correction, to the population."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from hpwidgets.core.errors import InputError, check_between, listed
from hpwidgets.core.estimate import SizeEstimate
from hpwidgets.core.recipes import recorded
from hpwidgets.core.replicates import DEFAULT_SEED, checked_seed
from hpwidgets.core.uncertain import Given
from hpwidgets.methods.mapping import corrections
from hpwidgets.methods.mapping.corrections import Factor
from hpwidgets.methods.mapping.read import HotSpots

if TYPE_CHECKING:
    import pandas as pd

SHARED_ERROR = 0.5
FEW_VISITED = 20
OF_A_PERIOD = (
    "It counts everyone active during a period, so it must not be pooled with sizes at one time."
)


@dataclass(frozen=True)
class Step:
    """The running total after a correction, and what that correction `added`."""

    label: str
    estimate: float
    lower: float
    upper: float
    added: float
    basis: str


@dataclass(frozen=True, kw_only=True, repr=False)
class MappingSize(SizeEstimate):
    """With turnover, `at_one_time` is the estimate without it."""

    steps: tuple[Step, ...]
    seed: int
    at_one_time: "MappingSize | None" = None

    @property
    def table(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(map(vars, self.steps)).set_index("label").rename_axis("step")

    @property
    def basis(self) -> str:
        return " ".join(f"{step.basis}." for step in self.steps)


@recorded
def mapping_size(
    spots: HotSpots,
    *,
    on_list: Given | None = None,
    sites_used: Mapping[int, int] | None = None,
    several: Given | None = None,
    sites_each: Given | None = None,
    asked: str | None = None,
    present: Given | None = None,
    use_sites: Given | None = None,
    years: float | None = None,
    duration: Given | None = None,
    shared_error: float = SHARED_ERROR,
    seed: int = DEFAULT_SEED,
) -> MappingSize:
    """The sum of the counts, corrected for places not visited and then for whatever is given.

    `on_list` is the share of all visits that are to listed hot spots. For people counted at
    several, give `sites_used` as {1: 60, 2: 30, ...}, or the share who use `several` and their
    mean `sites_each`; and who was `asked`: at "hot spots" or in the "population". `present` is the
    share of hot-spot users who came during the count, and `use_sites` the share of the population
    who use any. `years` and a mean `duration` add those who join during a period.

    Each is a number, or (value, lower, upper). `shared_error` is the correlation of the errors in
    informants' ranges.
    """
    if not isinstance(spots, HotSpots):
        raise InputError("Give the hot spots. Read them with read_hot_spots first.")
    check_between(shared_error, "The shared part of informants' errors", 0, 1)
    checked_seed(seed)
    # A stream for each, so that one correction does not change another's draws.
    streams = iter(np.random.default_rng(seed).spawn(7))
    total = float(np.nansum(spots.measured))
    first = "Counted or reported" if spots.doubt.any() else "Counted"
    counted = Factor(
        first,
        total,
        total * corrections.counted_error(spots, shared_error, next(streams)),
        spots.summary.rstrip("."),
    )

    def share(label: str, given: Given | None, what: str) -> Factor | None:
        rng = next(streams)
        return None if given is None else corrections.share_reached(label, given, what, rng)

    factors = [
        counted,
        corrections.unvisited(spots, next(streams)),
        share("Hot spots not on the list", on_list, "The share of visits to listed hot spots"),
        corrections.mobility(sites_used, several, sites_each, asked, next(streams)),
        share("Absent during the count", present, "The share present during the count"),
        share("Using no hot spot", use_sites, "The share who use hot spots"),
    ]
    applied, cautions = [factor for factor in factors if factor], list(spots.notes)
    if spots.visited.sum() < FEW_VISITED and factors[1]:
        cautions.append(
            f"Fewer than {FEW_VISITED} places stand for the rest, so one large one that was "
            "missed could matter."
        )
    if factors[3] is None:
        cautions.append(
            "Nothing allows for people counted at several hot spots. Unless all were counted at "
            "one moment, that makes it too high."
        )
    if factors[5] is None:
        cautions.append("It leaves out those who use no hot spot, such as people who meet online.")
    now = _chained("Mapping", applied, cautions, seed)
    if (joining := corrections.turnover(years, duration, next(streams))) is None:
        return now
    period = _chained(
        f"Mapping, anyone active in {years:g} years".replace(" 1 years", " a year"),
        [*applied, joining],
        [OF_A_PERIOD, *cautions],
        seed,
    )
    return replace(period.left_out(OF_A_PERIOD), at_one_time=now)


def _chained(name: str, factors: list[Factor], cautions: list[str], seed: int) -> MappingSize:
    sizes = np.cumprod([factor.value for factor in factors])
    draws = np.cumprod([factor.draws for factor in factors], 0)
    limits = np.quantile(draws, [0.025, 0.975], 1)
    rows = np.column_stack(
        [
            sizes,
            np.minimum(limits[0], sizes),
            np.maximum(limits[1], sizes),
            np.diff(sizes, prepend=0),
        ]
    )
    steps = tuple(
        Step(factor.label, size, lower, upper, added, factor.basis)
        for factor, (size, lower, upper, added) in zip(factors, rows.tolist(), strict=True)
    )
    last = steps[-1]
    result = MappingSize(
        name,
        last.estimate,
        last.lower,
        last.upper,
        steps=steps,
        draws=draws[-1],
        seed=seed,
        cautions=tuple(cautions),
    )
    if all(factor.is_exact for factor in factors):
        none = (
            "Nothing that was entered has limits, so there is no interval. A consensus needs "
            "one: give the corrections with theirs."
        )
        return replace(result, lower=None, upper=None, cautions=(none, *cautions))
    if exact := [factor.label for factor in factors[1:] if factor.is_exact and factor.value != 1]:
        return replace(
            result,
            cautions=(
                f"These were taken as exact, so the interval is too narrow: {listed(exact)}.",
                *cautions,
            ),
        )
    return result
