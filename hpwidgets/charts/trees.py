"""Recruitment trees. Their rows are people, so they hold no identifier and nothing undrawn."""

from collections.abc import Sequence

import altair as alt
import numpy as np

from hpwidgets.charts.figure import (
    FONT_SIZE,
    INK,
    PALETTE,
    WITHOUT_NUMBER,
    Chart,
    Figure,
    Row,
    numbered,
    of_kind,
)
from hpwidgets.core.errors import check_whole, printable
from hpwidgets.methods.grammars.forest import Forest
from hpwidgets.methods.grammars.model import Decoding

MOST_PEOPLE = 2000
HOLDS = "One mark for each person: who recruited whom, and the group shown. No identifiers."
WARNING = (
    f"This chart shows single people. {HOLDS} Someone who knows a recruiter may still recognise "
    "their recruits, so share it as carefully as the survey itself."
)
_SHAPES = ("circle", "square", "triangle-up", "diamond", "cross", "triangle-down", "triangle-left")


def _design(with_string: bool) -> Chart:
    x = alt.X("x:Q", axis=None, scale=alt.Scale(nice=False, zero=False, padding=10))
    y = alt.Y("wave:Q", scale=alt.Scale(reverse=True, nice=False, padding=10)).axis(
        title="Wave",
        tickMinStep=1,
        labelExpr="datum.value < 0 ? '' : datum.value",
        gridColor="#f0f0f0",
        labelFontSize=FONT_SIZE,
        titleFontWeight="normal",
    )
    legend = alt.Legend(
        title=None, orient="top", columns=6, labelExpr=WITHOUT_NUMBER, labelFontSize=FONT_SIZE
    )
    pointed = alt.selection_point(name="pointed", fields=["x"], on="pointerover", empty=False)
    zoom = alt.selection_interval(
        name="zoom", bind="scales", encodings=["x"], zoom="wheel![event.shiftKey]"
    )
    layers = [
        of_kind("link").mark_rule(color="#aaa", aria=False).encode(x, y, x2="x2:Q", y2="wave2:Q"),
        of_kind("person")
        .mark_point(filled=True, aria=False)
        .encode(
            x,
            y,
            alt.Color("group:N", scale=alt.Scale(range={"field": "colour"}), legend=legend),
            alt.Shape("group:N", scale=alt.Scale(range={"field": "shape"}), legend=legend),
            alt.Opacity("opacity:Q", scale=None),
            size=alt.when(pointed).then(alt.value(220)).otherwise(alt.value(55)),
            tooltip="text:N",
        )
        .add_params(pointed, zoom),
    ]
    if with_string:
        layers.append(
            of_kind("symbol")
            .mark_text(font="monospace", color=INK, aria=False)
            .encode(
                x,
                y,
                text="text:N",
                size=alt.when(pointed)
                .then(alt.value(26))
                .otherwise(alt.Size("size:Q", scale=None)),
            )
        )
    title = alt.Title(HOLDS, orient="bottom", anchor="end", fontSize=11, fontWeight="normal")
    return alt.layer(*layers, title=title, width=720, height=280)


def _tidy_positions(forest: Forest, people: Sequence[int]) -> dict[int, float]:
    """People with no recruits stand in a row, and each recruiter over the middle of theirs."""
    shown, x, following = set(people), {}, 0.0
    below = {person: [r for r in forest.recruits[person] if r in shown] for person in people}
    for person in people:
        following += forest.recruiter[person] < 0
        if not below[person]:
            x[person], following = float(following), following + 1
    for person in reversed(people):
        if below[person]:
            x[person] = (x[below[person][0]] + x[below[person][-1]]) / 2
    return x


def forest_figure(source: Forest | Decoding, tree: int | None = None) -> Figure:
    """All trees, or tree number `tree` (from 1) below its string. Pale marks are censored.

    Of more than 2,000 people, the earliest waves are drawn.
    """
    forest = source if isinstance(source, Forest) else source.forest
    people = np.arange(len(forest))
    if tree is not None:
        check_whole(tree, "The tree's number", 1, len(forest.starts))
        people = people[forest.starts[tree - 1] :][: forest.tree_sizes[tree - 1]]
    drawn = np.sort(people[np.argsort(forest.waves[people], kind="stable")[:MOST_PEOPLE]]).tolist()
    with_string = tree is not None and len(drawn) == len(people)
    rows: list[Row] = []
    if tree is not None and with_string:
        string = forest.strings[tree - 1]
        symbol_row = {"kind": "symbol", "wave": -1, "size": 18 if len(string) <= 30 else 12}
        rows += [symbol_row | {"x": n, "text": s} for n, s in enumerate(string)]
        columns = (float(column) for column, symbol in enumerate(string) if symbol not in "()")
        x = dict(zip(drawn, columns, strict=True))
    else:
        x = _tidy_positions(forest, drawn)

    for person in drawn:
        wave, recruiter = int(forest.waves[person]), int(forest.recruiter[person])
        if isinstance(source, Decoding):
            number = source.names.index(source.states[person])
            group = f"State {source.states[person]}"
            detail = f" (chance {source.probabilities[person, number]:.0%})"
        else:
            number, detail = int(forest.level[person]), ""
            group = printable(forest.levels[number]) if forest.levels else "Person"
        censored = bool(forest.censored[person])
        rows.append(
            {
                "kind": "person",
                "x": x[person],
                "wave": wave,
                "group": numbered(number, group),
                "colour": PALETTE[number % len(PALETTE)],
                "shape": _SHAPES[number % len(_SHAPES)],
                "opacity": 0.35 if censored else 1,
                "text": f"{group}{detail}, wave {wave}{', no chance to recruit' * censored}",
            }
        )
        if recruiter >= 0:
            rows.append(
                {
                    "kind": "link",
                    "x": x[person],
                    "wave": wave,
                    "x2": x[recruiter],
                    "wave2": wave - 1,
                }
            )
    return Figure("Recruitment trees", _design, with_string, rows, WARNING)
