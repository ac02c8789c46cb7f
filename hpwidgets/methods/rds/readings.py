"""What each diagnostic means for the survey in hand, in a sentence or two."""

from collections.abc import Callable, Mapping
from itertools import pairwise
from math import isnan
from typing import TYPE_CHECKING

import numpy as np

from hpwidgets.core.effective import effective_count
from hpwidgets.core.errors import quoted
from hpwidgets.core.rounding import counted, figure

if TYPE_CHECKING:
    from hpwidgets.methods.rds.diagnostics import Diagnostics

FEWEST, LAST = 20, 50
SETTLED = 0.02
"""For a share. A mean may move by as much of its SD as this is of a share's largest SD, 0.5."""
LONG_PAUSE = 14


def _shown(found: "Diagnostics", value: float) -> str:
    return figure(value, percent=not found.outcome.is_mean)


def _uniform(found: "Diagnostics") -> bool:
    return not np.ptp(found.outcome.values[found.outcome.known & found.sample.kept, found.column])


def _in_whole(found: "Diagnostics") -> str:
    """Links run in and out of a subgroup, so mixing is measured on everyone."""
    return "" if found.sample.kept.all() else "This is of the whole survey, not the subgroup. "


def convergence(found: "Diagnostics") -> str:
    curve, outcome = found.convergence, found.outcome
    if len(curve) < FEWEST or _uniform(found):
        return (
            f"Fewer than {FEWEST} people answered, or all alike, so convergence cannot be judged."
        )
    last = min(LAST, len(curve) // 2)
    moved = float(np.nanmax(np.abs(curve[-last:] - curve[-1])))
    allowed = SETTLED * (2 * outcome.values[outcome.known].std() if outcome.is_mean else 1)
    amount = figure(moved, 2) if outcome.is_mean else f"{100 * moved:.1f} points"
    verdict = (
        "It has settled, so a few more interviews would change little."
        if moved <= allowed
        else "It has not settled: it may still depend on the seeds, or on a few heavy weights."
    )
    return (
        f"Over the last {last} answers, the estimate of {found.followed} stayed within {amount} of "
        f"its final {_shown(found, curve[-1])}. {verdict} {found.sample.order_caution}"
    ).strip()


def bottleneck(found: "Diagnostics") -> str:
    ends = [curve[-1] for curve in found.bottleneck.values() if not isnan(curve[-1])]
    if len(ends) < 2 or _uniform(found):
        return (
            "Fewer than two trees have 10 people, or all answered alike, so separate communities "
            "would not show."
        )
    p = found.bottleneck_p
    verdict = (
        "That is more than chance: the trees may be in communities that mix little. If so, the "
        "estimate depends on where the seeds were, and the tree bootstrap is the safer interval."
        if p < 0.05
        else "Chance can explain that, so there is no sign of separate communities."
    )
    return (
        f"The {len(ends)} largest trees end between {_shown(found, min(ends))} and "
        f"{_shown(found, max(ends))} (P = {p:.2g}). {verdict}"
    )


def waves(found: "Diagnostics") -> str:
    counts = found.by_wave
    middle = int(np.searchsorted(counts.cumsum(), counts.sum() / 2))
    verdict = (
        "Most are close to a seed, so the choice of seeds weighs on the estimates."
        if middle < 3
        else "Most are several steps from any seed, as the estimators need."
    )
    return (
        f"Recruitment reached wave {len(counts) - 1}, and half the sample is in wave {middle} or "
        f"later. {verdict}"
    )


def seeds(found: "Diagnostics") -> str:
    sizes = found.by_seed[found.by_seed > 0]
    if len(sizes) == 1:
        return "Everyone is in one tree, so the survey describes the network around one seed."
    share = sizes.max() / sizes.sum()
    verdict = (
        "The survey mostly describes that seed's part of the network."
        if share > 0.5
        else "No one seed dominates."
    )
    return (
        f"Of {len(sizes):,} trees, {(sizes == 1).sum():,} never grew, and the largest holds "
        f"{share:.0%} of the sample. {verdict}"
    )


def dates(found: "Diagnostics") -> str:
    days = list(found.by_date)
    if len(days) < 2:
        return "There are no interview dates to compare, so the pace of recruitment is unknown."
    pause = max((after - before).days for before, after in pairwise(days))
    verdict = (
        f"There was a gap of {pause:,} days. Check the dates; if it is real, the population may "
        "have changed meanwhile."
        if pause > LONG_PAUSE
        else "Recruitment never paused for over two weeks."
    )
    return f"Interviews ran from {days[0]} to {days[-1]}, on {len(days):,} days. {verdict}"


def degrees(found: "Diagnostics") -> str:
    sample = found.sample
    degree, weights = sample.degree[sample.kept], found.estimator.weights[sample.kept]
    effective = effective_count(weights)
    words = [
        f"Network sizes run from {degree.min():,.10g} to {degree.max():,.10g}, with a median of "
        f"{np.median(degree):,.10g}. Unequal weights make the {len(degree):,} people worth about "
        f"{effective:,.0f}, and the heaviest carries {weights.max() / weights.sum():.1%} of the "
        "weight."
    ]
    if (large := degree[degree > 10]).size >= 20 and (heaped := (large % 5 == 0).mean()) > 0.5:
        words.append(
            f"Of the sizes above 10, {heaped:.0%} are multiples of 5, so they are guesses."
        )
    return " ".join([*words, *sample.cautions])


def homophily(found: "Diagnostics") -> str:
    result = found.recruitment_homophily
    if isnan(result.ratio):
        return "Too few kinds of people recruited, or were recruited, to measure it."
    if result.p >= 0.05:
        verdict = "That is no clear sign that the recruiter's answer predicts the recruit's."
    elif result.ratio > 1:
        verdict = "Like recruits like, so the sample tells less than its size suggests."
    else:
        verdict = "Recruitment follows a pattern, but not one of like recruiting like."
    p = "P < 0.001" if result.p < 0.001 else f"P = {result.p:.2g}"
    return (
        f"{_in_whole(found)}People recruited their own kind by {quoted(found.outcome.name)} "
        f"{result.ratio:.2f} times as often as chance would have it ({p}). {verdict}"
    )


def activity(found: "Diagnostics") -> str:
    ratios = found.differential_activity.to_numpy()
    column = found.outcome.class_count - 1 if found.outcome.is_mean else found.column
    if isnan(ratio := ratios[column]):
        return "Everyone gave the same answer, so there is nobody to compare them with."
    who = f"the highest {found.outcome.name}" if found.outcome.is_mean else found.followed
    verdict = "So weighting changes their share little."
    if not 0.9 < ratio < 1.1:
        verdict = (
            f"So the survey reaches {'too many' if ratio > 1 else 'too few'} of them, and the "
            "estimate rests on the weights correcting that."
        )
    return f"Those with {who} know {ratio:.2f} times as many people as the rest. {verdict}"


def equilibrium(found: "Diagnostics") -> str:
    from_seeds, worst = found.waves_to_equilibrium
    if from_seeds is None or worst is None:
        return (
            "Recruitment does not run freely between all the categories, so the mix of the sample "
            "never settles, and their shares depend on the seeds."
        )
    beyond = found.by_wave[from_seeds:].sum() / found.by_wave.sum()
    verdict = (
        "So the seeds leave little trace."
        if beyond >= 0.75
        else "So the seeds still shape the sample."
    )
    return (
        f"{_in_whole(found)}The mix of recruits settles after {counted(from_seeds, 'wave')} from "
        f"these seeds, or {worst} from the worst. The survey reached wave "
        f"{len(found.by_wave) - 1}, and {beyond:.0%} of it is in wave {from_seeds} or later. "
        f"{verdict}"
    )


READINGS: Mapping[str, Callable[["Diagnostics"], str]] = {
    "Convergence": convergence,
    "Bottlenecks": bottleneck,
    "Waves": waves,
    "Seeds": seeds,
    "Dates": dates,
    "Network sizes": degrees,
    "Homophily": homophily,
    "Differential activity": activity,
    "Equilibrium": equilibrium,
}
