"""The table of a study's sites and their census figures."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import ipywidgets as widgets

from hpwidgets.core.errors import InputError, Problem
from hpwidgets.core.formats import SUFFIXES
from hpwidgets.core.numbers import as_typed
from hpwidgets.core.table import NoHeaderError, Source
from hpwidgets.methods.national.plausibility import POPULATIONS
from hpwidgets.study import records
from hpwidgets.study.blocks import Cautions
from hpwidgets.study.census import typed_census
from hpwidgets.study.site import Site, all_outcomes
from hpwidgets.widgets.files import FilePicker
from hpwidgets.widgets.parts import Blocks, Notice, Quiet, row, step
from hpwidgets.widgets.table_editor import Cells, Column, Paste, TableEditor

_COLUMNS = [
    Column("name", "Site or area", "One row for each population in each area", "text", "28%"),
    Column("population", "Population", f"Such as {', '.join(POPULATIONS)}", "text", "14%"),
    Column("region", "Region", "Areas without data borrow from their region", "text", "20%"),
    Column(
        "adults",
        "Adults",
        "From the census, aged 15 to 49: women for FSW, men for MSM, otherwise all",
    ),
    Column(
        "urban",
        "Urban share",
        "The part of them that the estimates cover, such as 40%. Empty means all",
    ),
]


def _cells(site: Site) -> Cells:
    return {
        column.key: as_typed(getattr(site, column.key), percent=column.key == "urban")
        for column in _COLUMNS
    }


def _with_cells(site: Site, cells: Cells) -> Site:
    return replace(site, name=cells.get("name", "").strip(), **typed_census(cells))


def _faults(sites: Sequence[Site]) -> Iterator[Problem]:
    for index, site in enumerate(sites):
        for key, fault in site.census_faults.items():
            yield Problem(fault, index=index, key=key)


class SitesPage(widgets.VBox):
    """`on_edit` gets the sites as typed, and `on_census` a table to merge into them."""

    def __init__(
        self,
        on_edit: Callable[[tuple[Site, ...]], None],
        on_census: Callable[[Source], None],
        notice: Notice,
    ) -> None:
        self._sites: Sequence[Site] = ()
        self._on_edit, self._on_census, self._notice = on_edit, on_census, notice
        self._quiet, self._overview = Quiet(), Blocks()
        self.editor = TableEditor("Sites", _COLUMNS, self._pasted, growable=True)
        about = (
            "List every area of the country, also those with no estimates. Then choose a site "
            "above, and add its estimates from each method's page, or type them under Consensus."
        )
        upload = FilePicker("Upload a census table", SUFFIXES, on_census, notice.refuse)
        super().__init__([step("Sites and areas", about), row(upload), self.editor, self._overview])
        self._quiet.on_change(self.editor, self._edited, "rows")

    def show(self, sites: Sequence[Site]) -> None:
        rows = self.editor.rows
        if len(rows) != len(sites) or any(
            _with_cells(s, cells) != s for s, cells in zip(sites, rows, strict=True)
        ):
            with self._quiet:
                self.editor.load(list(map(_cells, sites)))
        self._sites, self._rows = sites, self.editor.rows
        self.editor.mark(_faults(sites))
        studied = [site for site in sites if site.triangulation.estimates]
        stale = Cautions([f"{site.name}: {reason}" for site in studied for reason in site.outdated])
        self._overview.show(
            [stale, records.overview(list(zip(studied, all_outcomes(studied), strict=True)))]
            if studied
            else []
        )

    def _edited(self) -> None:
        rows, sites = self.editor.rows, list(self._sites)
        if len(rows) < len(sites):
            del sites[
                next((n for n, cells in enumerate(rows) if cells != self._rows[n]), len(rows))
            ]
        sites += [Site()] * (len(rows) - len(sites))
        self._on_edit(tuple(map(_with_cells, sites, rows)) or (Site(),))

    def _pasted(self, paste: Paste) -> None:
        try:
            self._on_census(paste.text + "\n")
        except NoHeaderError:
            self.editor.fill_in(paste)
        except InputError as error:
            self._notice.refuse(error)
