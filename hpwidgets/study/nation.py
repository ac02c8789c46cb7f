"""A study's national totals, and whether they still follow from its sites."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import nan

from hpwidgets.core.errors import InputError, Problem, listed, quoted
from hpwidgets.core.recipes import digest
from hpwidgets.core.rounding import rounded
from hpwidgets.methods.national.areas import Area
from hpwidgets.methods.national.total import National
from hpwidgets.study.census import is_sum, place_of
from hpwidgets.study.site import Site, all_outcomes


@dataclass(frozen=True)
class Nation:
    """`inputs` is a digest of the areas that the total was computed from."""

    population: str
    inputs: str
    total: National

    def is_current(self, sites: Sequence[Site]) -> bool:
        try:
            return inputs_of(areas_of(sites, self.population), self.total.covariates) == self.inputs
        except InputError:
            return False


def populations_of(sites: Sequence[Site]) -> list[str]:
    return list(dict.fromkeys(site.population for site in sites if site.triangulation.estimates))


def checked_population(sites: Sequence[Site], population: str | None) -> str:
    named = populations_of(sites) or [""]
    found = [
        name
        for name in named
        if population is None or name.casefold() == str(population).casefold()
    ]
    if len(found) != 1:
        raise InputError(f"A national total is of one population. Name one of {listed(named)}.")
    return found[0]


def _counted_twice(sites: Sequence[Site]) -> Iterator[Problem]:
    first: dict[str, Site] = {}
    for site in sites:
        other = first.setdefault(re.sub(r" (199|20[0-4])\d$", "", place_of(site)), site)
        if is_sum(site):
            yield Problem("It looks like a sum of the other areas. Remove it.", quoted(site.name))
        elif other is not site:
            yield Problem(
                f"It looks like the same area as {quoted(other.name)}, and would count twice. "
                "Keep one, or rename it.",
                quoted(site.name),
            )


def areas_of(sites: Sequence[Site], population: str) -> list[Area]:
    """Each site's consensus, with the wider of its two intervals.

    An area with no estimate and no population of its own counts for any, if the study has but one.
    """
    only = len(populations_of(sites)) == 1
    own = [s for s in sites if s.population == population or (only and not s.population)]
    if unnamed := [s.name for s in sites if not (only or s.population) and population]:
        raise InputError(f"The study has several populations. Say which is at {listed(unnamed)}.")
    areas, problems = [], list(_counted_twice(own))
    for site, outcome in zip(own, all_outcomes(own), strict=True):
        size = None
        if (consensus := outcome.consensus) and (field := consensus.field_calibrated):
            wider = max(consensus, field, key=lambda result: result.upper / result.lower)
            size = (
                rounded(consensus.estimate, 6),
                rounded(wider.lower, 6),
                rounded(wider.upper, 6),
            )
        elif site.triangulation.estimates:
            problems.append(
                Problem(
                    "It has no consensus of a population size. Settle its estimates, or remove "
                    "them.",
                    quoted(site.name),
                )
            )
        problems += [
            Problem(reason, quoted(site.name))
            for reason in (*site.outdated, *site.census_faults.values())
        ]
        adults, urban = (
            nan if isinstance(cell, str) else cell
            for cell in (site.adults, 1.0 if site.urban == "" else site.urban)
        )
        areas.append(Area(site.name, adults, size, site.region, urban, site.covariates))
    if problems:
        raise InputError(problems)
    return areas


def inputs_of(areas: Sequence[Area], covariates: Sequence[str]) -> str:
    """To four figures, so that another machine's last digits make nothing out of date."""
    return digest(
        [
            (
                a.name,
                a.region,
                float(a.adults),
                float(a.urban),
                [f"{v:.4g}" for v in a.size or ()],
                [a.covariates.get(c) for c in covariates],
            )
            for a in areas
        ]
    )
