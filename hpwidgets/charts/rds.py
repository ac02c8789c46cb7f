"""The charts of an RDS survey's estimates, its diagnostics and SS-PSE."""

from collections import Counter
from datetime import timedelta
from math import nan

import numpy as np

from hpwidgets.charts import sizes
from hpwidgets.charts.bars import bar_figure
from hpwidgets.charts.curves import Axes, Series, curve_figure
from hpwidgets.charts.figure import INK, PALETTE, Figure
from hpwidgets.charts.intervals import MOST_LINES, Line, interval_figure
from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import InputError, printable
from hpwidgets.core.rounding import figure
from hpwidgets.methods.rds.diagnostics import Diagnostics
from hpwidgets.methods.rds.estimates import RdsEstimates, Share
from hpwidgets.methods.rds.sspse.estimate import SsPse

STEPS_WARNING = (
    "Each step of these curves is one interview or a few. Someone who knows when a person was "
    "interviewed may read their answer from it, so share the chart as carefully as the survey."
)
_MOST_POINTS, _MOST_BARS = 250, 60
_FINAL = PALETTE.index(INK)


def shares(chosen: list[Share]) -> Figure:
    lines = [Line(s.name, "study", s.estimate, s.lower, s.upper) for s in chosen[:MOST_LINES]]
    return interval_figure("Estimates", lines, nan, "none" if chosen[0].is_mean else "logit")


def estimates(result: RdsEstimates) -> Figure:
    """The shares; or if there are none, the means."""
    return shares([share for share in result.shares if not share.is_mean] or list(result.shares))


def _running(title: str, x_title: str, found: Diagnostics, curves: dict[str, Floats]) -> Figure:
    longest = max(map(len, curves.values()), default=len(found.convergence))
    series = []
    for colour, (name, curve) in enumerate(curves.items()):
        shown = np.unique(np.linspace(min(5, len(curve)), len(curve), _MOST_POINTS).astype(int))
        series.append(Series(name, shown, curve[shown - 1], colour % _FINAL))
    series.append(Series("Final estimate", (1, longest), found.convergence[[-1, -1]], _FINAL, True))
    axes = Axes(x_title, printable(found.followed), shares=not found.outcome.is_mean)
    return curve_figure(title, axes, series, STEPS_WARNING)


def convergence(found: Diagnostics) -> Figure:
    return _running(
        "Convergence", "People who answered", found, {"Estimate so far": found.convergence}
    )


def bottleneck(found: Diagnostics) -> Figure:
    curves = {f"Tree {tree}": curve for tree, curve in found.bottleneck.items()}
    return _running("Bottlenecks", "People in the tree who answered", found, curves)


def waves(found: Diagnostics) -> Figure:
    width = -(-len(found.by_wave) // _MOST_BARS)
    starts = np.arange(0, len(found.by_wave), width)
    counts = dict(zip(map(str, starts), np.add.reduceat(found.by_wave, starts), strict=True))
    return bar_figure(
        "Recruitment by wave", "Wave" + f", in groups of {width}" * (width > 1), "People", counts
    )


def seeds(found: Diagnostics) -> Figure:
    largest = np.sort(np.argsort(-found.by_seed, kind="stable")[:_MOST_BARS])
    which = f" (the {_MOST_BARS} largest)" * (len(found.by_seed) > _MOST_BARS)
    counts = {str(tree + 1): found.by_seed[tree] for tree in largest}
    return bar_figure(
        "Recruitment by seed", f"Tree, in the order that the seeds came{which}", "People", counts
    )


def dates(found: Diagnostics) -> Figure:
    if not found.by_date:
        raise InputError("The survey has no interview dates.")
    first, last = min(found.by_date), max(found.by_date)
    width = (last - first).days // _MOST_BARS + 1
    counts = Counter[int]()
    for day, count in found.by_date.items():
        counts[(day - first).days // width] += count
    bars = {str(first + timedelta(step * width)): counts[step] for step in range(max(counts) + 1)}
    return bar_figure(
        "Recruitment by date", "Day" if width == 1 else f"The {width:,} days from", "People", bars
    )


def degrees(found: Diagnostics) -> Figure:
    degree = found.sample.degree[found.sample.kept]
    tops = [step * 10**power for power in range(12) for step in (1, 2, 5)]
    counts = np.bincount(np.searchsorted(tops[:-1], degree))
    bars = {
        f"{bottom + 1:,}–{top:,}" if top > 2 else str(top): count
        for bottom, top, count in zip([0, *tops], tops, counts, strict=False)
    }
    return bar_figure("Network sizes", "Network size", "People", bars)


def prior_and_posterior(result: SsPse) -> Figure:
    edges, prior, posterior = result.depletion.curves(result.prior)
    return sizes.densities("Prior and posterior", edges, {"Prior": prior, "Posterior": posterior})


def sensitivity(result: SsPse) -> Figure:
    lines = [
        Line(
            f"Prior median {figure(median)}",
            "consensus" if size == result.estimate else "other",
            size,
            lower,
            upper,
        )
        for median, size, lower, upper in result.scenarios
    ]
    return interval_figure("Sensitivity to the prior", lines, result.estimate, "log")


def order(result: SsPse) -> Figure:
    """SS-PSE's whole signal: the mean network size in each tenth of the survey."""
    depletion = result.depletion
    tenths = np.array_split(np.arange(len(depletion.model.sizes)), 10)
    means = [depletion.unit * depletion.model.sizes[tenth].mean() for tenth in tenths]
    series = Series("Mean of each tenth", [tenth.mean() + 1 for tenth in tenths], means)
    return curve_figure(
        "Network size by order", Axes("People interviewed", "Network size", shares=False), [series]
    )
