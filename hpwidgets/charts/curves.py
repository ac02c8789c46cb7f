"""Line charts of a few named series."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import isfinite

import altair as alt

from hpwidgets.charts.figure import (
    FONT_SIZE,
    PALETTE,
    TEXT,
    WITHOUT_NUMBER,
    Chart,
    Figure,
    Row,
    numbered,
)
from hpwidgets.core.errors import printable
from hpwidgets.core.rounding import figure

SOLID, DASHED = (1, 0), (5, 4)


@dataclass(frozen=True)
class Axes:
    """The x values are whole numbers, and the y values `shares` unless it says not."""

    x_title: str
    y_title: str
    log_x: bool = False
    shares: bool = True


@dataclass(frozen=True)
class Series:
    name: str
    x: Iterable[float]
    y: Iterable[float]
    colour: int = 0
    dashed: bool = False


def _design(options: tuple[Axes, tuple[tuple[int, bool], ...]]) -> Chart:
    """With each series' colour, and whether it is dashed."""
    axes, looks = options
    legend = alt.Legend(
        title=None,
        orient="top",
        columns=3,
        labelExpr=WITHOUT_NUMBER,
        labelFontSize=FONT_SIZE,
        labelLimit=220,
        symbolType="stroke",
        symbolSize=500,
    )
    x_axis = {
        "title": axes.x_title,
        "format": ",d",
        "tickMinStep": 1,
        "labelOverlap": "greedy",
        "labelSeparation": 8,
    }
    x_axis |= (
        {"values": [s * 10**power for power in range(10) for s in (1, 2, 5)]}
        if axes.log_x
        else {"tickCount": 8}
    )
    base = alt.Chart().encode(
        alt.X(
            "x:Q",
            scale=alt.Scale(type="log" if axes.log_x else "linear", nice=False, zero=False),
            axis=x_axis | TEXT | {"grid": False},
        ),
        alt.Y(
            "y:Q", axis={"title": axes.y_title, "format": ".3~p" if axes.shares else ",.8~r"} | TEXT
        ).scale(zero=axes.shares),
    )
    colours = alt.Scale(range=[PALETTE[colour % len(PALETTE)] for colour, _ in looks])
    dashes = alt.Scale(range=[list(DASHED if dashed else SOLID) for _, dashed in looks])
    return alt.layer(
        base.mark_line(strokeWidth=2.5, aria=False).encode(
            alt.Color("series:N", scale=colours, legend=legend),
            alt.StrokeDash("series:N", scale=dashes, legend=legend),
        ),
        base.mark_circle(size=120, opacity=0).encode(tooltip="text:N", description="text:N"),
        width=520,
        height=200,
    )


def curve_figure(title: str, axes: Axes, series: Iterable[Series], warning: str = "") -> Figure:
    drawn = [
        (one, points)
        for one in series
        if (points := [(x, y) for x, y in zip(one.x, one.y, strict=False) if isfinite(y)])
    ]
    rows: list[Row] = [
        {
            "series": numbered(position, one.name),
            "x": float(x),
            "y": float(y),
            "text": f"{printable(one.name)}: {figure(y, percent=axes.shares)} at {x:,.0f}",
        }
        for position, (one, points) in enumerate(drawn)
        for x, y in points
    ]
    return Figure(
        title, _design, (axes, tuple((s.colour, s.dashed) for s, _ in drawn)), rows, warning
    )
