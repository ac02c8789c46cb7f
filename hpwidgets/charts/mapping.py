"""What each correction adds to a mapping count."""

import altair as alt

from hpwidgets.charts.figure import (
    BLUE,
    FONT_SIZE,
    GREY,
    INK,
    ORANGE,
    TEXT,
    WITHOUT_NUMBER,
    Chart,
    Figure,
    Row,
    numbered,
)
from hpwidgets.core.rounding import figure
from hpwidgets.methods.mapping.estimate import MappingSize

_COLOURS = {"total": GREY, "adds": BLUE, "takes": ORANGE}


def _design(_: None) -> Chart:
    y = alt.Y(
        "line:O",
        axis={"title": None, "ticks": False, "labelExpr": WITHOUT_NUMBER, "labelLimit": 230} | TEXT,
    )

    def x(field: str) -> alt.X:
        return alt.X(
            f"{field}:Q",
            scale={"range": [0, {"expr": "width - 45"}]},  # Room for the labels.
            axis={"title": "People", "format": ",.8~r", "tickCount": 7, "gridColor": "#ececec"}
            | TEXT,
        )

    colour = alt.Color(
        "kind:N", scale=alt.Scale(domain=list(_COLOURS), range=list(_COLOURS.values())), legend=None
    )
    base = alt.Chart()
    return alt.layer(
        base.mark_bar(height=14).encode(
            x("start"), y, colour, x2="end:Q", tooltip="text:N", description="text:N"
        ),
        base.mark_rule(color=INK, yOffset=11, strokeWidth=1.5, aria=False).encode(
            x("lower"), y, x2="upper:Q"
        ),
        base.mark_circle(color=INK, yOffset=11, size=25, opacity=1, aria=False).encode(x("end"), y),
        base.mark_text(align="left", dx=5, fontSize=FONT_SIZE, aria=False).encode(
            x("right"), y, text="change:N"
        ),
        width=420,
        height=alt.Step(34),
    )


def steps(result: MappingSize) -> Figure:
    """A bar for each step, above the running total and its interval."""
    rows: list[Row] = []
    for position, step in enumerate((*result.steps, result.steps[-1])):
        is_total = position in (0, len(result.steps))
        start = 0 if is_total else step.estimate - step.added
        label = "Estimate" if position == len(result.steps) else step.label
        change = figure(step.estimate) if is_total else "+" * (step.added >= 0) + figure(step.added)
        rows.append(
            {
                "line": numbered(position, label),
                "kind": "total" if is_total else "adds" if step.added >= 0 else "takes",
            }
            | {"start": start, "end": step.estimate, "right": max(start, step.estimate)}
            | {
                "lower": step.lower,
                "upper": step.upper,
                "change": change,
                "text": f"{label}: {change}",
            }
        )
    return Figure("What each step adds", _design, None, rows)
