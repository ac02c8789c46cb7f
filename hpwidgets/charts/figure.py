"""A chart as a fixed design plus rows, so that a page can redraw by sending the rows alone."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import altair as alt
from altair.utils.schemapi import debug_mode

from hpwidgets.core.errors import printable
from hpwidgets.core.scales import ScaleName

Chart = alt.LayerChart | alt.FacetChart
Row = dict[str, Any]

DATASET = "rows"
# From Okabe and Ito's palette, which colour-blind people can tell apart.
INK, GREY, ORANGE, BLUE, GREEN = "#222222", "#767676", "#D55E00", "#0072B2", "#009E73"
PALETTE = (BLUE, ORANGE, GREEN, "#CC79A7", "#E69F00", "#56B4E9", GREY, INK)
FONT_SIZE = 12
TEXT: dict[str, Any] = {
    "labelFontSize": FONT_SIZE,
    "titleFontSize": FONT_SIZE,
    "titleFontWeight": "normal",
}
LONGEST_LABEL = 200
"""More than is ever drawn. Vega takes minutes to shorten a label of several pages."""
WITHOUT_NUMBER = "slice(datum.value, indexof(datum.value, ' ') + 1)"


@dataclass(frozen=True)
class QuantityAxis:
    """The axis of the quantity. `steps` are the leading digits that a log axis labels."""

    kind: ScaleName
    steps: tuple[float, ...] = ()
    title: str = ""

    @classmethod
    def over(cls, kind: ScaleName, values: Sequence[float]) -> Self:
        ratio = max(values) / max(min(values), 1e-300) if kind == "log" and values else 1
        if ratio < 10:
            return cls(kind, () if ratio < 2 else (1, 1.5, 2, 3, 4, 5, 7))
        return cls(kind, (1, 2, 5) if ratio < 1000 else (1,))

    def scale(self) -> alt.Scale:
        return alt.Scale(type="log" if self.kind == "log" else "linear", zero=False, nice=False)

    def axis(self, title: str = "") -> alt.Axis:
        titles = {"log": "Population size (log scale)", "logit": "Proportion", "none": "Value"}
        values = [step * 10.0**power for power in range(-6, 13) for step in self.steps]
        return alt.Axis(
            title=title or self.title or titles[self.kind],
            format=".6~p" if self.kind == "logit" else ",.8~r",
            values=values or alt.Undefined,
            # Asked for this many, a short log axis gets even steps, not just 1,000 and 2,000.
            tickCount=15 if self.kind == "log" else 7,
            labelOverlap="greedy",
            labelSeparation=8,
            labelFlush=False,
            labelFontSize=FONT_SIZE,
            titleFontSize=FONT_SIZE,
            titleFontWeight="normal",
            gridColor="#ececec",
        )


Design = Callable[[Any], Chart]
"""From a figure's `options`, its chart without data."""


@dataclass(frozen=True)
class Figure:
    """`rows` hold only what is drawn: a chart carries its data wherever it goes.

    A `warning` is shown before it is downloaded.
    """

    title: str
    design: Design
    options: Hashable
    rows: list[Row]
    warning: str = ""

    @property
    def spec(self) -> dict[str, Any]:
        """Vega-Lite that draws the data set named `DATASET`."""
        return _spec(self.design, self.options)

    def chart(self) -> Chart:
        chart = self.design(self.options)
        chart.data = alt.InlineData(values=self.rows)
        return chart

    @property
    def _whole(self) -> dict[str, Any]:
        return self.spec | {"datasets": {DATASET: self.rows}}

    def svg(self) -> str:
        import vl_convert

        return vl_convert.vegalite_to_svg(self._whole, allowed_base_urls=[])

    def png(self, scale: float) -> bytes:
        import vl_convert

        return vl_convert.vegalite_to_png(self._whole, scale=scale, allowed_base_urls=[])


@cache
def _spec(design: Design, options: Hashable) -> dict[str, Any]:
    with debug_mode(False):  # Validation takes most of the time; the tests do it instead.
        chart = design(options)
        chart.data = alt.NamedData(DATASET)
        return chart.to_dict(validate=False)


def of_kind(*kinds: str) -> alt.Chart:
    """A layer that draws the rows of these kinds."""
    return alt.Chart().transform_filter(alt.FieldOneOfPredicate(field="kind", oneOf=list(kinds)))


def numbered(position: int, label: str) -> str:
    """A key that keeps labels in order, and apart if they are alike. `WITHOUT_NUMBER` undoes it."""
    return f"{position:05} {printable(label)[:LONGEST_LABEL]}"
