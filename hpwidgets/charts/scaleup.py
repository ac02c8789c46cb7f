"""The check of a scale-up survey's known groups."""

import altair as alt

from hpwidgets.charts.figure import (
    BLUE,
    FONT_SIZE,
    GREY,
    LONGEST_LABEL,
    Chart,
    Figure,
    QuantityAxis,
    Row,
    of_kind,
)
from hpwidgets.core.errors import printable
from hpwidgets.core.rounding import figure
from hpwidgets.methods.scaleup.back import TOO_FAR, BackEstimates


def _design(quantity: QuantityAxis) -> Chart:
    x = alt.X("size:Q", scale=quantity.scale(), axis=quantity.axis("Known size (log scale)"))
    y = alt.Y("estimate:Q", scale=quantity.scale(), axis=quantity.axis("Estimated as if hidden"))
    return alt.layer(
        of_kind("diagonal").mark_line(color=GREY, strokeDash=[5, 4], aria=False).encode(x, y),
        of_kind("near", "far")
        .mark_circle(color=BLUE, size=70, opacity=0.85)
        .encode(x, y, tooltip="text:N", description="text:N"),
        of_kind("far")
        .mark_text(align="left", dx=7, fontSize=FONT_SIZE, limit=150, aria=False)
        .encode(x, y, text="name:N"),
        width=520,
        height=280,
    )


def back_estimates(result: BackEstimates) -> Figure:
    """Groups that are off by over a factor of 2 are named."""
    rows: list[Row] = [
        {
            "kind": "near" if 1 / TOO_FAR <= estimate / size <= TOO_FAR else "far",
            "name": printable(name)[:LONGEST_LABEL],
            "size": size,
            "estimate": estimate,
            "text": f"{printable(name)}: {figure(estimate)} for {size:,.0f}",
        }
        for name, size, estimate in zip(
            result.groups, result.sizes.tolist(), result.estimates.tolist(), strict=True
        )
        if estimate > 0
    ]
    drawn = [*result.sizes.tolist(), *(row["estimate"] for row in rows)]
    ends = [0.8 * min(drawn), 1.25 * max(drawn)]
    rows += [{"kind": "diagonal", "size": end, "estimate": end} for end in ends]
    return Figure("Known groups", _design, QuantityAxis.over("log", ends), rows)
