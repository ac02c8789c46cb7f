"""The charts of recruitment models."""

from math import isfinite

import altair as alt
import numpy as np

from hpwidgets.charts.curves import Axes, Series, curve_figure
from hpwidgets.charts.figure import (
    BLUE,
    FONT_SIZE,
    INK,
    PALETTE,
    WITHOUT_NUMBER,
    Chart,
    Figure,
    numbered,
)
from hpwidgets.charts.intervals import MOST_LINES, Line, interval_figure
from hpwidgets.methods.grammars.compare import Comparison
from hpwidgets.methods.grammars.fit import GrammarFit, Intervals
from hpwidgets.methods.grammars.planning import Plan, TreeSizes
from hpwidgets.methods.grammars.projection import Projection

_OBSERVED = PALETTE.index(INK)


def recruit_counts(fit: GrammarFit) -> Figure:
    """How many people each recruiter brought in: observed, and by each kind of the model."""
    process, counts = fit.model.branching, fit.forest.counts
    chances = np.zeros((len(process.kinds), max(len(counts), fit.model.family.coupons + 1)))
    for outcome in process.outcomes:
        chances[outcome.kind, len(outcome.slots)] += outcome.chance
    alike: dict[bytes, list[int]] = {}
    for kind in np.flatnonzero(process.reachable(process.seeds)).tolist():
        alike.setdefault(chances[kind].round(9).tobytes(), []).append(kind)
    series = [
        Series("Observed", range(len(counts)), counts / max(counts.sum(), 1), _OBSERVED, True)
    ]
    for colour, kinds in enumerate(alike.values()):
        name = f", {' or '.join(process.names[kind] for kind in kinds)}" * (len(alike) > 1)
        series.append(Series(fit.name + name, range(chances.shape[1]), chances[kinds[0]], colour))
    return curve_figure(
        "Recruits for each recruiter", Axes("Recruits", "Share of recruiters"), series
    )


def intervals(result: Intervals) -> Figure:
    """Of the probabilities; coefficients are on another scale, and stay in the table."""
    lines = [
        Line(cell.parameter, "study", cell.estimate, cell.lower, cell.upper)
        for cell in result.cells
        if cell.is_probability and isfinite(cell.lower)
    ]
    return interval_figure("Intervals", lines[:MOST_LINES], None, "logit")


def _aic_design(_: None) -> Chart:
    base = alt.Chart().encode(
        alt.Y("model:O").axis(
            title=None, ticks=False, labelExpr=WITHOUT_NUMBER, labelFontSize=FONT_SIZE
        ),
        alt.X("excess:Q").axis(title="AIC above the best model's", titleFontWeight="normal"),
    )
    return alt.layer(
        base.mark_bar(color=BLUE, height=12),
        base.mark_text(align="left", dx=4, aria=False).encode(alt.Text("excess:Q", format=".1f")),
        width=420,
        height=alt.Step(21),
    )


def aic(result: Comparison) -> Figure:
    rows = [
        {"model": numbered(position, fit.name), "excess": fit.aic - result.best.aic}
        for position, fit in enumerate(result.fits)
    ]
    return Figure("Models by AIC", _aic_design, None, rows)


def composition(result: Projection) -> Figure:
    waves, series = range(len(result.people)), []
    # Of two groups, one mirrors the other.
    for number in range(len(result.groups) == 2, len(result.groups)):
        group = result.groups[number]
        series.append(Series(f"{group} (model)", waves, result.composition[:, number], number))
        if result.markov is not None:
            series.append(
                Series(f"{group} (Markov chain)", waves, result.markov[:, number], number, True)
            )
    return curve_figure("Make-up of each wave", Axes("Wave", "Share of the wave"), series)


def tree_sizes(*results: TreeSizes) -> Figure:
    sizes = np.arange(1, len(results[0].chances))
    series = [
        Series(result.model, sizes, 1 - np.cumsum(result.chances), colour)
        for colour, result in enumerate(results)
    ]
    if observed := results[0].observed:
        shares = (np.array(observed) >= sizes[:, None]).mean(axis=1)
        series.append(Series("Observed, cut short", sizes, shares, _OBSERVED, True))
    axes = Axes("People in a tree (log scale)", "Share of trees at least this large", log_x=True)
    return curve_figure("Tree sizes", axes, series)


def chance_by_seeds(*plans: Plan) -> Figure:
    series = [
        Series(plan.model, dict(plan.by_seeds), dict(plan.by_seeds).values(), colour)
        for colour, plan in enumerate(plans)
    ]
    seeds = [count for plan in plans for count, _ in plan.by_seeds]
    series.append(
        Series("Wanted", (min(seeds), max(seeds)), [plans[0].wanted] * 2, _OBSERVED, True)
    )
    axes = Axes("More seeds" if plans[0].enrolled else "Seeds", "Chance of reaching the target")
    return curve_figure("Chance by seeds", axes, series)


def chance_by_waves(*plans: Plan) -> Figure:
    series = (
        Series(p.model, range(len(p.by_wave)), p.by_wave, colour) for colour, p in enumerate(plans)
    )
    axes = Axes(
        "More waves" if plans[0].enrolled else "Waves", "Chance of having reached the target"
    )
    return curve_figure("Chance by waves", axes, series)
