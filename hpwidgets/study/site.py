"""A site, and its results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from math import isclose
from typing import Self

from hpwidgets.core.errors import InputError, quoted
from hpwidgets.core.estimate_rows import EstimateRow
from hpwidgets.core.numbers import Cell, as_text
from hpwidgets.methods.national.plausibility import against_census
from hpwidgets.methods.triangulation.consensus import Consensus
from hpwidgets.study.analysis import Analysis, Draft
from hpwidgets.study.scoring import Scoring
from hpwidgets.study.triangulation import Outcome, Triangulation

_AT_ONCE = 25


@dataclass(frozen=True)
class Site:
    """One population in one area. With no estimates, it is an area to extrapolate to.

    `adults` is its census denominator, of whom the `urban` share live where the estimates apply.
    """

    name: str = ""
    triangulation: Triangulation = field(default_factory=Triangulation)
    population: str = ""
    region: str = ""
    adults: Cell = ""
    urban: Cell = ""
    covariates: dict[str, float] = field(default_factory=dict)
    analyses: tuple[Analysis, ...] = ()
    drafts: tuple[Draft, ...] = ()
    scoring: Scoring | None = None

    def with_work(self, work: Triangulation, reason: str = "") -> Self:
        """Once a panel has locked its scores, every change is recorded."""
        scoring = self.scoring and self.scoring.noting(self.triangulation, work, reason)
        used = {row.analysis for row in work.estimates}
        return replace(
            self,
            triangulation=work,
            scoring=scoring,
            analyses=tuple(a for a in self.analyses if a.key in used),
        )

    def with_draft(self, draft: Draft) -> Self:
        return replace(self, drafts=(*(d for d in self.drafts if d.panel != draft.panel), draft))

    @property
    def computed(self) -> list[tuple[EstimateRow, Analysis]]:
        analyses = {analysis.key: analysis for analysis in self.analyses}
        return [
            (row, analyses[row.analysis])
            for row in self.triangulation.estimates
            if row.analysis in analyses
        ]

    @property
    def outdated(self) -> list[str]:
        """For each estimate in use that no longer follows from its inputs, why not."""
        newest = {
            name: found
            for analysis in self.analyses
            for name, found in analysis.files.items()
            if "." in name
        }
        return [
            f"{quoted(row.name)} is out of date, and so is the consensus: {reason}"
            for row, analysis in self.computed
            if row.confidence
            for reason in list(self._changes(row, analysis, newest))[:1]
        ]

    def _changes(
        self, row: EstimateRow, analysis: Analysis, newest: dict[str, str]
    ) -> Iterator[str]:
        was = analysis.draft
        for draft in self.drafts:
            if (
                was
                and (draft.panel, draft.source) == (was.panel, was.source)
                and draft.decisive != was.decisive
            ):
                yield (
                    f"its inputs under {quoted(draft.panel)} have changed. Add it again, or "
                    "change them back."
                )
        for name, found in analysis.files.items():
            if newest.get(name, found) != found:
                yield f"a later estimate used another version of {name}. Compute it again."
        figures = ((getattr(row, k), getattr(analysis, k)) for k in ("estimate", "lower", "upper"))
        if any(
            computed and (isinstance(cell, str) or not isclose(cell, computed, rel_tol=1e-3))
            for cell, computed in figures
        ):
            yield (
                "its figure was typed over. Add it again, or put a typed figure in a row of its "
                "own."
            )

    @property
    def census_faults(self) -> dict[str, str]:
        """What is wrong with its census figures, by field."""
        wanted = {
            "adults": (1e10, "The adults must be one number"),
            "urban": (1, "The urban share must be one share, such as 40%"),
        }
        return {
            key: f"{rule}, and not {quoted(as_text(cell))}."
            for key, (most, rule) in wanted.items()
            if (cell := getattr(self, key)) != ""
            and (isinstance(cell, str) or not 0 <= cell <= most)
        }

    @property
    def urban_adults(self) -> float | None:
        if self.census_faults or self.adults == "":
            return None
        return float(self.adults) * (1 if self.urban == "" else float(self.urban)) or None

    def against_census(self, consensus: Consensus | None) -> tuple[str, bool]:
        """A sentence, if there is a denominator, and whether it is a warning."""
        if consensus is None or consensus.scale != "log":
            return "", False
        if not (adults := self.urban_adults):
            return " ".join(self.census_faults.values()), bool(self.census_faults)
        return against_census(consensus.estimate, adults, self.population)


def _solved(works: Sequence[Triangulation]) -> list[Outcome]:
    found = [work.outcome() for work in works]
    for outcome in found:
        if outcome.consensus:
            _ = outcome.consensus.statements  # So that the worker computes both intervals.
    return found


def all_outcomes(sites: Sequence[Site]) -> list[Outcome]:
    """Through joblib, so that `joblib.parallel_config` can spread the sites over machines."""
    from joblib import Parallel, delayed

    works = [site.triangulation for site in sites]
    batches = (works[start : start + _AT_ONCE] for start in range(0, len(works), _AT_ONCE))
    return [outcome for batch in Parallel()(map(delayed(_solved), batches)) for outcome in batch]


def outcomes(sites: Sequence[Site]) -> list[tuple[Site, Outcome]]:
    """Of each site that has estimates, for a report; which needs at least one consensus."""
    sites = [site for site in sites if site.triangulation.estimates] or sites[:1]
    found = list(zip(sites, all_outcomes(sites), strict=True))
    if not any(outcome.consensus for _, outcome in found):
        raise InputError(
            replace(problem, place=", ".join(filter(None, [site.name, problem.place])))
            for site, outcome in found
            for problem in outcome.problems
        )
    return found
