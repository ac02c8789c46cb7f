"""A size as a share of the adult population, beside what has been found elsewhere."""

import csv
from functools import cache

from hpwidgets.core.resources import data_path
from hpwidgets.core.rounding import figure

POPULATIONS = {
    "FSW": ("female sex workers", "women"),
    "MSM": ("men who have sex with men", "men"),
    "PWID": ("people who inject drugs", "adults"),
    "TGW": ("transgender women", "adults"),
}
"""Each one's name, and whose share it is counted as."""
MSM_FLOOR = 0.01


@cache
def _ranges() -> dict[tuple[str, str], dict[str, str]]:
    with data_path("plausible_ranges.csv").open(encoding="utf-8") as file:
        return {(row["population"], row["level"]): row for row in csv.DictReader(file)}


def against_census(
    size: float, adults: float, population: str, level: str = "site"
) -> tuple[str, bool]:
    """A sentence, and whether it is a warning. No estimate is ever clipped to these ranges."""
    share, of = size / adults, POPULATIONS.get(population, ("", "adults"))[1]
    said = f"That is {figure(share, 2, percent=True)} of the {adults:,.0f} {of}."
    if share >= 1:
        return f"{said} It cannot be right: check the census figure and the estimates.", True
    if population == "MSM" and level == "nation" and share < MSM_FLOOR:
        return (
            f"{said} WHO advises revising a national estimate below 1% of men (the global median "
            "is 1.9%), though the median in urban sub-Saharan Africa is 0.89%."
        ), True
    if (known := _ranges().get((population, level))) is None:
        return said, False
    low, high = float(known["low"]) / 100, float(known["high"]) / 100
    where = "below" if share < low else "above" if share > high else "within"
    advice = " Check the definitions, the area and the census figure." * (where != "within")
    return (
        f"{said} It is {where} the {known['low']}% to {known['high']}% {known['of']}.{advice}",
        where != "within",
    )
