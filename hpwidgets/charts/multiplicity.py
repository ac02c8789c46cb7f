"""The charts of multiplicity sampling."""

from math import nan

import altair as alt
import numpy as np

from hpwidgets.charts.figure import BLUE, FONT_SIZE, INK, ORANGE, TEXT, Chart, Figure, Row, of_kind
from hpwidgets.charts.intervals import MOST_LINES, Line, interval_figure
from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import InputError, printable
from hpwidgets.core.rounding import figure
from hpwidgets.methods.multiplicity.regression import MultiplicityRegression
from hpwidgets.methods.multiplicity.total import Totals

MOST_POINTS = 2000
POINTS_WARNING = (
    "Each point of this chart is one sampled unit. It has no id, but someone who knows a unit's "
    "covariates may recognise it, and so learn what it reported."
)
_W = "People a unit accounts for (w)"


def totals(result: Totals) -> Figure:
    lines = [
        Line(
            name,
            "other" if t.sparse else "study",
            t.estimate,
            nan if t.lower is None else t.lower,
            nan if t.upper is None else t.upper,
        )
        for name, t in list(result.items())[:MOST_LINES]
    ]
    positive = all(line.estimate > 0 and not line.lower <= 0 for line in lines)
    reference = lines[0].estimate if result.alternatives else nan
    return interval_figure("Totals", lines, reference, "log" if positive else "none")


def _scatter_design(titles: tuple[str, str]) -> Chart:
    x = alt.X("x:Q", axis={"title": titles[0], "grid": False} | TEXT)
    y = alt.Y("y:Q", axis={"title": titles[1], "gridColor": "#ececec"} | TEXT)
    return alt.layer(
        of_kind("band").mark_area(color=ORANGE, opacity=0.18, aria=False).encode(x, y, y2="top:Q"),
        of_kind("line").mark_line(color=ORANGE, strokeWidth=2, aria=False).encode(x, y),
        of_kind("unit").mark_circle(color=BLUE, opacity=0.6, size=40, aria=False).encode(x, y),
        width=520,
        height=260,
    )


def _rows(kind: str, x: Floats, y: Floats) -> list[Row]:
    return [{"kind": kind, "x": a, "y": b} for a, b in zip(x.tolist(), y.tolist(), strict=True)]


def _points(fit: MultiplicityRegression, x: Floats, y: Floats) -> list[Row]:
    """Of very many, those that pull hardest on the line and an even spread of the rest."""
    shown = np.arange(len(x))
    if len(x) > MOST_POINTS:
        pull = np.abs(fit.left_out_residuals) * fit.leverage**0.5
        hardest = np.argpartition(-pull, MOST_POINTS // 10)[: MOST_POINTS // 10]
        shown = np.union1d(hardest, np.linspace(0, len(x) - 1, MOST_POINTS * 9 // 10, dtype=int))
    # In the file's order, a point could be traced to its row.
    shown = shown[np.lexsort((y[shown], x[shown]))]
    return _rows("unit", x[shown], y[shown])


def line(fit: MultiplicityRegression) -> Figure:
    """Against the covariate, with the line's 95% band; or, with several, against the line."""
    if not fit.covariates:
        raise InputError("A regression with no covariate has no line to draw.")
    (first, *others) = fit.covariates
    if others or first.levels:
        ends = np.array([fit.fitted.min(), fit.fitted.max()])
        rows, x_title = _points(fit, fit.fitted, fit.w) + _rows("line", ends, ends), "Fitted w"
    else:
        x, x_title = fit.x[:, 1], printable(first.name)
        grid = np.linspace(x.min(), x.max(), 15)
        mean = fit.predict({first.name: grid})
        band = _rows("band", grid, mean["lower"].to_numpy())
        rows = [row | {"top": top} for row, top in zip(band, mean["upper"].tolist(), strict=True)]
        rows += _rows("line", grid, mean["estimate"].to_numpy()) + _points(fit, x, fit.w)
    return Figure("The regression", _scatter_design, (x_title, _W), rows, POINTS_WARNING)


def residuals(fit: MultiplicityRegression) -> Figure:
    ends = np.array([fit.fitted.min(), fit.fitted.max()])
    rows = _points(fit, fit.fitted, fit.residuals) + _rows("line", ends, 0 * ends)
    titles = ("Fitted w", "Residual: w less the line")
    return Figure("Residuals", _scatter_design, titles, rows, POINTS_WARNING)


def _histogram_design(_: None) -> Chart:
    x = alt.X("x:Q", axis={"title": "Estimate", "grid": False} | TEXT).scale(nice=False)
    y = alt.Y("y:Q", axis={"title": "Share of samples", "format": ".0%"} | TEXT)
    truth = of_kind("truth")
    return alt.layer(
        of_kind("bar")
        .mark_rect(color=BLUE)
        .encode(x, y, x2="end:Q", y2=alt.datum(0), description="text:N"),
        truth.mark_rule(color=INK, strokeWidth=2, strokeDash=[5, 4], aria=False).encode(x),
        truth.mark_text(y=-8, fontSize=FONT_SIZE).encode(x, text="text:N"),
        width=520,
        height=220,
    )


def histogram(estimates: Floats, truth: float) -> Figure:
    """On an axis that stays put as settings change. The last bar holds all beyond it."""
    edges = np.linspace(-0.1 * truth, 4.1 * truth, 22) + 1e-6
    shares = np.histogram(estimates.clip(0, edges[-1]), edges)[0] / len(estimates)
    rows = [
        row | {"end": end, "text": f"{row['y']:.0%} from {figure(row['x'])}"}
        for row, end in zip(_rows("bar", edges[:-1], shares), edges[1:].tolist(), strict=True)
    ]
    rows.append({"kind": "truth", "x": truth, "text": f"Truth: {truth:,}"})
    return Figure("Estimates from repeated samples", _histogram_design, None, rows)
