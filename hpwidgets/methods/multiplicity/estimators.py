"""The multiplicity estimator of Birnbaum and Sirken, and the ratios that are made from it."""

from collections.abc import Sequence

import numpy as np

from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import InputError, check_whole, quoted
from hpwidgets.core.recipes import recorded
from hpwidgets.methods.multiplicity.design import Design
from hpwidgets.methods.multiplicity.reports import PEOPLE
from hpwidgets.methods.multiplicity.sample import MultiplicitySample, checked_sample
from hpwidgets.methods.multiplicity.total import OUTSIDE, Total, Totals, gamma_limits, total_from


def labelled(method: str, of: str) -> str:
    return method if of == PEOPLE else f"{method} of {of}"


def standing_cautions(sample: MultiplicitySample, of: str) -> tuple[str, ...]:
    own = sample.reports.cautions(of) if sample.reports else ()
    return (*own, *map(str, sample.problems), OUTSIDE)


def expanded(name: str, design: Design, w: Floats) -> Total:
    return total_from(name, design, float(design.weight @ w), w, w=w, df=design.df)


@recorded
def multiplicity_total(sample: MultiplicitySample, of: str | None = None) -> Total:
    """The number of people tied to the frame, each report counting as 1 / multiplicity.

    `of` is a column of the reports to add up, or a subgroup such as "hiv = positive".

    >>> from hpwidgets import read_multiplicity
    >>> links = "unit,multiplicity\\nA,1\\nA,2\\nB,2"
    >>> multiplicity_total(read_multiplicity(links=links, sampled=5, frame_size=50)).estimate
    20.0
    """
    of = checked_sample(sample).resolved(of)
    design, w = sample.design, sample.w(of)
    return total_from(
        labelled("Multiplicity total", of),
        design,
        float(design.weight @ w),
        w,
        w=w,
        df=design.df,
        seen=sample.seen(of),
        cautions=standing_cautions(sample, of),
    )


def stratum_shares(sample: MultiplicitySample, of: str | None = None) -> Totals:
    """Each stratum's part of the total."""
    design, w = checked_sample(sample).design, sample.w(sample.resolved(of))
    shares = {}
    for number, name in enumerate(design.names):
        inside = design.stratum == number
        size = None if design.frame_sizes is None else design.frame_sizes[[number]]
        alone = Design(
            design.stratum[inside] * 0,
            design.weight[inside],
            (name,),
            size,
            design.with_replacement,
        )
        shares[name] = expanded(name, alone, w[inside])
    return Totals(shares, ("Someone tied to units in two strata is shared between them.",))


def multiplicity_ratio(sample: MultiplicitySample, of: str, per: str = PEOPLE) -> Total:
    """The total of `of` over that of `per`: by default, a proportion or a mean among people."""
    design, w, u = checked_sample(sample).design, sample.w(of := str(of)), sample.w(per := str(per))
    if (reports := sample.reports) and (
        unknown := reports.unknown(of) | reports.unknown(per)
    ).any():
        known = np.where(unknown, np.inf, reports.multiplicity)
        w, u = sample.w_if(of, known), sample.w_if(per, known)
    if (below := float(design.weight @ u)) <= 0:
        raise InputError(f"The total of {quoted(per)} is not above 0, so there is no ratio.")
    ratio = float(design.weight @ w) / below
    is_share = sample.seen(of) is not None and sample.seen(per) is not None and (w <= u).all()
    return total_from(
        f"{'Share' if is_share else 'Mean'} of {of}" if per == PEOPLE else f"{of} per {per}",
        design,
        ratio,
        (w - ratio * u) / below,
        w=w,
        df=design.df,
        cautions=standing_cautions(sample, of),
        share_of=u if is_share else None,
    )


def service_enumeration(days_used: Sequence[float], period: int) -> Total:
    """From one day's users of a service, and on how many days of the `period` each used it.

    >>> service_enumeration([1, 7, 7, 2], period=7).estimate
    12.5
    """
    check_whole(period, "The number of days in the period", 1, 100_000)
    try:
        days = np.asarray(days_used, dtype=float)
    except (TypeError, ValueError):
        days = np.empty(0)
    if days.ndim != 1 or not len(days):
        raise InputError("Give each person's days of use, as a list of numbers.")
    if (faulty := np.flatnonzero(~((days >= 1) & (days <= period)))).size:
        raise InputError(
            f"Person {faulty[0] + 1} of the list: the days of use, the day of the count among "
            f"them, lie from 1 to {period}. Correct it."
        )
    weight = period / days
    estimate, se = float(weight.sum()), float(np.sqrt(weight @ (weight - 1)))
    return Total(
        "Service-based enumeration",
        estimate,
        *gamma_limits(estimate, se, float(weight.max() - 1)),
        se=se,
        df=len(days) - 1,
        seen=len(days),
        cautions=(
            "One day gives no design variance. This interval treats people as independent and "
            "ignores day-to-day swings, so it is too narrow.",
            f"{weight[days == 1].sum() / estimate:.0%} of the estimate comes from people who said "
            '"one day". People who never use the service are not counted.',
        ),
    )
