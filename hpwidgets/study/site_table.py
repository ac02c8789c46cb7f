"""A table of estimates, mistakes and all, as the sites of a study."""

from dataclasses import replace

from hpwidgets.core.estimate_headers import EXPECTED, estimates_header_score
from hpwidgets.core.estimate_rows import estimate_table
from hpwidgets.core.numbers import as_text
from hpwidgets.core.scales import ScaleName
from hpwidgets.core.table import Source, read_table
from hpwidgets.study.census import census_rows, is_sum
from hpwidgets.study.site import Site
from hpwidgets.study.triangulation import Triangulation


def scale_for(scale: ScaleName, in_percent: bool) -> ScaleName:
    return "logit" if in_percent and scale == "log" else scale


def read_sites(source: Source, scale: ScaleName) -> list[Site]:
    """A row with census figures and no estimate is an area without data."""
    table = read_table(source, header_score=estimates_header_score, expected=EXPECTED)
    found = estimate_table(table, {})
    sites: dict[str, Site] = {}
    for entry, census in zip(found.rows, census_rows(table), strict=True):
        site = sites.get(entry.site) or Site(
            entry.site, Triangulation(scale_for(scale, found.in_percent))
        )
        is_area = "adults" in census and not entry.row.name and entry.row.estimate == ""
        rows = (*site.triangulation.estimates, *[entry.row] * (not is_area))
        for key in census.keys() & {"adults", "urban"}:
            if (earlier := getattr(site, key)) not in ("", census[key]):
                census[key] = f"{as_text(earlier)} or {as_text(census[key])}"[:60]
        sites[entry.site] = replace(
            site, triangulation=replace(site.triangulation, estimates=rows), **census
        )
    kept = [
        site
        for site in sites.values()
        if site.triangulation.estimates or ((site.name or site.adults) and not is_sum(site))
    ]
    return kept or list(sites.values())
