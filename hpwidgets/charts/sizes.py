"""Charts that any method's estimates of a size can use."""

from collections.abc import Mapping
from math import nan

import numpy as np

from hpwidgets.charts.curves import Axes, Series, curve_figure
from hpwidgets.charts.figure import Figure
from hpwidgets.charts.intervals import MOST_LINES, Line, interval_figure
from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import printable
from hpwidgets.core.estimate import Estimate
from hpwidgets.methods.national.total import National


def forest(*estimates: Estimate, title: str = "Estimates", reference: float = nan) -> Figure:
    lines = [
        Line(
            e.name,
            "study" if e.confidence else "unused",
            e.estimate,
            e.lower or nan,
            e.upper or nan,
        )
        for e in estimates[:MOST_LINES]
    ]
    return interval_figure(title, lines, reference, "log")


def densities(title: str, edges: Floats, masses: Mapping[str, Floats], points: int = 150) -> Figure:
    """From each distribution's mass between the edges. All but the last are dashed."""
    below = {name: np.append(0, mass.cumsum()) for name, mass in masses.items()}
    ends = np.array(
        [np.interp([0.0005, 0.9995], cumulative, edges) for cumulative in below.values()]
    )
    least = max(ends.min(), 1)
    wide = bool(ends.max() > 8 * least)
    grid = (np.geomspace if wide else np.linspace)(least, ends.max(), points)
    heights = {
        name: np.diff(np.interp(grid, edges, cumulative)) for name, cumulative in below.items()
    }
    tallest = max(height.max() for height in heights.values())
    series = [
        Series(
            name,
            np.sqrt(grid[1:] * grid[:-1]),
            height / tallest,
            len(heights) - n,
            n + 1 < len(heights),
        )
        for n, (name, height) in enumerate(heights.items())
    ]
    return curve_figure(
        title,
        Axes("Population size" + " (log scale)" * wide, "Density, as a share of the peak", wide),
        series,
    )


def of_draws(title: str, draws: Floats) -> Figure:
    edges = np.quantile(draws, np.linspace(0.002, 0.998, 200))
    return densities(title, edges, {printable(title): np.full(199, 1 / 199)}, 30)


def national(total: National) -> Figure:
    return of_draws("National total", np.array(total.draws))
