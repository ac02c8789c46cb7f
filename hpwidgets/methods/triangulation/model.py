"""The model's inputs as arrays on the transformed scale, checked."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import isclose
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hpwidgets.core.arrays import Floats, Ints
from hpwidgets.core.errors import InputError, Problem, listed
from hpwidgets.core.estimate import Estimate
from hpwidgets.core.estimate_rows import check_count
from hpwidgets.core.intervals import PYTHON_REMEDIES, problem_with, transformed
from hpwidgets.core.scales import Z_95, Scale, scale_named
from hpwidgets.methods.triangulation.prior import Prior, ScaledPrior

TAU_MULTIPLIER = 0.1
SHARED_CORRELATION = 0.5
MAX_CORRELATED = 200
MOST_CORRELATION = 0.99
SAME_PRIOR = 0.05
"""Medians this close, relatively, are one guess that was rounded or retyped."""


@dataclass(frozen=True, eq=False)
class Links:
    """The estimates whose errors are correlated, and the correlation matrix of those alone."""

    members: Ints
    correlation: Floats


@dataclass(frozen=True, eq=False)
class Model:
    """One entry of each array for every estimate, used or not. `trust` is the score / 100.

    `holders` are the estimates that already have the given prior in them.
    """

    scale: Scale
    y: Floats
    low: Floats
    high: Floats
    trust: Floats
    given_prior: ScaledPrior
    tau_multiplier: float
    links: Links | None = None
    field_calibrated: bool = False
    holders: tuple[int, ...] = ()

    @cached_property
    def prior(self) -> ScaledPrior:
        """While an estimate that holds the prior is used, only the prior's bounds are left."""
        given = self.given_prior
        held = self.trust[list(self.holders)].any()
        return ScaledPrior(low=given.low, high=given.high) if held else given

    @cached_property
    def used(self) -> Ints:
        return np.flatnonzero(self.trust)

    @cached_property
    def sigma(self) -> Floats:
        return (self.high - self.low) / (2 * Z_95)

    @cached_property
    def errors(self) -> Floats:
        """The standard errors of the used estimates, widened by their scores."""
        return self.sigma[self.used] / self.trust[self.used]

    @cached_property
    def spread(self) -> float:
        """The sample SD of the used estimates; 0 if there is one, or if all are equal."""
        y = self.y[self.used]
        return float(y.std(ddof=1)) if y.max() > y.min() else 0.0

    @cached_property
    def used_links(self) -> Links | None:
        """The links among used estimates, with members counted among the used."""
        if self.links is None:
            return None
        kept = self.trust[self.links.members] > 0
        kept &= np.count_nonzero(self.links.correlation[:, kept], axis=1) > 1
        if not kept.any():
            return None
        members = np.searchsorted(self.used, self.links.members[kept])
        return Links(members, self.links.correlation[np.ix_(kept, kept)])

    def rescored(self, index: int, score: float) -> Self:
        trust = self.trust.copy()
        trust[index] = score / 100
        return replace(self, trust=trust)


def checked_list(estimates: Iterable[Estimate]) -> tuple[Estimate, ...]:
    items = tuple(estimates) if isinstance(estimates, Iterable) else (None,)
    if not all(isinstance(item, Estimate) for item in items):
        raise InputError(
            "Give a list of Estimate. For a file or a table, use read_estimates first."
        )
    check_count(len(items), "The list of estimates")
    return items


def checked_prior(prior: Prior | None) -> Prior:
    if not isinstance(prior, Prior | None):
        raise InputError("Give the prior as Prior(median=..., q75=...), or None for a flat one.")
    return prior or Prior()


def build_model(
    estimates: Sequence[Estimate],
    prior: Prior,
    scale_name: str,
    tau_multiplier: float,
    correlation: ArrayLike,
) -> Model:
    scale = scale_named(scale_name)
    rows = [p for i, e in enumerate(estimates) if (p := problem_with(e, i, scale))]
    if problems := [*rows, *prior.problems(scale), *_set_problems(estimates, tau_multiplier)]:
        raise InputError(problems, python_hint=PYTHON_REMEDIES if rows else "")
    y, low, high = transformed(estimates, scale)
    trust = np.array([estimate.confidence / 100 for estimate in estimates])
    links = _links(estimates, correlation)
    given = prior.on(scale)
    holders = tuple(
        index
        for index, estimate in enumerate(estimates)
        if estimate.prior_median
        and not given.flat
        and isclose(estimate.prior_median, scale.inverse(given.mean), rel_tol=SAME_PRIOR)
    )
    return Model(scale, y, low, high, trust, given, float(tau_multiplier), links, holders=holders)


