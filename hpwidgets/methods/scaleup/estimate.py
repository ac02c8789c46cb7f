"""The basic scale-up estimator, its interval and its adjustments."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from scipy.special import stdtrit

from hpwidgets.core.arrays import Bools, Floats
from hpwidgets.core.effective import effective_count
from hpwidgets.core.errors import InputError, check_choice, listed, quoted
from hpwidgets.core.estimate import SizeEstimate
from hpwidgets.core.recipes import recorded
from hpwidgets.core.replicates import DEFAULT_SEED, Progress, check_replicates, in_batches
from hpwidgets.core.rounding import counted, with_interval
from hpwidgets.core.scales import Z_95
from hpwidgets.core.uncertain import Given, Uncertain
from hpwidgets.methods.scaleup.back import ratio_terms, trimmed
from hpwidgets.methods.scaleup.read import ScaleUpSurvey, checked_survey

if TYPE_CHECKING:
    import pandas as pd

Size = TypeVar("Size", bound=SizeEstimate)
FEW_CLUSTERS = 20
# Each adjustment's name, whether it is a share, and its power in the estimate.
FACTORS = {
    "visibility": ("Visibility", True, -1),
    "popularity": ("The popularity ratio", False, -1),
    "frame_ratio": ("The frame ratio", False, -1),
    "precision": ("Precision", True, 1),
}
UNADJUSTED = (
    "This assumes that members know as many people as anyone, and that all of those know of their "
    "membership. For a stigmatised group it is usually too low: adjust it for visibility."
)


@dataclass(frozen=True, kw_only=True, repr=False)
class ScaleUp(SizeEstimate):
    """`basic` is the estimate with its limits before any `factors`, and the SEs are of that."""

    basic: tuple[float, float, float]
    bootstrap_se: float
    linearised_se: float
    binomial_se: float
    used: int
    factors: Mapping[str, Uncertain] = field(hash=False)
    replicates: int
    seed: int

    @property
    def basis(self) -> str:
        given = "; ".join(f"{key.replace('_', ' ')} {value}" for key, value in self.factors.items())
        before = f" Before adjusting for {given}, it is {with_interval(*self.basic)}." * bool(given)
        return f"From {self.used:,} respondents.{before}"

    @property
    def sensitivity(self) -> "pd.DataFrame":
        """The basic estimate, adjusted for each visibility and popularity ratio."""
        import pandas as pd

        seen = pd.Index([1, 0.8, 0.6, 0.4, 0.2], name="visibility")
        popular = pd.Index([0.5, 0.75, 1, 1.25], name="popularity")
        return pd.DataFrame(self.basic[0] / np.outer(seen, popular), seen, popular)


def widened(size: float, draws: Floats, residuals: Floats, df: int) -> Floats:
    """Draws spread out on the log scale, by as much as Student's t exceeds the normal.

    Where a few clusters hold most of the variance, others like them may have been missed. So the
    upper side has Satterthwaite's degrees of freedom, which are then few.
    """
    effective = np.clip(effective_count(residuals**2), min(2, df), df)
    power = np.where(draws > size, stdtrit(effective, 0.975), stdtrit(df, 0.975)) / Z_95
    return np.asarray(size * (draws.clip(0) / size) ** power)


def _terms(survey: ScaleUpSurvey, reported: Floats, method: str, kept: Bools | None) -> Floats:
    """By cluster, the top and bottom of the ratio that estimates the hidden share."""
    degrees = survey.degrees if kept is None else survey.degrees_from(kept)
    if method == "pimle":
        reported, degrees = reported / np.where(degrees > 0, degrees, np.nan), np.ones(len(degrees))
    return np.vstack(ratio_terms(survey, reported[None], degrees[None]))


def _replicates(
    survey: ScaleUpSurvey,
    reported: Floats,
    method: str,
    terms: Floats | None,
    rng: np.random.Generator,
    count: int,
) -> Floats:
    """Without fixed `terms`, each replicate trims the known groups for itself."""
    factors = survey.design.resample(rng, count)
    if terms is not None:
        sums = factors @ terms.T
    else:
        sums = np.empty((count, 2))
        choices, which = np.unique(trimmed(survey, factors), axis=0, return_inverse=True)
        for number, kept in enumerate(choices):
            sums[which == number] = (
                factors[which == number] @ _terms(survey, reported, method, kept).T
            )
    return np.asarray(survey.total * sums[:, 0] / np.maximum(sums[:, 1], 1e-300))


def hidden_reports(survey: ScaleUpSurvey, hidden: str) -> tuple[str, Floats]:
    table = checked_survey(survey).answers.sheet.table
    name = table.header[table.position(hidden)]
    if name in (*survey.groups, *survey.relations):
        raise InputError(
            f"{quoted(name)} went into the network sizes. To estimate a known group, use the "
            "check of them."
        )
    reported = survey.answers.counts([name])[0]
    if not np.nansum(reported * survey.design.weights * ~np.isnan(survey.degrees)) > 0:
        raise InputError(
            f"Nobody reported knowing anyone in {quoted(name)}. The estimate would be 0, with no "
            "interval: the group is too small, or too well hidden, for this survey."
        )
    return name, reported


@recorded
def scale_up(
    survey: ScaleUpSurvey,
    hidden: str,
    *,
    visibility: Given = 1,
    popularity: Given = 1,
    frame_ratio: Given = 1,
    precision: Given = 1,
    method: str = "mle",
    trim: bool = False,
    replicates: int = 2000,
    seed: int = DEFAULT_SEED,
    progress: Progress | None = None,
) -> ScaleUp:
    """The hidden group's share of all the people whom respondents know, times the total.

    It is divided by `visibility` (the share of members' contacts who know of their membership),
    `popularity` (their network size over others') and the `frame_ratio`, and multiplied by
    `precision`. Each is a number, (value, lower, upper) or a SciPy distribution. `method` is "mle"
    or, for comparison, "pimle". `trim` drops known groups as `back_estimate` does.
    """
    check_choice(method, ("mle", "pimle"), "method")
    check_replicates(replicates, seed)
    name, reported = hidden_reports(survey, hidden)
    given = {
        "visibility": visibility,
        "popularity": popularity,
        "frame_ratio": frame_ratio,
        "precision": precision,
    }
    factors = {
        key: Uncertain.of(given[key], what, share=share)
        for key, (what, share, _) in FACTORS.items()
    }
    factors = {
        key: factor for key, factor in factors.items() if (factor.lower, factor.upper) != (1, 1)
    }
    design, total = survey.design, survey.total
    kept = (
        trimmed(survey, np.ones((1, len(design.stratum))))[0]
        if trim and not survey.relations
        else None
    )
    terms = _terms(survey, reported, method, kept)
    top, bottom = terms.sum(1).tolist()
    if not top * bottom:
        raise InputError(f"Nobody who knows a member of {quoted(name)} has a network size above 0.")
    basic, residuals = total * top / bottom, total * (terms[0] - top / bottom * terms[1]) / bottom
    work = partial(_replicates, survey, reported, method, terms if kept is None else None)
    found = in_batches(work, replicates, len(design.stratum), seed, progress)
    draws = widened(basic, found, residuals, design.df)
    basic_limits = np.quantile(draws, [0.025, 0.975]).tolist()
    size, rng = basic, np.random.default_rng([1, seed])
    for key, factor in factors.items():
        size = size * factor.value ** FACTORS[key][2]
        draws = draws * factor.draws(rng, replicates) ** FACTORS[key][2]
    lower, upper = np.quantile(draws, [0.025, 0.975]).tolist()

    degrees = survey.degrees if kept is None else survey.degrees_from(kept)
    used = ~np.isnan(reported + degrees) & ((degrees > 0) | (method == "mle"))
    share = min(reported[used].sum() / degrees[used].sum(), 1)
    cautions = [
        *survey.answers.changed([name, *survey.groups, *survey.relations]),
        *doubts(survey, reported, degrees, used, terms[0]),
    ]
    if kept is not None and not kept.all():
        cautions.append(
            f"Trimming dropped the known groups {listed(np.array(survey.groups)[~kept], 20)}."
        )
    if exact := [key.replace("_", " ") for key, factor in factors.items() if factor.is_exact]:
        cautions.append(
            f"These were taken as exact, so the interval is too narrow: {listed(exact)}."
        )
    result = ScaleUp(
        f"Network scale-up, {name}",
        size,
        min(lower, size),
        max(upper, size),
        basic=(basic, *basic_limits),
        bootstrap_se=float(found.std(ddof=1)),
        linearised_se=design.variance(residuals) ** 0.5,
        binomial_se=float(total * np.sqrt(share * (1 - share) / degrees[used].sum())),
        used=int(used.sum()),
        factors=factors,
        draws=draws,
        replicates=replicates,
        seed=seed,
        cautions=(*cautions, *[UNADJUSTED] * ("visibility" not in factors)),
    )
    return checked_size(result, total)


def checked_size(result: Size, total: float) -> Size:
    if result.estimate < total:
        return result
    reason = (
        f"It cannot be right: it exceeds the whole population of {total:,.0f}. Check the column "
        "and the sizes."
    )
    return result.unreliable(reason)


def doubts(
    survey: ScaleUpSurvey, reported: Floats, degrees: Floats, used: Bools, by_cluster: Floats
) -> list[str]:
    found = []
    if dropped := int((~used).sum()):
        found.append(
            f"{counted(dropped, 'respondent')} without this answer or a network size were left out."
        )
    if over := int((reported > degrees).sum()):
        found.append(
            f"{counted(over, 'respondent')} reported more members than their whole network is "
            "estimated to hold."
        )
    unit = "cluster" if "cluster" in survey.answers.sheet.roles else "respondent"
    if (heaviest := by_cluster.max() / by_cluster.sum()) > max(0.2, 5 / len(by_cluster)):
        found.append(f"One {unit} made {heaviest:.0%} of the reports. Check its answers for codes.")
    if (reporting := np.count_nonzero(by_cluster)) < FEW_CLUSTERS:
        found.append(
            f"Only {counted(int(reporting), unit)} reported any member, so the interval is rough."
        )
    return found
