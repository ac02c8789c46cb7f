"""The triangulation app: estimates, prior, result; saved and reported."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import ipywidgets as widgets

from hpwidgets.core.errors import InputError, Problem
from hpwidgets.core.formats import MAX_BYTES, SUFFIXES
from hpwidgets.core.table import Upload
from hpwidgets.methods.triangulation.consensus import Consensus
from hpwidgets.study import importing
from hpwidgets.study.autosave import file_stem
from hpwidgets.study.example import example_study, leftovers, without_example
from hpwidgets.study.receiving import received
from hpwidgets.study.study import SUFFIX, Study, is_study_file
from hpwidgets.study.triangulation import Outcome
from hpwidgets.widgets.files import Download, FilePicker
from hpwidgets.widgets.history import History
from hpwidgets.widgets.lifeline import Lifeline
from hpwidgets.widgets.parts import Notice, Quiet, button, row, set_visible, step, stylesheet
from hpwidgets.widgets.table_editor import Paste
from hpwidgets.widgets.triangulation.inputs import Inputs
from hpwidgets.widgets.triangulation.results import Results

_LEFTOVERS = Problem(
    "The example's invented prior or scores still apply to your estimates. Press "
    '"Clear what is left of the example".'
)


class TriangulationPanel(widgets.VBox):
    """The whole path from a table of estimates to a report.

    It opens on `study`, or on a worked example. `.study` holds all that has been entered, and
    `.result` the consensus of the site on show, or None while something is wrong. With
    `remember`, the browser tab keeps the work through a reload.
    """

    _KEPT_AS, _TAKES_ESTIMATES = f"consensus{SUFFIX}", True
    _WELCOME = "This is an example with invented figures. Paste your own table, or start empty."

    def __init__(self, study: Study | None = None, *, remember: bool = False) -> None:
        self.study = study or self._example()
        self.result: Consensus | None = None
        self._opened_on = self.study
        self._quiet = Quiet()

        compact = {"style": {"description_width": "auto"}}
        self.title = widgets.Text(
            description="Title", placeholder="Population, place, year", **compact
        )
        self.title.layout.flex = "1 1 220px"
        self.site = widgets.Dropdown(description="Site", **compact)
        self.site_name = widgets.Text(description="Its name", continuous_update=False, **compact)
        self.notice = Notice()
        self.history = History(lambda: (self.study, self.site.index), self._go_back)
        self.results = Results()
        self._lifeline = Lifeline(
            self._restore if remember else None,
            self._KEPT_AS,
            self.receive if self._TAKES_ESTIMATES else None,
        )
        refuse = self.notice.refuse
        upload = FilePicker("Upload a table", SUFFIXES, self.open_file, refuse)
        limit = widgets.HTML(f"CSV, Excel, Stata or SPSS, up to {MAX_BYTES // 2**20} MB")
        self.inputs = Inputs(self._edited, self.paste, [upload, limit])
        toolbar = row(
            self.title,
            *self.history.buttons,
            button("Start empty", self.clear),
            FilePicker("Open saved work", [SUFFIX, ".json"], self.open_file, refuse),
            Download("Save work", self._study_file, refuse),
            Download("Download tables", partial(self._report_file, ".xlsx"), refuse),
            Download("Word report", partial(self._report_file, ".docx"), refuse),
            Download("Download report", partial(self._report_file, ".html"), refuse).add_class(
                "hp-primary"
            ),
        )
        self._sites = row(self.site, self.site_name, button("Remove this site", self.remove_site))
        self._leftovers = row(
            widgets.HTML("Your own figures are mixed with the example's invented ones."),
            button("Clear what is left of the example", self.clear_example),
        ).add_class("hp-leftovers")
        result = widgets.VBox([step("3. Result"), self.results]).add_class("hp-result")
        columns = widgets.HBox([self.inputs, result]).add_class("hp-columns")
        top = [self._lifeline, toolbar, self._sites, self.notice, self._leftovers]
        super().__init__([stylesheet(), *self._arranged(top, columns)])
        self.add_class("hp-panel")

        self._load(self.study, 0)
        self._quiet.on_change(self.title, self._retitled)
        self._quiet.on_change(self.site, lambda: self._load(self.study, self.site.index))
        self._quiet.on_change(self.site_name, self._renamed)
        self.notice.say("" if study else self._WELCOME)

    def _arranged(
        self, top: Sequence[widgets.Widget], consensus: widgets.Widget
    ) -> list[widgets.Widget]:
        return [*top, consensus]

    def open_file(self, file: Upload) -> None:
        """Open saved work, or a table of estimates."""
        if is_study_file(file.name):
            self._open_study(Study.from_json(file.content, file.name), file.name)
        else:
            self._open_table(file)

    def _open_study(self, study: Study, name: str) -> None:
        self._replace(study, 0, f"Opened {name}.")

    def _open_table(self, file: Upload) -> None:
        self._replace(**vars(importing.uploaded(self.study, self.site.index, file, file.name)))

    def paste(self, pasted: Paste | str) -> None:
        """A table with a header replaces the rows. Bare cells fill in, as in a spreadsheet."""
        paste = Paste(pasted) if isinstance(pasted, str) else pasted
        try:
            self._replace(**vars(importing.pasted(self.study, self.site.index, **vars(paste))))
        except InputError as error:
            self.notice.refuse(error)

    def receive(self, saved: str) -> None:
        """Add the estimates of a study, given as the text of its file."""
        try:
            self._take_estimates(Study.from_json(saved))
        except InputError as error:
            self.notice.refuse(error)

    def _take_estimates(self, incoming: Study) -> None:
        self._replace(**vars(received(self.study, self.site.index, incoming)))

    def clear(self) -> None:
        self._replace(Study(), 0, "Cleared. Paste a table, or type in the first row.")

    @staticmethod
    def _example() -> Study:
        return example_study()

    def clear_example(self) -> None:
        self._replace(without_example(self.study), 0, "The example is gone. Check your scores.")

    def remove_site(self) -> None:
        others = tuple(s for n, s in enumerate(self.study.sites) if n != self.site.index)
        self._replace(replace(self.study, sites=others or Study().sites), 0, "Removed the site.")

    def _replace(self, study: Study, index: int, message: str) -> None:
        self.history.record()
        self._load(study, index)
        self.notice.say(message)

    def _go_back(self, state: tuple[Study, int]) -> None:
        self._load(*state)
        self.notice.say("")

    def _load(self, study: Study, index: int) -> None:
        with self._quiet:
            self.title.value, self.site_name.value = study.title, study.sites[index].name
            self.site.options = [(s.name or "(no name)", n) for n, s in enumerate(study.sites)]
            self.site.index = index
        set_visible(self._sites, len(study.sites) > 1 or bool(study.sites[0].name))
        self.inputs.load(study.sites[index].triangulation)
        sites = (replace(site, triangulation=site.triangulation.reread()) for site in study.sites)
        self.study = replace(study, sites=tuple(sites))
        self._refresh()

    def _retitled(self) -> None:
        self.history.record(small=True)
        self.study = replace(self.study, title=self.title.value)
        self._remember()

    def _renamed(self) -> None:
        index, sites = self.site.index, list(self.study.sites)
        sites[index] = replace(sites[index], name=self.site_name.value.strip())
        self._replace(replace(self.study, sites=tuple(sites)), index, "")

    def _edited(self) -> None:
        index, work = self.site.index, self.inputs.read()
        before = self.study.sites[index].triangulation
        self.history.record(small=len(work.estimates) >= len(before.estimates))
        if self.notice.refusing:
            self.notice.say("")
        try:
            self.study = self.study.with_work(index, work)
        except InputError as error:
            self.notice.refuse(error)
            self.inputs.load(before)
        self._refresh()

    def _refresh(self) -> None:
        work, left = self.study.sites[self.site.index].triangulation, leftovers(self.study)
        outcome = work.outcome()
        if left == "hidden" and outcome.consensus:
            outcome = Outcome(other=(_LEFTOVERS,))
        self.result = outcome.consensus
        site = self.study.sites[self.site.index]
        census, doubtful = site.against_census(outcome.consensus)
        self.results.show(outcome, [*site.outdated, *[census] * doubtful], census * (not doubtful))
        self.inputs.mark(work, outcome)
        set_visible(self._leftovers, bool(left))
        self._remember()

    def _remember(self) -> None:
        # The example, before anyone touches it, must not overwrite what the tab has kept.
        if self._lifeline.keeps and (self._lifeline.text or self.study != self._opened_on):
            self._lifeline.text = self.study.to_json(indent=None)

    def _restore(self, text: str) -> None:
        try:
            self._load(Study.from_json(text), 0)
            self.notice.say("Your work in this tab was restored.")
        except InputError as error:
            self.notice.refuse(error)

    def _file_name(self, suffix: str) -> str:
        return file_stem(self.study.title, "consensus") + suffix

    def _study_file(self) -> tuple[str, bytes]:
        return self._file_name(SUFFIX), self.study.to_json().encode()

    def _reportable(self) -> Study:
        if leftovers(self.study) == "hidden":
            raise InputError([_LEFTOVERS])
        return self.study

    def _report_file(self, suffix: str) -> tuple[str, bytes]:
        return self._file_name(suffix), self._reportable().report_file(suffix)
