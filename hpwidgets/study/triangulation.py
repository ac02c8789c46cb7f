"""One site's triangulation as entered, so that unfinished work can be saved too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import isfinite
from typing import Any, Self

import numpy as np

from hpwidgets.core.errors import InputError, Problem
from hpwidgets.core.estimate import Estimate, Origin
from hpwidgets.core.estimate_rows import EstimateRow, SitedRow, read_rows, to_estimates
from hpwidgets.core.numbers import Cell, NumberStyle, why_unread
from hpwidgets.core.scales import ScaleName, scale_named
from hpwidgets.methods.triangulation.consensus import Consensus, triangulate
from hpwidgets.methods.triangulation.model import (
    SHARED_CORRELATION,
    TAU_MULTIPLIER,
    measured_correlations,
)
from hpwidgets.methods.triangulation.prior import PRIOR_LABELS, Prior

ESTIMATE_LABELS = {
    "name": "Method",
    "estimate": "Estimate",
    "lower": "Lower",
    "upper": "Upper",
    "confidence": "Score",
    "rationale": "Reason",
    "se": "Standard error",
    "half": "Half used",
    "shared_survey": "Shared survey",
    "prior_median": "Its prior median",
}
SETTING_LABELS = {"tau_multiplier": "tau multiplier", "correlation": "correlation"}


@dataclass(frozen=True)
class PriorRow:
    """The fields of a `Prior`. A figure that could not be read as a number is still text."""

    median: Cell = ""
    q75: Cell = ""
    plausible_low: Cell = ""
    plausible_high: Cell = ""
    lower: Cell = ""
    upper: Cell = ""
    rationale: str = ""

    @classmethod
    def read(cls, typed: Mapping[str, str], *, whole: bool) -> Self:
        figures = {key: typed.get(key, "") for key in PRIOR_LABELS}
        style = NumberStyle(figures.values(), whole=whole)
        numbers: dict[str, Any] = {key: style.read(cell) for key, cell in figures.items()}
        return cls(**numbers, rationale=typed.get("rationale", ""))

    def prior(self, scale: ScaleName) -> Prior:
        if unread := _unread(self, PRIOR_LABELS, "The prior's"):
            raise InputError(unread)
        median, q75, start, end, lower, upper = (
            None if (cell := getattr(self, key)) == "" else cell for key in PRIOR_LABELS
        )
        prior = Prior(median, q75, lower, upper, plausible=(start, end), rationale=self.rationale)
        if problems := prior.problems(scale_named(scale)):
            raise InputError(problems)
        return prior


@dataclass(frozen=True)
class Outcome:
    """The consensus, or the problems with each part of the input that stand in its way."""

    consensus: Consensus | None = None
    estimates: tuple[Problem, ...] = ()
    prior: tuple[Problem, ...] = ()
    other: tuple[Problem, ...] = ()

    @property
    def problems(self) -> tuple[Problem, ...]:
        return (*self.estimates, *self.prior, *self.other)


@dataclass(frozen=True)
class Triangulation:
    scale: ScaleName = "log"
    estimates: tuple[EstimateRow, ...] = ()
    prior: PriorRow = PriorRow()
    tau_multiplier: Cell = TAU_MULTIPLIER
    correlation: Cell = SHARED_CORRELATION

    @classmethod
    def of(
        cls,
        estimates: Sequence[Estimate],
        prior: Prior,
        scale: str,
        tau_multiplier: float,
        correlation: float,
        analyses: Sequence[str],
    ) -> Self:
        """With the key of each estimate's analysis, or "" if it has none."""
        start, end = prior.plausible or (None, None)
        rows = [
            EstimateRow(
                **{key: _cell(getattr(estimate, key)) for key in ESTIMATE_LABELS}, analysis=analysis
            )
            for estimate, analysis in zip(estimates, analyses, strict=True)
        ]
        # A thousand replicates could give answers away. These few numbers have the same products.
        for group, products in measured_correlations(estimates):
            sizes, axes = np.linalg.eigh(products)
            for index, loadings in zip(group, axes * sizes.clip(0) ** 0.5, strict=True):
                rows[index] = replace(rows[index], loadings=tuple(loadings.tolist()))
        figures = (prior.median, prior.q75, start, end, prior.lower, prior.upper)
        prior_row = replace(PriorRow(*map(_cell, figures)), rationale=prior.rationale)
        name = scale_named(scale).name
        return cls(name, tuple(rows), prior_row, _cell(tau_multiplier), _cell(correlation))

    def reread(self) -> Self:
        """With any figure such as 5,800 settled, if the quantity is a count of people."""
        rows = read_rows([vars(row) for row in self.estimates], whole=self.scale == "log")
        return replace(self, estimates=tuple(rows))

    def outcome(self) -> Outcome:
        """Every problem at once. Their indices count this table's rows, empty ones included."""
        filled = [
            index
            for index, row in enumerate(self.estimates)
            if any(getattr(row, key) != "" for key in ESTIMATE_LABELS if key != "confidence")
        ]
        estimates, in_rows = to_estimates(
            [SitedRow(self.estimates[i], "", Origin("", i + 1, ESTIMATE_LABELS)) for i in filled]
        )
        in_prior: tuple[Problem, ...] = ()
        try:
            prior = self.prior.prior(self.scale)
        except InputError as error:
            prior, in_prior = Prior(), error.problems
        other = _unread(self, SETTING_LABELS, "The")
        settings: Any = [
            default if isinstance(cell, str) else cell
            for cell, default in (
                (self.tau_multiplier, TAU_MULTIPLIER),
                (self.correlation, SHARED_CORRELATION),
            )
        ]
        try:
            shared = settings[1] if any(e.shared_survey for e in estimates) else None
            result = triangulate(estimates, prior, self.scale, settings[0], correlation=shared)
        except InputError as error:
            unread = {None} | {problem.index for problem in in_rows}
            in_rows += [problem for problem in error.problems if problem.index not in unread]
            other += [problem for problem in error.problems if problem.index is None]
        else:
            if not (in_rows or in_prior or other):
                return Outcome(result)
        placed = (replace(problem, index=filled[problem.index or 0]) for problem in in_rows)
        return Outcome(None, tuple(sorted(placed, key=_row)), in_prior, tuple(other))

    def consensus(self) -> Consensus:
        outcome = self.outcome()
        if outcome.consensus is None:
            raise InputError(outcome.problems)
        return outcome.consensus


def _row(problem: Problem) -> int:
    return problem.index or 0


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return value
    return float(value) if value is not None and isfinite(value) else ""


def _unread(holder: object, labels: Mapping[str, str], owner: str) -> list[Problem]:
    problems = []
    for key, label in labels.items():
        if isinstance(cell := getattr(holder, key), str) and cell:
            message, fixes = why_unread(cell, key)
            problems.append(Problem(message, f"{owner} {label}", 0, key, fixes))
    return problems
