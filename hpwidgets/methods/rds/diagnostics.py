"""Whether a survey behaves as its estimators assume."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from math import nan
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import chdtrc

from hpwidgets.core.arrays import Bools, Floats, Ints
from hpwidgets.core.errors import InputError, quoted
from hpwidgets.core.estimate import paragraphs
from hpwidgets.core.replicates import DEFAULT_SEED
from hpwidgets.methods.rds import readings
from hpwidgets.methods.rds.estimator import Estimator, checked_method, checked_population
from hpwidgets.methods.rds.sample import Outcome, Sample, amounts_outcome, sample_of
from hpwidgets.methods.rds.survey import Survey
from hpwidgets.methods.rds.weights import cut_off, equilibrium, row_shares

if TYPE_CHECKING:
    import pandas as pd

NEAR_EQUILIBRIUM = 0.02
MOST_WAVES = 1000
SMALLEST_TREE = 10
_SHUFFLES = 499


@dataclass(frozen=True)
class RecruitmentHomophily:
    """Same-class recruits over those expected by chance, with Pearson's test of the transitions."""

    ratio: float
    chi_square: float
    p: float


@dataclass(frozen=True, eq=False, repr=False)
class Diagnostics:
    """`statements` says what each finding means. The curves follow the level at `column`."""

    estimator: Estimator
    column: int
    reported_ties: Floats | None = None

    @property
    def sample(self) -> Sample:
        return self.estimator.sample

    @property
    def outcome(self) -> Outcome:
        return self.estimator.outcome

    @property
    def followed(self) -> str:
        outcome = self.outcome
        level = outcome.levels[self.column]
        return f"mean {outcome.name}" if outcome.is_mean else f"{outcome.name} = {level}"

    @cached_property
    def class_names(self) -> list[object]:
        outcome = self.outcome
        if not outcome.is_mean:
            return list(outcome.levels)
        ends = (outcome.values[outcome.classes == c].max() for c in range(outcome.class_count))
        return [f"up to {end:g}" for end in ends]

    def _by_class(self, name: str, values: Floats) -> "pd.Series[float]":
        import pandas as pd

        return pd.Series(values, pd.Index(self.class_names, name=self.outcome.name), name=name)

    @property
    def transitions(self) -> "pd.DataFrame":
        """Recruits by their recruiter's class and their own."""
        import pandas as pd

        recruiters, recruits = (
            pd.Index(self.class_names, name=name) for name in ("recruiter", "recruit")
        )
        return pd.DataFrame(self.estimator.transitions.astype(int), recruiters, recruits)

    @cached_property
    def equilibrium(self) -> "pd.Series[float]":
        """NaN if recruitment does not run both ways between all classes."""
        counts = self.estimator.transitions
        return self._by_class("equilibrium", equilibrium(counts) + (nan if cut_off(counts) else 0))

    @cached_property
    def waves_to_equilibrium(self) -> tuple[int | None, int | None]:
        """From the seeds' mix, and from the worst class: until every share is within 0.02."""
        outcome, count = self.outcome, self.outcome.class_count
        seeds = np.bincount(
            outcome.classes[outcome.known & (self.sample.recruiter < 0)], minlength=count
        )
        mixes = row_shares(np.vstack([seeds, np.eye(count)]))
        step, target = row_shares(self.estimator.transitions), self.equilibrium.to_numpy()
        from_seeds = None
        for wave in range(MOST_WAVES):
            near = np.abs(mixes - target).max(1) <= NEAR_EQUILIBRIUM
            from_seeds = wave if from_seeds is None and near[0] else from_seeds
            if near.all():
                return from_seeds, wave
            mixes = mixes @ step
        return from_seeds, None

    @cached_property
    def recruitment_homophily(self) -> RecruitmentHomophily:
        counts = self.estimator.transitions
        expected = np.outer(counts.sum(1), counts.sum(0)) / max(counts.sum(), 1)
        df = (np.count_nonzero(counts.sum(0)) - 1) * (np.count_nonzero(counts.sum(1)) - 1)
        if df < 1 or not expected.trace():
            return RecruitmentHomophily(nan, nan, nan)
        statistic = float(((counts - expected)[expected > 0] ** 2 / expected[expected > 0]).sum())
        return RecruitmentHomophily(
            counts.trace() / expected.trace(), statistic, chdtrc(df, statistic)
        )

    @cached_property
    def _members(self) -> Bools:
        return np.asarray(self.outcome.classes[:, None] == np.arange(self.outcome.class_count))

    @cached_property
    def population_homophily(self) -> "pd.Series[float]":
        """For each class against the rest: ties across expected by chance, over those estimated."""
        sample, inside, known = self.sample, self._members, self.outcome.known
        if self.reported_ties is None:
            linked = sample.recruiter >= 0
            recruits = np.zeros(inside.shape)
            np.add.at(recruits, sample.recruiter[linked], inside[linked])
            used = known & (sample.recruits > 0) & (recruits.sum(1) == sample.recruits)
            ties = recruits * (sample.degree / np.maximum(sample.recruits, 1))[:, None]
        else:
            ties, used = self.reported_ties, known & ~np.isnan(self.reported_ties).any(1)
        weights, ties, inside = self.estimator.weights[used], ties[used], inside[used]
        across = np.where(inside, ties.sum(1, keepdims=True) - ties, ties)
        activity = weights * sample.degree[used]
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = (
                2
                * (activity @ inside)
                * (activity @ ~inside)
                / (activity.sum() * (weights @ across))
            )
        return self._by_class("homophily", ratio)

    @cached_property
    def differential_activity(self) -> "pd.Series[float]":
        """Each class's mean network size, over that of the rest."""
        weights = self.estimator.weights * self.outcome.known * self.sample.kept
        with np.errstate(invalid="ignore"):
            own, rest = (
                (weights * self.sample.degree) @ side / (weights @ side)
                for side in (self._members, ~self._members)
            )
        return self._by_class("activity", own / rest)

    @cached_property
    def _terms(self) -> Floats:
        """By person, their weighted outcome and their weight."""
        return np.asarray(
            self.estimator.terms(self.sample.kept)[[self.column, -1]] * self.estimator.weights
        )

    def _running(self, people: Bools) -> Floats:
        top, bottom = self._terms[:, people & self.sample.kept & self.outcome.known].cumsum(1)
        return np.asarray(top / np.where(bottom > 0, bottom, nan))

    @cached_property
    def convergence(self) -> Floats:
        """The estimate from the first 1, 2, ... people who answered, with their final weights."""
        return self._running(self.sample.kept)

    @cached_property
    def tree(self) -> Ints:
        """Each person's tree, counted from 0 in the order that their seeds came."""
        return np.unique(self.sample.root, return_inverse=True)[1]

    @cached_property
    def by_seed(self) -> Ints:
        return np.bincount(self.tree, self.sample.kept).astype(np.intp)

    @cached_property
    def by_wave(self) -> Ints:
        return np.bincount(self.sample.wave[self.sample.kept])

    @cached_property
    def by_date(self) -> dict[date, int]:
        """Interviews on each day that had any; empty if the survey has no dates."""
        days = self.sample.survey.days
        found = sorted(filter(None, (days[row] for row in self.sample.survey.rows))) if days else []
        return {
            day: int(count)
            for day, count in zip(*np.unique(np.array(found), return_counts=True), strict=True)
        }

    @cached_property
    def bottleneck(self) -> Mapping[int, Floats]:
        """The same curve within each of the 8 largest trees of 10 or more, numbered from 1."""
        answered = np.bincount(self.tree, self._terms[1] > 0)
        largest = np.argsort(-answered, kind="stable")[:8].tolist()
        return {
            t + 1: self._running(self.tree == t)
            for t in sorted(largest)
            if answered[t] >= SMALLEST_TREE
        }

    @cached_property
    def bottleneck_p(self) -> float:
        """How often trees differ as much if the people are dealt to them at random."""
        counted = self._terms[1] > 0
        terms, tree = self._terms[:, counted], self.tree[counted]
        whole, sizes = terms[0].sum() / terms[1].sum(), np.bincount(tree)

        def spread(dealt: Ints) -> float:
            top, bottom = (np.bincount(dealt, row)[sizes > 0] for row in terms)
            return float(sizes[sizes > 0] @ (top / bottom - whole) ** 2)

        rng, seen = np.random.default_rng(DEFAULT_SEED), spread(tree) * (1 - 1e-9)
        as_large = sum(spread(rng.permutation(tree)) >= seen for _ in range(_SHUFFLES))
        return (1 + as_large) / (1 + _SHUFFLES)

    @cached_property
    def statements(self) -> dict[str, str]:
        return {topic: reading(self) for topic, reading in readings.READINGS.items()}

    def __repr__(self) -> str:
        return "\n".join(f"{topic}. {text}" for topic, text in self.statements.items())

    def _repr_html_(self) -> str:
        return paragraphs(*repr(self).splitlines())


