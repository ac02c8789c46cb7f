"""Forest plots: one labelled interval a line."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isfinite, nan

import altair as alt
import numpy as np

from hpwidgets.charts.figure import (
    BLUE,
    FONT_SIZE,
    GREEN,
    GREY,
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
from hpwidgets.core.errors import printable
from hpwidgets.core.rounding import with_interval
from hpwidgets.core.scales import SCALES, ScaleName

MOST_LINES = 60
_LOOKS = {
    "prior": (GREEN, "triangle-up"),
    "study": (INK, "square"),
    "unused": (GREY, "cross"),
    "consensus": (ORANGE, "diamond"),
    "field": (BLUE, "diamond"),
    "other": (GREY, "circle"),
}


@dataclass(frozen=True)
class Line:
    """`wide` is a second, dotted interval, which is cut at the edge of the plot."""

    label: str
    kind: str
    estimate: float = nan
    lower: float = nan
    upper: float = nan
    wide: tuple[float, float] | None = None
    text: str = ""


def _design(quantity: QuantityAxis) -> Chart:
    y = alt.Y("line:O").axis(
        title=None,
        ticks=False,
        domain=False,
        labelExpr=WITHOUT_NUMBER,
        labelLimit=230,
        labelPadding=10,
        labelFontSize=FONT_SIZE,
    )
    colours, shapes = zip(*_LOOKS.values(), strict=True)
    colour = alt.Color("kind:N", scale=alt.Scale(domain=list(_LOOKS), range=colours), legend=None)

    def x(field: str) -> alt.X:
        return alt.X(f"{field}:Q", scale=quantity.scale(), axis=quantity.axis())

    lines = of_kind(*_LOOKS)
    return alt.layer(
        of_kind("frame").mark_rule(opacity=0, aria=False).encode(x("lower"), x2="upper:Q", y=y),
        of_kind("reference").mark_rule(color=ORANGE, opacity=0.4, aria=False).encode(x("estimate")),
        of_kind("wide")
        .mark_rule(strokeDash=[2, 3], strokeWidth=1.5, color=INK, aria=False)
        .encode(x("lower"), x2="upper:Q", y=y),
        of_kind("cut")
        .mark_point(shape="triangle", filled=True, color=INK, size=40, aria=False)
        .encode(x("estimate"), y, angle=alt.Angle("angle:Q", scale=None)),
        lines.mark_rule(strokeWidth=2.5, aria=False).encode(x("lower"), y, colour, x2="upper:Q"),
        lines.mark_point(filled=True, size=90, opacity=1).encode(
            x("estimate"),
            y,
            colour,
            alt.Shape("kind:N", scale=alt.Scale(domain=list(_LOOKS), range=shapes), legend=None),
            tooltip="text:N",
            description="text:N",
        ),
        width=420,
        height=alt.Step(23),
    )


def interval_figure(
    title: str,
    lines: Sequence[Line],
    reference: float | None,
    scale: ScaleName,
    axis: str = "",
    span: Sequence[float] = (),
) -> Figure:
    """With a `reference` of None these are probabilities, from 0 to 1. NaN draws no line."""
    holds = SCALES[scale].holds
    drawn = [v for line in lines for v in (line.estimate, line.lower, line.upper) if holds(v)]
    drawn += span
    drawn += [0, 1] * (reference is None or not drawn)
    ends = np.array([min(drawn), max(drawn)])
    along = np.log(ends) if scale == "log" else ends
    along = along + np.array([-0.04, 0.04]) * np.ptp(along)
    left, right = (np.exp(along.clip(-700, 700)) if scale == "log" else along).tolist()
    if scale == "logit":
        left, right = max(left, 0), min(right, 1)

    marked = reference is not None and isfinite(reference)
    rows: list[Row] = [{"kind": "reference", "estimate": reference}] if marked else []
    for position, line in enumerate(lines):
        key = numbered(position, line.label)
        rows.append({"kind": "frame", "line": key, "lower": left, "upper": right})
        if not isfinite(line.estimate):
            continue
        figures = np.nan_to_num([line.estimate, line.lower, line.upper], nan=line.estimate)
        estimate, lower, upper = figures.clip(left, right).tolist()
        text = with_interval(line.estimate, line.lower, line.upper, percent=scale == "logit")
        rows.append(
            {"kind": line.kind, "line": key, "estimate": estimate, "lower": lower, "upper": upper}
            | {"text": f"{printable(line.label)}: {line.text or text}"}
        )
        if line.wide:
            start, end = max(line.wide[0], left), min(line.wide[1], right)
            rows.append({"kind": "wide", "line": key, "lower": start, "upper": end})
            rows += [
                {"kind": "cut", "line": key, "estimate": edge, "angle": angle}
                for edge, angle, limit in ((left, 270, start), (right, 90, end))
                if edge == limit
            ]
    return Figure(
        title, _design, replace(QuantityAxis.over(scale, [left, right]), title=axis), rows
    )
