"""The study app: sites, every method, the consensus, the national total and the report."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from itertools import count
from typing import Any

import ipywidgets as widgets

from hpwidgets.core.errors import InputError
from hpwidgets.core.resources import data_path, is_example
from hpwidgets.core.table import Source, Upload
from hpwidgets.study.analysis import Draft
from hpwidgets.study.autosave import Autosave
from hpwidgets.study.blocks import block_html
from hpwidgets.study.nation import Nation
from hpwidgets.study.receiving import is_real
from hpwidgets.study.site import Site
from hpwidgets.study.study import Study
from hpwidgets.widgets.parts import button, choice, note, set_visible, tabs
from hpwidgets.widgets.study.national import NationalPage
from hpwidgets.widgets.study.sites import SitesPage
from hpwidgets.widgets.table_editor import Paste
from hpwidgets.widgets.triangulation.panel import TriangulationPanel

SITES, CONSENSUS, NATIONAL = "Sites", "Consensus", "National"
# Named and not imported, so that the page opens without loading every method.
METHODS = {
    "RDS survey": "rds.panel.SurveyPanel",
    "Lists": "capture.CapturePanel",
    "Scale-up": "scaleup.ScaleUpPanel",
    "Hot spots": "mapping.MappingPanel",
    "Network sample": "multiplicity.panel.MultiplicityPanel",
}


@cache
def example() -> Study:
    return Study.load(data_path("country_simulated.hpstudy"))


def _new_place(place: int, before: Sequence[Site], after: Sequence[Site]) -> int | None:
    """Where a site went: it is known by its drafts, or else by its name. None if it is gone."""
    site, names = before[place], [other.name for other in after]
    for number, other in enumerate(after):
        if site.drafts and other.drafts is site.drafts:
            return number
    if len(after) >= len(before) and names[place] == site.name:
        return place
    moved = site.drafts and site.name and names.count(site.name) == 1
    return names.index(site.name) if moved else None


class StudyPanel(TriangulationPanel):
    """It opens on `study`, or on a simulated one. `.study` holds all that has been entered.

    With `remember`, every change is saved to the studies folder, and a reload goes on from there.
    """

    _KEPT_AS = ""
    _WELCOME = (
        "This is a simulated study. Press Start empty, or upload a file of your own on any page."
    )

    def __init__(self, study: Study | None = None, *, remember: bool = False) -> None:
        self._autosave = Autosave() if remember else None
        self._saved: Study | None = study or example()
        self._methods: dict[tuple[int, str], Any] = {}
        super().__init__(study, remember=remember)

    @staticmethod
    def _example() -> Study:
        return example()

    def _arranged(
        self, top: Sequence[widgets.Widget], consensus: widgets.Widget
    ) -> list[widgets.Widget]:
        self.page = tabs([SITES, *METHODS, CONSENSUS, NATIONAL])
        self._body, self._consensus = widgets.VBox(), consensus
        self.sites = SitesPage(self._sites_edited, self.open_census, self.notice)
        self.national = NationalPage(self._totalled)
        self.page.value = CONSENSUS
        self.page.observe(lambda _: self._show_page(), "value")
        self._where = widgets.HTML()
        self.earlier = choice("Go on with", "Studies that were saved on this computer")
        self._quiet.on_change(self.earlier, self._chosen_saved)
        self._list_saved()
        self._sites.children = [
            *self._sites.children,
            button("Add a site", self.add_site),
            self.earlier,
            self._where,
        ]
        return [*top, self.page, self._body]

    def _chosen_saved(self) -> None:
        if self.earlier.value:
            self._restore(self.earlier.value)

    def _list_saved(self) -> None:
        try:
            names = self._autosave.saved() if self._autosave else []
        except InputError:
            names = []
        self._quiet.offer(
            self.earlier, [("(a saved study)", None), *((name, name) for name in names)]
        )
        set_visible(self.earlier, bool(names))

    def _load(self, study: Study, index: int) -> None:
        self._methods = {
            (place, page): panel
            for (before, page), panel in self._methods.items()
            if (place := _new_place(before, self.study.sites, study.sites)) is not None
        }
        super()._load(study, index)
        set_visible(self._sites, True)
        self._show_page()

    def _show_page(self) -> None:
        page, shown = self.page.value, [self._consensus]
        if page == SITES:
            self.sites.show(self.study.sites)
            shown = [self.sites]
        elif page == NATIONAL:
            self.national.show(self.study)
            shown = [self.national]
        elif page in METHODS:
            panel = self.method(page)
            kept = self._draft(page)
            wanted = kept.source if kept and kept.files and kept.source != panel.source else ""
            again = f"Upload {wanted} again to go on: what you typed for it will come back."
            shown = [note(again * bool(wanted)).add_class("hp-leftovers"), panel]
            set_visible(shown[0], bool(wanted))
        self._body.children = shown

    def _draft(self, page: str) -> Draft | None:
        drafts = self.study.sites[self.site.index].drafts
        return next((draft for draft in drafts if draft.panel == page), None)

    def method(self, page: str) -> Any:
        """The panel of that method, for the site on show."""
        key = (self.site.index, page)
        if key not in self._methods:
            module, _, name = METHODS[page].rpartition(".")
            kind = getattr(import_module(f"hpwidgets.widgets.{module}"), name)
            self._methods[key] = panel = kind()
            panel.handover.deliver_to(partial(self._added, panel))
            panel.drafting.follow(page, self._draft(page), partial(self._drafted, panel))
        return self._methods[key]

    def _start_afresh(self, study: Study, message: str, kept: Any = None) -> None:
        """In a file of its own, so that what was on show stays saved as it was."""
        self._methods = {(0, self.page.value): kept} if kept else {}
        self.study, self._saved = replace(self.study, sites=study.sites), study
        if self._autosave:
            self._autosave.leave_file()
        self.history.forget()
        self._load(study, 0)
        self._list_saved()
        self.notice.say(message)

    @property
    def _on_example(self) -> bool:
        invented = {(site.name, site.adults) for site in example().sites}
        return any((site.name, site.adults) in invented for site in self.study.sites)

    def _leave_example(self, panel: Any = None) -> None:
        if self._on_example:
            self._start_afresh(
                Study("" if self.study.title == example().title else self.study.title),
                "The simulated study is gone, and this is a new one.",
                panel,
            )

    def clear(self) -> None:
        self._start_afresh(Study(), "This is a new study. Name its site, and open a method's page.")

    def remove_site(self) -> None:
        for page in METHODS:
            self._methods.pop((self.site.index, page), None)
        super().remove_site()

    def add_site(self) -> None:
        taken = {site.name for site in self.study.sites}
        name = next(name for n in count(len(taken) + 1) if (name := f"Site {n}") not in taken)
        sites = (*self.study.sites, Site(name))
        self._replace(replace(self.study, sites=sites), len(sites) - 1, "")

    def _open_study(self, study: Study, name: str) -> None:
        self._start_afresh(study, f"Opened {name}.")
        self._saved = None
        self._remember()

    def _open_table(self, file: Upload) -> None:
        if self._on_example:
            Study.from_table(file)  # A table that is refused must not cost the example.
        self._leave_example()
        super()._open_table(file)

    def paste(self, pasted: Paste | str) -> None:
        if isinstance(pasted, str) or pasted.row is None:
            self._leave_example()
        super().paste(pasted)

    def open_census(self, source: Source) -> None:
        if self._on_example:
            Study().with_census(source)
        self._leave_example()
        study = self.study.with_census(source)
        self._replace(
            study,
            min(self.site.index, len(study.sites) - 1),
            f"The study has {len(study.sites):,} sites and areas.",
        )

    def _take_estimates(self, incoming: Study) -> None:
        if is_real(incoming):
            self._leave_example()
        super()._take_estimates(incoming)

    def _added(self, panel: Any, incoming: Study) -> None:
        draft, site = replace(panel.drafting.draft, typed={}), incoming.sites[0]
        site = replace(
            site, analyses=tuple(replace(analysis, draft=draft) for analysis in site.analyses)
        )
        self.receive(incoming.with_site(0, site).to_json())

    def _drafted(self, panel: Any, draft: Draft) -> None:
        if is_example(draft.source) or not draft.source or panel not in self._methods.values():
            return
        self._leave_example(panel)
        index = next(index for (index, _), known in self._methods.items() if known is panel)
        self.study = self.study.with_site(index, self.study.sites[index].with_draft(draft))
        if self._body.children[-1:] == (panel,):
            set_visible(self._body.children[0], False)
        self._refresh()

    def _sites_edited(self, sites: tuple[Site, ...]) -> None:
        self.history.record(small=len(sites) >= len(self.study.sites))
        try:
            self._load(replace(self.study, sites=sites), min(self.site.index, len(sites) - 1))
        except InputError as error:
            self.notice.refuse(error)
            self._show_page()

    def _totalled(self, nation: Nation) -> None:
        self.study = self.study.with_nation(nation)
        self._remember()
        self.national.show(self.study)

    def _remember(self) -> None:
        if self._autosave and self.study != self._saved:
            try:
                self._autosave.save(self.study)
            except InputError as error:
                self.notice.refuse(error)
                return
            self._saved = self.study
        path = self._autosave and self._autosave.path
        self._where.value = block_html(f"Saved in {path}") if path else ""
        self._lifeline.text = self._autosave.bookmark if self._autosave else ""

    def _restore(self, text: str) -> None:
        resumed = Autosave()
        try:
            study = resumed.resume(text)
        except InputError as error:
            self.notice.refuse(error)
            return
        if study:
            self._start_afresh(study, "Your study was restored.")
        self._autosave = resumed
        self._remember()
