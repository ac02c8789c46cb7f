"""The charts of a consensus."""

from collections.abc import Mapping
from itertools import groupby

import altair as alt
import numpy as np

from hpwidgets.charts.figure import (
    BLUE,
    DATASET,
    FONT_SIZE,
    GREEN,
    INK,
    ORANGE,
    WITHOUT_NUMBER,
    Chart,
    Figure,
    QuantityAxis,
    Row,
    numbered,
    of_kind,
)
from hpwidgets.charts.intervals import Line, interval_figure
from hpwidgets.core.scales import ScaleName
from hpwidgets.methods.triangulation.consensus import Consensus
from hpwidgets.methods.triangulation.distribution import Distribution
from hpwidgets.methods.triangulation.what_if import Scenarios, ScoreCurves

MOST_ESTIMATES_DRAWN = 40
PRIOR, CONSENSUS, FIELD = "Prior", "Consensus", "Field-calibrated"


def _line(label: str, kind: str, result: Consensus) -> Line:
    return Line(label, kind, result.estimate, result.lower, result.upper)


def forest(consensus: Consensus) -> Figure:
    """The prior, the estimates (the 40 heaviest, if there are more) and the consensus."""
    model = consensus.model
    lines = []
    if prior := model.prior.distribution(model.scale):
        lines.append(Line(PRIOR, "prior", *prior.quantile([0.5, 0.025, 0.975]).tolist()))
    heaviest = np.argsort(-np.abs(consensus.posterior.shares), kind="stable")[:MOST_ESTIMATES_DRAWN]
    for index in np.sort(heaviest):
        name, trust = consensus.estimates[index].name, model.trust[index]
        figures = np.array([model.y[index], model.low[index], model.high[index]])
        value, lower, upper = model.scale.inverse(figures).tolist()
        if trust == 0:
            lines.append(Line(f"{name} (not used)", "unused", value, lower, upper))
        else:
            start, end = model.scale.inverse(figures[0] + (figures[1:] - figures[0]) / trust)
            lines.append(Line(name, "study", value, lower, upper, (float(start), float(end))))
    if hidden := len(model.y) - len(heaviest):
        lines.append(Line(f"… and {hidden:,} of less weight", "other"))
    lines.append(_line(CONSENSUS, "field" if model.field_calibrated else "consensus", consensus))
    if consensus.field_calibrated:
        lines.append(_line(FIELD, "field", consensus.field_calibrated))
    lines.append(_line("With all scores at 100", "other", consensus.unscaled))
    return interval_figure("Forest plot", lines, consensus.estimate, consensus.scale)


def scenarios(result: Scenarios, title: str = "Alternatives") -> Figure:
    consensus = result.consensus
    lines = [_line(CONSENSUS, "consensus", consensus)]
    lines += [Line(row.label, "other", row.estimate, row.lower, row.upper) for row in result.rows]
    return interval_figure(title, lines, consensus.estimate, consensus.scale)


def _density_design(quantity: QuantityAxis) -> Chart:
    legend = alt.Legend(
        title=None, orient="top", labelFontSize=FONT_SIZE, symbolType="stroke", symbolSize=500
    )
    curves = (
        alt.Chart()
        .mark_line(strokeWidth=2.5, aria=False)
        .encode(
            alt.X("value:Q", scale=quantity.scale(), axis=quantity.axis()),
            alt.Y("density:Q").axis(
                title="Probability density",
                labels=False,
                ticks=False,
                grid=False,
                titleFontSize=FONT_SIZE,
                titleFontWeight="normal",
            ),
            alt.Color("curve:N", scale=alt.Scale(range={"field": "colour"}), legend=legend),
            alt.StrokeDash("curve:N", scale=alt.Scale(range={"field": "dash"}), legend=legend),
        )
    )
    return alt.layer(curves, width=520, height=150)


_CURVES = {CONSENSUS: (ORANGE, [1, 0]), FIELD: (BLUE, [7, 3]), PRIOR: (GREEN, [2, 2])}


def _densities(title: str, curves: Mapping[str, Distribution], scale: ScaleName) -> Figure:
    rows: list[Row] = []
    for name, distribution in curves.items():
        x, density = distribution.mixture.curve
        values = distribution.scale.inverse(x)
        if scale == "logit":  # Its axis is linear in the proportion, not in the logit.
            density = density * distribution.scale.slope(values.clip(1e-12, 1 - 1e-12))
        colour, dash = _CURVES[name]
        rows += [
            {"curve": name, "colour": colour, "dash": dash, "value": value, "density": height}
            for value, height in zip(values.tolist(), density.tolist(), strict=True)
            if distribution.scale.holds(value)
        ]
    return Figure(
        title, _density_design, QuantityAxis.over(scale, [r["value"] for r in rows]), rows
    )


def distributions(consensus: Consensus) -> dict[str, Distribution]:
    """The posterior, the field-calibrated one and the prior, of those that exist."""
    field = consensus.field_calibrated
    found = {
        CONSENSUS: consensus.distribution,
        FIELD: field.distribution if field else None,
        PRIOR: consensus.model.prior.distribution(consensus.model.scale),
    }
    return {name: distribution for name, distribution in found.items() if distribution}


def densities(consensus: Consensus) -> Figure:
    return _densities("Prior and consensus", distributions(consensus), consensus.scale)


def prior_density(prior: Distribution) -> Figure:
    return _densities(PRIOR, {PRIOR: prior}, prior.scale.name)


def _score_design(quantity: QuantityAxis) -> alt.FacetChart:
    x = alt.X("score:Q", scale=alt.Scale(domain=[0, 100])).axis(
        title="Score", titleFontWeight="normal", values=[0, 50, 100], grid=False
    )
    axis = quantity.axis()
    axis.title, axis.grid, axis.minExtent = None, False, 48

    def y(field: str) -> alt.Y:
        return alt.Y(f"{field}:Q", scale=quantity.scale(), axis=axis)

    curve = of_kind("other", "given")
    return alt.layer(
        curve.mark_area(color=ORANGE, opacity=0.2, aria=False).encode(x, y("lower"), y2="upper:Q"),
        curve.mark_line(color=ORANGE, aria=False).encode(x, y("estimate")),
        of_kind("given").mark_point(filled=True, color=INK, opacity=1).encode(x, y("estimate")),
        data=alt.NamedData(DATASET),
        width=130,
        height=90,
    ).facet(
        alt.Facet("study:N").header(
            title=None,
            labelExpr=WITHOUT_NUMBER,
            labelFontSize=FONT_SIZE,
            labelLimit=130,
        ),
        columns=3,
        spacing=14,
    )


def score_curves(result: ScoreCurves) -> Figure:
    rows: list[Row] = []
    for index, curve in groupby(result.rows, lambda row: row.index or 0):
        given = result.consensus.estimates[index].confidence
        rows += [
            {
                "kind": "given" if row.score == given else "other",
                "study": numbered(index, row.label),
                "score": row.score,
                "estimate": row.estimate,
                "lower": row.lower,
                "upper": row.upper,
            }
            for row in curve
        ]
    axis = QuantityAxis.over(result.scale, [row[end] for row in rows for end in ("lower", "upper")])
    return Figure("Each score from 0 to 100", _score_design, axis, rows)
