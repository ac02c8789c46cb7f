"""`rds_estimate` and `rds_weights`: shares and means with their intervals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import isnan, nan
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import expit, logit

from hpwidgets.core.arrays import Bools, Floats
from hpwidgets.core.errors import InputError, check_choice, check_whole, listed, quoted
from hpwidgets.core.estimate import Estimate, paragraphs
from hpwidgets.core.replicates import DEFAULT_SEED, Progress, check_replicates, part_of
from hpwidgets.core.rounding import figure, with_interval
from hpwidgets.core.scales import Z_95
from hpwidgets.methods.rds.estimator import (
    INTERVALS,
    INTERVALS_OF,
    METHODS,
    Estimator,
    checked_method,
    checked_population,
    degree_weights,
)
from hpwidgets.methods.rds.sample import Level, Sample, sample_of
from hpwidgets.methods.rds.survey import Survey, level_name

if TYPE_CHECKING:
    import pandas as pd

REPLICATES = 1000
HEAVY = 0.05
"""A share of all the weight that one person should not carry."""
FEW = 10


@dataclass(frozen=True)
class Share:
    """One level's share of a group, or with the level "mean" a mean. NaN stands for no interval.

    `n` counts those at the level, and `of` those whose answer is known.
    """

    variable: str
    by: str | None
    group: Level | None
    level: Level
    is_mean: bool
    estimate: float
    lower: float
    upper: float
    se: float
    design_effect: float
    n: int
    of: int

    @property
    def name(self) -> str:
        what = f"Mean {self.variable}" if self.is_mean else f"{self.variable} = {self.level}"
        return what if self.group is None else f"{what}, where {self.by} = {self.group}"

    def __str__(self) -> str:
        percent = not self.is_mean
        if isnan(self.lower):
            return f"{self.name}: {figure(self.estimate, percent=percent)} (no interval)."
        return (
            f"{self.name}: {with_interval(self.estimate, self.lower, self.upper, percent=percent)}."
        )


@dataclass(frozen=True, repr=False, kw_only=True)
class RdsEstimates:
    shares: tuple[Share, ...]
    method: str
    interval: str
    population_size: float | None
    replicates: int
    seed: int
    by: str | None
    kept: tuple[str, ...]
    cautions: tuple[str, ...]
    survey_label: str = field(compare=False)

    @property
    def table(self) -> "pd.DataFrame":
        """By level; before that by variable if there are several, and by group if `by` is given."""
        import pandas as pd

        keys = ["variable"] * (len({share.variable for share in self.shares}) > 1)
        keys += ["group"] * (self.by is not None) + ["level"]
        columns = ["estimate", "lower", "upper", "se", "design_effect", "n", "of"]
        table = pd.DataFrame(map(vars, self.shares)).set_index(keys)[columns]
        return table.rename_axis(index={"group": self.by}) if self.by else table

    @property
    def description(self) -> str:
        size = f", for a population of {self.population_size:,.0f}" if self.population_size else ""
        among = f" Among those with {' and '.join(self.kept)}." * bool(self.kept)
        how = f" Intervals are from {INTERVALS[self.interval]}"
        runs = f" ({self.replicates:,} replicates, seed {self.seed})" * (
            self.interval != "binomial"
        )
        return f"{METHODS[self.method]}{size}.{among}" + f"{how}{runs}." * bool(self.replicates)

    def as_estimate(
        self, level: object = None, *, variable: str | None = None, group: object = None
    ) -> Estimate:
        """One row, to `triangulate` with the same figure from other studies."""
        wanted = {"level": level, "variable": variable, "group": group}
        found = [
            share
            for share in self.shares
            if all(
                value is None
                or level_name(value).casefold() == level_name(getattr(share, key)).casefold()
                for key, value in wanted.items()
            )
        ]
        if len(found) != 1:
            raise InputError(f"Name one of {listed(share.name for share in self.shares)}.")
        (share,) = found
        return Estimate(
            share.name, share.estimate, share.lower, share.upper, shared_survey=self.survey_label
        )

    def __repr__(self) -> str:
        return "\n".join([*map(str, self.shares), self.description, *self.cautions])

    def _repr_html_(self) -> str:
        table = self.table.to_html(float_format=figure, na_rep="–", classes="tex2jax_ignore")
        return table + paragraphs(self.description, *self.cautions)


def rds_estimate(
    survey: Survey,
    variable: str | Sequence[str],
    method: str | None = None,
    population_size: float | None = None,
    replicates: int = REPLICATES,
    *,
    interval: str | None = None,
    by: str | None = None,
    mean: bool | None = None,
    missing_degree: str = "largest",
    raise_degrees: bool = False,
    seed: int = DEFAULT_SEED,
    progress: Progress | None = None,
) -> RdsEstimates:
    """The population's share at each level of a variable, or its mean; or of several variables.

    `method` is "ss" (the default with a `population_size`), "rds2" (without), "rds1", "hcg" or
    "mean". `interval` is "gile", "salganik", "hcg" or "tree"; 0 `replicates` gives none. `by`
    names a variable to split by. A subgroup, by that or by `survey.where`, is weighted and
    resampled within the whole survey. `mean` says whether numbers are amounts or codes.

    A missing network size becomes the "largest" or the group's "median". `raise_degrees` lifts
    any that is below the person's recruiter and recruits together.

    >>> from hpwidgets import read_rds
    >>> survey = read_rds("id,recruiter_id,network_size,hiv\\n1,,10,1\\n2,1,5,0\\n3,2,5,0")
    >>> rds_estimate(survey, "hiv", replicates=0).as_estimate(1).estimate
    0.2
    """
    reported = sample_of(survey)
    population = checked_population(population_size, len(reported))
    method = checked_method(method, population)
    interval = checked_interval(method, interval)
    check_replicates(replicates, seed, allow_none=True)
    variables = [variable] if np.ndim(variable) == 0 else list(dict.fromkeys(variable))
    check_whole(len(variables), "The number of variables", 1, 1000)
    groups = _groups(reported, by)
    shares: list[Share] = []
    cautions = [reported.order_caution] * (method == "hcg" and population is not None)
    for position, name in enumerate(variables):
        outcome = reported.outcome(str(name), mean=mean)
        sample = reported.with_degrees(missing_degree, raised=raise_degrees, groups=outcome.classes)
        estimator = Estimator(sample, outcome, method, population)
        cautions += [
            *sample.cautions,
            *heavy_weight(estimator.weights * outcome.known * sample.kept),
        ]
        if unknown := int((sample.kept & ~outcome.known).sum()):
            cautions.append(f"{quoted(outcome.name)} is unknown for {unknown:,}, who are left out.")
        for turn, (label, group) in enumerate(groups.items()):
            step = part_of(progress, position * len(groups) + turn, len(variables) * len(groups))
            shares += shares_in(estimator, group, (by, label), interval, replicates, seed, step)
    if not shares:
        raise InputError("Nobody in this subgroup has an answer. Choose another variable or group.")
    cautions += _thin(shares) if replicates else []
    return RdsEstimates(
        shares=tuple(shares),
        method=method,
        interval=interval,
        population_size=population,
        replicates=replicates,
        seed=seed,
        by=by,
        kept=survey.kept,
        survey_label=reported.label,
        cautions=tuple(filter(None, dict.fromkeys(cautions))),
    )


def checked_interval(method: str, interval: str | None) -> str:
    if interval is not None:
        check_choice(interval, INTERVALS_OF[method], f"interval for {METHODS[method]} called")
    return interval or INTERVALS_OF[method][0]


def _groups(sample: Sample, by: str | None) -> dict[Level | None, Bools]:
    if by is None:
        return {None: sample.kept}
    split = sample.outcome(by, mean=False)
    return {level: sample.kept & (split.classes == n) for n, level in enumerate(split.levels)}


def heavy_weight(weights: Floats) -> Iterator[str]:
    share = weights.max() / max(weights.sum(), 1e-300)
    if share > max(HEAVY, 5 / max(int(np.count_nonzero(weights)), 1)):
        yield (
            f"One person carries {share:.0%} of all the weight, so one answer moves the estimate. "
            "Check the smallest network sizes."
        )


def _thin(shares: Sequence[Share]) -> Iterator[str]:
    if none := [share.name for share in shares if isnan(share.lower)]:
        yield (
            f"There is no interval for {listed(none, 4)}: everyone or nobody gave that answer, or "
            "no resample differs from the survey."
        )
    if few := [
        s.name
        for s in shares
        if min(s.n, s.of - s.n * (not s.is_mean)) < FEW and not isnan(s.lower)
    ]:
        yield f"Fewer than {FEW} people decide {listed(few, 4)}, so the interval is rough."


def shares_in(
    estimator: Estimator,
    group: Bools,
    label: tuple[str | None, Level | None],
    interval: str,
    replicates: int,
    seed: int,
    progress: Progress | None = None,
) -> list[Share]:
    outcome, weights = estimator.outcome, estimator.weights
    counted = group & outcome.known
    if not weights[counted].any():
        return []
    point, count = estimator.estimate(group), int(counted.sum())
    values = outcome.values[counted]
    variance = np.average((values - point) ** 2, 0, weights[counted])
    if outcome.is_mean and (total := weights[counted].sum()) > 1:
        variance *= total / (total - 1)
    simple = variance / count
    if estimator.population:
        size = estimator.population * weights[group].sum() / weights.sum()
        simple *= max(size - count, 0) / max(size - 1, 1)

    se = lower = upper = np.full(len(point), nan)
    if interval == "binomial":
        se = np.sqrt(simple)
    elif replicates:
        found, mass = estimator.replicates(interval, group, replicates, seed, progress)
        if (mass > 0).sum() > 1:
            found, mass = found[mass > 0], mass[mass > 0]
            se = found.std(0, ddof=1)
            if interval == "tree":
                lower, upper = np.quantile(
                    found, [0.025, 0.975], 0, weights=mass, method="inverted_cdf"
                )
    se = np.where((np.ptp(values, axis=0) > 0) & (se > 1e-12 * np.abs(point)), se, nan)
    if interval != "tree":
        lower, upper = normal_limits(point, se, is_share=not outcome.is_mean)
    with np.errstate(divide="ignore", invalid="ignore"):
        effect = np.where(simple > 0, se**2 / simple, nan)
    columns = np.array(
        [point, np.minimum(lower, point) + 0 * se, np.maximum(upper, point) + 0 * se, se, effect]
    )
    at_level = [count] if outcome.is_mean else values.sum(0).astype(int).tolist()
    return [
        Share(outcome.name, *label, level, outcome.is_mean, *figures, n, count)  # type: ignore[call-arg]
        for level, figures, n in zip(outcome.levels, columns.T.tolist(), at_level, strict=True)
    ]


def normal_limits(point: Floats, se: Floats, *, is_share: bool) -> tuple[Floats, Floats]:
    """For a share they are symmetric on the logit scale, and so stay within 0 and 1."""
    if not is_share:
        return point - Z_95 * se, point + Z_95 * se
    inside = point.clip(1e-12, 1 - 1e-12)
    reach = Z_95 * se / (inside * (1 - inside))
    return expit(logit(inside) - reach), expit(logit(inside) + reach)


def rds_weights(
    survey: Survey,
    method: str | None = None,
    population_size: float | None = None,
    *,
    variable: str | None = None,
    missing_degree: str = "largest",
    raise_degrees: bool = False,
) -> "pd.Series[float]":
    """Each person's weight, by id. Those of "rds1" and "hcg" hold for one `variable` alone.

    Over the whole survey they add up to the population size, or without one to the sample size.
    """
    sample = sample_of(survey)
    population = checked_population(population_size, len(sample))
    method = checked_method(method, population)
    outcome = None if variable is None else sample.outcome(variable)
    sample = sample.with_degrees(
        missing_degree, raised=raise_degrees, groups=outcome.classes if outcome else None
    )
    if outcome:
        weights = Estimator(sample, outcome, method, population).weights
    elif method in ("rds1", "hcg"):
        raise InputError(f"The weights of {METHODS[method]} differ by variable. Name one.")
    else:
        weights = degree_weights(sample.degree, method, population)
        weights *= (population or len(sample)) / weights.sum()
    return sample.series("weight", weights)