def rds_diagnostics(
    survey: Survey,
    variable: str | None = None,
    level: object = None,
    population_size: float | None = None,
    *,
    ties: Mapping[object, str] | None = None,
    mean: bool | None = None,
    missing_degree: str = "largest",
    raise_degrees: bool = False,
) -> Diagnostics:
    """Convergence, bottlenecks, recruitment, network sizes and homophily, each with its meaning.

    The curves follow one `level`, by default the rarest; or with no variable, the mean network
    size. People are weighted by successive
    sampling if `population_size` is given, and else by RDS-II. If people were asked how many of
    each level they know, `ties` names those columns by level.
    """
    sample = sample_of(survey)
    population = checked_population(population_size, len(sample))
    if variable is None:
        sample = sample.with_degrees(missing_degree, raised=raise_degrees)
        outcome = amounts_outcome("network size", sample.degree)
    else:
        outcome = sample.outcome(variable, mean=mean)
    if not (outcome.known & sample.kept).any():
        raise InputError(f"Nobody in this subgroup has an answer to {quoted(outcome.name)}.")
    sample = sample.with_degrees(missing_degree, raised=raise_degrees, groups=outcome.classes)
    counts = outcome.values.sum(0)
    rarest = int(np.where(counts >= min(SMALLEST_TREE, counts.max()), counts, np.inf).argmin())
    reported = None
    if ties is not None:
        if not isinstance(ties, Mapping):
            raise InputError(
                'Give ties as a column for each level, such as {0: "knows_0", 1: "knows_1"}.'
            )
        columns = {
            outcome.column(own): sample.outcome(name, mean=True) for own, name in ties.items()
        }
        if len(columns) != outcome.class_count:
            raise InputError(f"Name one column of ties for each level of {quoted(outcome.name)}.")
        reported = np.column_stack(
            [np.where(c.known, c.values[:, 0], nan) for _, c in sorted(columns.items())]
        )
    estimator = Estimator(sample, outcome, checked_method(None, population), population)
    return Diagnostics(estimator, rarest if level is None else outcome.column(level), reported)