def _set_problems(estimates: Sequence[Estimate], tau_multiplier: float) -> Iterable[Problem]:
    sites = dict.fromkeys(e.site for e in estimates if e.site and e.confidence != 0)
    if len(sites) > 1:
        yield Problem(
            f"The estimates are of {len(sites)} sites or populations: {listed(sites)}. A consensus "
            "is for one at a time. Choose it with read_estimates(..., site=...), or if they are "
            'all one, read them with columns={"site": None}.'
        )
    bayesian = [e for e in estimates if e.prior_median and e.shared_survey and e.confidence != 0]
    surveys = Counter(e.shared_survey for e in bayesian)
    if twins := [e.name for e in bayesian if surveys[e.shared_survey] > 1]:
        yield Problem(
            f"{listed(twins)} rest on one survey and each holds a prior, so both would count "
            "twice. Keep one, and score the others 0."
        )
    if not estimates:
        yield Problem("There are no estimates yet. Enter at least one.")
    elif all(estimate.confidence == 0 for estimate in estimates):
        yield Problem("Every score is 0, so no estimate is used. Raise at least one.")
    if not (isinstance(tau_multiplier, int | float | np.number) and 1e-12 <= tau_multiplier <= 1e6):
        yield Problem(
            "The tau multiplier must be above 0 and at most a million. The paper's is 0.1.",
            key="tau_multiplier",
        )


def measured_correlations(estimates: Sequence[Estimate]) -> Iterator[tuple[list[int], Floats]]:
    """Each set of estimates whose loadings line up, with the products of those."""
    groups: dict[tuple[str, int], list[int]] = defaultdict(list)
    for index, estimate in enumerate(estimates):
        if estimate.loadings and (survey := estimate.shared_survey.strip().casefold()):
            groups[survey, len(estimate.loadings)].append(index)
    for group in groups.values():
        loadings = np.array([estimates[index].loadings for index in group])
        loadings /= np.linalg.norm(loadings, axis=1, keepdims=True).clip(1)
        yield group, loadings @ loadings.T


def _links(estimates: Sequence[Estimate], correlation: ArrayLike) -> Links | None:
    count = len(estimates)
    shape = f"a number from 0 to {MOST_CORRELATION} (or a matrix of {count} by {count})"
    try:
        given = np.asarray(correlation, dtype=float)
    except (TypeError, ValueError):
        given = np.array(np.nan)
    if given.ndim == 0 and 0 <= given <= MOST_CORRELATION:
        surveys = [estimate.shared_survey.strip().casefold() for estimate in estimates]
        sizes = Counter(surveys)
        members = np.flatnonzero(
            [
                bool((given or estimate.loadings) and name and sizes[name] > 1)
                for estimate, name in zip(estimates, surveys, strict=True)
            ]
        )
    elif given.shape == (count, count) and np.isfinite(given).all():
        if not (np.allclose(given, given.T) and np.allclose(given.diagonal(), 1)):
            raise InputError("The correlation matrix must be symmetric, with 1 on its diagonal.")
        members = np.flatnonzero(np.count_nonzero(given, axis=1) > 1)
    else:
        raise InputError([Problem(f"The correlation must be {shape}.", key="correlation")])
    if len(members) > MAX_CORRELATED:
        raise InputError(
            f"{len(members):,} estimates have correlated errors, and the limit is "
            f"{MAX_CORRELATED}. Name a shared survey only where estimates come from the same one."
        )
    if not len(members):
        return None
    if given.ndim == 0:
        names = np.array(surveys)[members]
        matrix = np.where(names[:, None] == names, given, 0.0)
        for group, measured in measured_correlations([estimates[m] for m in members.tolist()]):
            matrix[np.ix_(group, group)] = MOST_CORRELATION * measured
        np.fill_diagonal(matrix, 1)
    else:
        matrix = given[np.ix_(members, members)]
    if np.linalg.eigvalsh(matrix)[0] < 1e-9:
        raise InputError(
            "The correlation matrix is not positive definite: its entries contradict each other, "
            "or two estimates are the same one. Lower the correlations, or leave one out."
        )
    return Links(members, matrix)
