"""The charts of capture-recapture."""

from math import nan
from typing import Any

import altair as alt
import numpy as np

from hpwidgets.charts import sizes
from hpwidgets.charts.curves import Axes, Series, curve_figure
from hpwidgets.charts.figure import (
    BLUE,
    FONT_SIZE,
    GREY,
    INK,
    ORANGE,
    TEXT,
    Chart,
    Figure,
    QuantityAxis,
    Row,
    of_kind,
)
from hpwidgets.charts.intervals import Line, interval_figure
from hpwidgets.core.errors import printable
from hpwidgets.core.rounding import figure
from hpwidgets.methods.capture.averaging import ModelAverage
from hpwidgets.methods.capture.captures import Captures, histories
from hpwidgets.methods.capture.latent import LatentClass
from hpwidgets.methods.capture.pairs import pair_sizes
from hpwidgets.methods.capture.power import Power
from hpwidgets.methods.capture.search import PLAUSIBLE, Ranking
from hpwidgets.methods.capture.size import PosteriorSize

MOST_HISTORIES, MOST_MODELS = 31, 200
_DOT = 22


def _overlap_design(lists: int) -> Chart:
    """Each history is a row of dots, one for each list, and then a bar."""
    y, dot = alt.Y("line:O", axis=None), alt.X("x:Q", scale=None)
    room: list[Any] = [_DOT * (lists + 0.5), alt.ExprRef("width - 50")]
    count = alt.X("count:Q", scale=alt.Scale(range=room, nice=False)).axis(
        title="People", grid=False, labels=False, ticks=False, domain=False, titlePadding=12, **TEXT
    )
    bars = of_kind("bar")
    return alt.layer(
        of_kind("on").mark_circle(size=130, color=INK, opacity=1, aria=False).encode(dot, y),
        of_kind("off").mark_circle(size=130, color="#d9d9d9", opacity=1, aria=False).encode(dot, y),
        of_kind("name")
        .mark_text(y=-4, angle=325, align="left", fontSize=FONT_SIZE, limit=130, aria=False)
        .encode(dot, text="text:N"),
        bars.mark_bar(color=BLUE, height=13).encode(
            count, y, x2=alt.datum(0), description="text:N"
        ),
        bars.mark_text(align="left", dx=4, fontSize=FONT_SIZE, aria=False).encode(
            count, y, text=alt.Text("count:Q", format=",d")
        ),
        width=520,
        height=alt.Step(18),
    )


def overlaps(captures: Captures) -> Figure:
    member, names = histories(len(captures.lists)), list(map(printable, captures.lists))
    shown = 1 + np.argsort(-captures.seen, kind="stable")[:MOST_HISTORIES]
    rows: list[Row] = [
        {"kind": "name", "x": _DOT * (n + 0.5), "text": name} for n, name in enumerate(names)
    ]
    for line, cell in enumerate(sorted(shown.tolist(), key=int.bit_count)):
        on = " and ".join(name for name, is_on in zip(names, member[cell], strict=True) if is_on)
        count = float(captures.counts[cell])
        rows.append(
            {"kind": "bar", "line": line, "count": count, "text": f"Just {on}: {count:,.0f}"}
        )
        rows += [
            {"kind": "on" if is_on else "off", "line": line, "x": _DOT * (n + 0.5)}
            for n, is_on in enumerate(member[cell])
        ]
    return Figure("Overlaps", _overlap_design, len(names), rows)


def pairs(captures: Captures) -> Figure:
    return sizes.forest(
        *(pair for pair in pair_sizes(captures) if pair.both),
        title="Pairs of lists",
        reference=len(captures),
    )


def _ranking_design(options: tuple[QuantityAxis, str]) -> Chart:
    quantity, criterion = options
    x = alt.X("size:Q", scale=quantity.scale(), axis=quantity.axis())
    y = alt.Y("behind:Q", axis={"title": f"{criterion} behind the best"} | TEXT).scale(reverse=True)
    colour = alt.condition(f"datum.behind <= {PLAUSIBLE}", alt.value(ORANGE), alt.value(GREY))
    points = (
        of_kind("model")
        .mark_circle(size=70, opacity=0.8)
        .encode(x, y, color=colour, tooltip="text:N", description="text:N")
    )
    return alt.layer(
        points, of_kind("frame").mark_point(opacity=0, aria=False).encode(x), width=520, height=180
    )


def ranking(result: Ranking) -> Figure:
    shown = np.flatnonzero(
        (result.behind <= 5 * PLAUSIBLE)
        | (np.isfinite(result.behind) & (np.arange(len(result.models)) < 8))
    )[:MOST_MODELS]
    found = result.figures["estimate"][shown].tolist()
    rows: list[Row] = [
        {
            "kind": "model",
            "size": size,
            "behind": float(result.behind[row]),
            "text": f"{result.models[row].name}: {figure(size)}",
        }
        for row, size in zip(shown, found, strict=True)
    ]
    ends = [0.9 * min(found), 1.1 * max(found)]
    rows += [{"kind": "frame", "size": end} for end in ends]
    return Figure(
        "Models", _ranking_design, (QuantityAxis.over("log", ends), result.criterion.upper()), rows
    )


def posterior(result: PosteriorSize) -> Figure:
    at = result.sizes
    edges = np.concatenate([at[:1] - 0.5, (at[1:] + at[:-1]) / 2, at[-1:] + 0.5])
    return sizes.densities(
        "Posterior",
        edges,
        {"Posterior": result.mass},
        40 if isinstance(result, LatentClass) else 150,
    )


def graphs(result: ModelAverage) -> Figure:
    lines = [
        Line(f"{name}, {chance:.0%}", "other", median)
        for name, chance, _, median in result.graphs
        if chance >= 0.005
    ]
    average = Line(
        "Average", "consensus", result.estimate, result.lower or nan, result.upper or nan
    )
    return interval_figure("Graphs", [*lines, average], result.estimate, "log")


def trace(result: LatentClass) -> Figure:
    every = -(-result.draws.shape[1] // 250)
    series = [
        Series(f"Chain {n + 1}", range(1, len(chain) + 1, every), chain[::every], n)
        for n, chain in enumerate(result.draws[:4])
    ]
    return curve_figure("Chains", Axes("Draw", "Population size", shares=False), series)


def power(result: Power) -> Figure:
    within = np.arange(101)
    errors = np.sort(np.abs(result.estimates / result.population_size - 1))
    series = Series(
        result.model, within, np.searchsorted(errors, within / 100, "right") / len(errors)
    )
    return curve_figure(
        "Power", Axes("Within this many percent of the truth", "Share of studies"), [series]
    )
