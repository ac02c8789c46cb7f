"""Service, unique-object and event multipliers: a count over the share of people that it holds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import exp, hypot, isnan, log
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import InputError, check_between, check_choice, listed, quoted
from hpwidgets.core.estimate import SizeEstimate, optional_number
from hpwidgets.core.numbers import ANSWERS
from hpwidgets.core.recipes import recorded
from hpwidgets.core.replicates import DEFAULT_SEED, Progress, check_replicates
from hpwidgets.core.rounding import counted, figure, with_interval
from hpwidgets.core.scales import Z_95
from hpwidgets.core.table import plain_words
from hpwidgets.core.unknown import means_unknown
from hpwidgets.methods.rds.estimates import REPLICATES, checked_interval, heavy_weight, shares_in
from hpwidgets.methods.rds.estimator import LARGEST_SIZE, Estimator
from hpwidgets.methods.rds.sample import Level, Outcome, Sample, sample_of
from hpwidgets.methods.rds.survey import Survey

FEW_SAID_YES = 20
DESIGN_EFFECT = 2
BIAS = (
    "The interval allows for no bias. If those who were counted were also easier to survey, the "
    "estimate is too low."
)


@dataclass(frozen=True, kw_only=True, repr=False)
class Multiplier(SizeEstimate):
    """`proportion` is the share who say that they were counted, with its 95% limits."""

    count: float
    proportion: tuple[float, float, float]
    said_yes: int | None = None

    @property
    def basis(self) -> str:
        who = "" if self.said_yes is None else f"; {self.said_yes:,} in the survey said so"
        share = with_interval(*self.proportion, percent=True)
        return f"{self.count:,.0f} were counted, who are {share} of the population{who}."


@recorded
def multiplier(
    count: float,
    survey: Survey | None = None,
    variable: str | None = None,
    level: object = None,
    *,
    proportion: float | None = None,
    lower: float | None = None,
    upper: float | None = None,
    sample_size: int | None = None,
    design_effect: float = DESIGN_EFFECT,
    count_se: float = 0,
    name: str = "",
    method: str = "ss",
    interval: str | None = None,
    replicates: int = REPLICATES,
    missing_degree: str = "largest",
    raise_degrees: bool = False,
    seed: int = DEFAULT_SEED,
    progress: Progress | None = None,
) -> Multiplier:
    """A population's size, from the `count` who used a service, got an object or met at an event.

    Their share of the population comes from the survey's `variable`, in which `level` (one or
    several) means yes; or it is a `proportion`, with its limits or with its survey's
    `sample_size`. `count_se` is the count's standard error, if it is not exact. The other options
    are those of `rds_estimate`.

    An estimate that cannot be right comes with a score of 0, so that a consensus leaves it out.

    >>> print(multiplier(600, proportion=0.2, lower=0.15, upper=0.25))
    Multiplier: 3,000 (95% interval 2,400 to 4,000).
    """
    check_between(count, "The count", 1, LARGEST_SIZE)
    check_between(count_se, "The count's standard error", 0, count)
    if (survey is None) == (proportion is None) or (survey is not None and variable is None):
        raise InputError("Give either a survey with its variable, or a proportion.")
    if survey is None:
        limits = _typed_limits(proportion, lower, upper, sample_size, design_effect)
        return _multiplier(
            name or "Multiplier", count, count_se, limits, max(count, sample_size or 0)
        )
    check_choice(method, ("ss", "rds2"), "method for a multiplier called")
    interval = checked_interval(method, interval)
    check_replicates(replicates, seed)
    sample = sample_of(survey)
    answers, cautions = _yes_or_no(sample, str(variable), level)
    sample = sample.with_degrees(missing_degree, raised=raise_degrees, groups=answers.classes)
    no, yes = answers.values[sample.kept].sum(0).astype(int).tolist()
    _check_answers(answers.name, yes, no, count)

    estimator = _self_consistent(Estimator(sample, answers, method, None), count)
    share = shares_in(estimator, sample.kept, (None, None), interval, replicates, seed, progress)[1]
    if isnan(share.lower):
        raise InputError("No resample differs from this survey. Choose another kind of interval.")
    floor = max(count + no - Z_95 * count_se, int(sample.kept.sum()))
    limits = (share.estimate, share.lower, share.upper)
    result = _multiplier(name or f"Multiplier, {answers.name}", count, count_se, limits, floor)
    cautions += [*sample.cautions, *heavy_weight(estimator.weights * sample.kept * answers.known)]
    if unknown := int(sample.kept.sum()) - yes - no:
        cautions.append(f"{quoted(answers.name)} is unknown for {unknown:,}, who are left out.")
    if yes < FEW_SAID_YES:
        cautions.append(
            f"Only {counted(yes, 'person', 'people')} said yes, so the estimate is rough and tends "
            f"to be too high. Aim for {FEW_SAID_YES} or more."
        )
    from_survey = share.se / hypot(share.se, share.estimate * count_se / count)
    return replace(
        result,
        name=survey.named(result.name),
        said_yes=yes,
        shared_survey=sample.label,
        loadings=tuple((from_survey * _loadings(estimator)).tolist()),
        cautions=(*result.cautions[:-1], *cautions, BIAS),
    )


def yes_levels(levels: Sequence[Level]) -> list[Level]:
    """All that begin with yes, or 1 beside 0. Of 1 and 2, either might mean it."""
    if {level for level in levels if not means_unknown(level)} <= {0, 1}:
        return [1]
    return [level for level in levels if ANSWERS.get(plain_words(str(level)).partition(" ")[0])]


def _yes_or_no(sample: Sample, variable: str, level: object) -> tuple[Outcome, list[str]]:
    """With a caution that says how the answers were taken, if there are more than two."""
    outcome = sample.outcome(variable, mean=False)
    levels, name = outcome.levels, outcome.name
    given: Any = yes_levels(levels) if level is None else np.atleast_1d(np.array(level, object))
    if not len(given):
        raise InputError(
            f"Say which answer to {quoted(name)} means yes: {listed(levels)}.",
            python_hint="In Python, give level=.",
        )
    nobody = levels == (0,) and list(given) == [1]
    yes = [] if nobody else [outcome.column(one) for one in given]
    others = [n for n in range(len(levels)) if n not in yes]
    unknown = [n for n in others if len(levels) > 2 and means_unknown(levels[n])]
    taken = {"no": [n for n in others if n not in unknown], "yes": yes, "unknown": unknown}
    values = np.column_stack([np.isin(outcome.classes, taken[key]) for key in ("no", "yes")])
    classes = np.where(values.any(1), values[:, 1], -1)
    said = "; ".join(
        f"{listed(levels[n] for n in found)} as {key}" for key, found in taken.items() if found
    )
    cautions = [f"In {quoted(name)}, these were taken: {said}."] * (len(levels) > 2)
    return Outcome(name, ("no", "yes"), values.astype(float), classes), cautions


def _check_answers(name: str, yes: int, no: int, count: float) -> None:
    if not yes:
        raise InputError(
            f"Nobody in the survey said yes to {quoted(name)}, so the proportion is zero and there "
            "is no estimate: the population could be of any large size, or the survey missed those "
            "who were counted. Report that, and leave this multiplier out."
        )
    if yes > count:
        raise InputError(
            f"{yes:,} people said yes to {quoted(name)}, but only {count:,.0f} were counted. Check "
            "the count, and that the question names the same service and period."
        )
    if not no:
        raise InputError(
            f"Everyone in the survey said yes to {quoted(name)}, so it found nobody beyond the "
            f"{count:,.0f} who were counted. Use that count as a lower bound instead."
        )


def _self_consistent(estimator: Estimator, count: float) -> Estimator:
    """At the population size that its own weights lead back to."""
    sample = estimator.sample

    def at(log_size: float) -> Estimator:
        return replace(estimator, population=max(exp(log_size), len(sample)))

    def excess(log_size: float) -> float:
        trial = at(log_size)
        return log(trial.weights @ sample.kept * trial.estimate(sample.kept)[1] / count)

    least = log(len(sample))
    return at(least if excess(least) >= 0 else brentq(excess, least, 200, xtol=1e-12))


def _loadings(estimator: Estimator) -> Floats:
    """The share's bootstrap errors, as a vector of length 1.

    This bootstrap resamples people with all their answers, so with one fixed seed its replicates
    line up across variables and across calls. The tree bootstrap's would too, but a few early
    branches decide those.
    """
    shares, _ = estimator.replicates("broods", estimator.sample.kept, REPLICATES, DEFAULT_SEED)
    errors = np.nan_to_num(np.nanmean(shares[:, 1]) - shares[:, 1])
    length = float(np.linalg.norm(errors))
    return errors / length if length > 1e-9 else errors[:0]


def _typed_limits(
    proportion: object, lower: object, upper: object, sample_size: int | None, design_effect: float
) -> tuple[float, float, float]:
    share, low, high = (
        optional_number(value, what)
        for value, what in (
            (proportion, "proportion"),
            (lower, "lower limit"),
            (upper, "upper limit"),
        )
    )
    if share == 0:
        raise InputError(
            "The proportion is zero, so there is no estimate: the population could be of any large "
            "size. Report that, and leave this multiplier out."
        )
    if share is None or not 1e-9 < share < 1:
        raise InputError(
            f"The proportion is {figure(share)}, and must be above 0 and below 1, or else the "
            "population would be no larger than the count. Write twelve percent as 0.12."
        )
    if sample_size is not None:
        check_between(sample_size, "The sample size", 1, LARGEST_SIZE)
    if low is None and high is None and sample_size is not None:
        check_between(design_effect, "The design effect", 0.1, 1000)
        z2 = Z_95**2 * design_effect / sample_size  # Wilson's limits
        reach = (z2 * share * (1 - share) + z2**2 / 4) ** 0.5
        return share, (share + z2 / 2 - reach) / (1 + z2), (share + z2 / 2 + reach) / (1 + z2)
    if low is None or high is None:
        raise InputError("Give both 95% limits of the proportion, or its survey's sample size.")
    if not low < share < high <= 1 or (low <= 0 and high == 1):
        raise InputError(
            f"The limits {low:g} and {high:g} must lie on either side of the proportion, "
            f"{share:g}, and within 0 and 1."
        )
    # A symmetric interval can reach 0, which no share that was seen can be.
    return share, low if low > 0 else float(expit(2 * logit(share) - logit(high))), high


def _multiplier(
    name: str, count: float, count_se: float, share: tuple[float, float, float], floor: float
) -> Multiplier:
    size, count_reach = count / share[0], Z_95 * count_se / count
    lower = size / exp(hypot(log(share[2] / share[0]), count_reach))
    upper = size * exp(hypot(log(share[0] / max(share[1], 1e-12)), count_reach))
    result = Multiplier(name, size, lower, upper, count=count, proportion=share, cautions=(BIAS,))
    if size <= floor:
        reason = (
            f"It cannot be right: at least {floor:,.0f} people are known to exist, from the count "
            "and the survey. Check the count, and that the question names the same service and "
            "period. Its score is 0, so a consensus leaves it out."
        )
        return result.unreliable(reason)
    if lower < floor:
        raised = f"The lower limit was raised to the {floor:,.0f} people who are known to exist."
        return replace(result, lower=floor, cautions=(raised, BIAS))
    return result
