"""Bar charts of counts."""

from collections.abc import Mapping

import altair as alt

from hpwidgets.charts.figure import BLUE, TEXT, WITHOUT_NUMBER, Chart, Figure, numbered
from hpwidgets.core.errors import printable


def _design(titles: tuple[str, str]) -> Chart:
    x_axis = {
        "title": titles[0],
        "labelExpr": WITHOUT_NUMBER,
        "labelAngle": 0,
        "labelOverlap": "greedy",
    }
    bars = (
        alt.Chart()
        .mark_bar(color=BLUE)
        .encode(
            alt.X("label:O", axis=x_axis | {"labelSeparation": 6} | TEXT),
            alt.Y(
                "count:Q",
                axis={"title": titles[1], "format": ",.8~r", "tickMinStep": 1, "tickCount": 5}
                | TEXT,
            ),
            tooltip="text:N",
            description="text:N",
        )
    )
    return alt.layer(bars, width=520, height=130)


def bar_figure(title: str, x_title: str, y_title: str, counts: Mapping[str, float]) -> Figure:
    rows = [
        {
            "label": numbered(position, label),
            "count": float(count),
            "text": f"{printable(label)}: {count:,.0f}",
        }
        for position, (label, count) in enumerate(counts.items())
    ]
    return Figure(title, _design, (x_title, y_title), rows)
