"""Uploading an RDS survey: its columns, its sites and its file check."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from html import escape

import ipywidgets as widgets

from hpwidgets.core.errors import InputError, Problem
from hpwidgets.core.formats import MAX_BYTES, SUFFIXES
from hpwidgets.core.recipes import Made, file_of, recipe_of
from hpwidgets.core.rounding import counted
from hpwidgets.core.table import Source, Table
from hpwidgets.methods.rds.columns import LABELS, Named, guess_columns
from hpwidgets.methods.rds.read import survey_in, survey_table
from hpwidgets.methods.rds.survey import Survey
from hpwidgets.study.blocks import cautions_html, refusal_html
from hpwidgets.widgets.files import FilePicker
from hpwidgets.widgets.parts import Quiet, choice, folded, labelled, row, set_visible
from hpwidgets.widgets.room import check_allowed

_ROLE_LABELS = {
    "id": "Id",
    "coupon": "Came with coupon",
    "issued": "Coupons given out",
    "recruiter": "Recruiter's id",
    "coupons_given": "Number of coupons",
    "degree": "Network size",
    "date": "Interview date",
    "site": "Site",
}


class SurveyPicker(widgets.VBox):
    """`.survey` is the linked survey, or None while the file is refused. It shows no rows."""

    def __init__(
        self, on_change: Callable[[], None], on_error: Callable[[InputError], None]
    ) -> None:
        self.survey: Survey | None = None
        self.name, self.file = "", Made()
        self._on_change, self._quiet = on_change, Quiet()
        self._whole: Survey | None = None
        self._file: tuple[Table, Named, Sequence[Problem]] | None = None
        self._chosen: dict[str, str | Sequence[str]] = {}
        self._site: str | None = ""

        self.columns = {
            role: choice(label, LABELS[role].capitalize()) for role, label in _ROLE_LABELS.items()
        }
        self.columns["issued"] = labelled(
            widgets.SelectMultiple(rows=4), _ROLE_LABELS["issued"], "Hold Ctrl to choose several"
        )
        self.day_first = choice(
            "Dates are",
            "For dates such as 03/04/2023",
            [
                ("as the file shows", None),
                ("day first", True),
                ("month first", False),
            ],
        )
        self.site = choice("Analyse", "One site, or all of them")
        self.check = widgets.HTML().add_class("hp-check")
        self._fold = folded("Columns", *self.columns.values(), self.day_first)
        upload = FilePicker(
            "Upload a survey", (*SUFFIXES, ".rdsat"), self.open_file, on_error, personal=True
        )
        limit = widgets.HTML(f"CSV, Excel, Stata, SPSS or RDSAT, up to {MAX_BYTES // 2**20} MB")
        super().__init__([row(upload, limit), self.check, self._fold, self.site])

        for role, control in self.columns.items():
            self._quiet.on_change(control, partial(self._column_chosen, role))
        self._quiet.on_change(self.day_first, self._link)
        self._quiet.on_change(self.site, self._site_chosen)

    @property
    def table(self) -> Table | None:
        return self._file[0] if self._file else None

    @property
    def label(self) -> str:
        """The file, and the site if one is chosen."""
        return f"{self.name}, site {self.site.value}" if self.site.value else self.name

    def open_file(self, source: Source) -> None:
        """A file that is no table at all raises, and leaves the present survey in place."""
        check_allowed(source)
        self._file = table, named, _ = survey_table(source, {}, any_header=True)
        self.file = Made(recipe=file_of(source))
        self.name, self._chosen, self._site = table.name, {}, ""
        headers = [name for name in table.header if name]
        with self._quiet:
            self.day_first.index = 0
            for role, positions in guess_columns(table, named).items():
                found, control = [table.header[c] for c in positions], self.columns[role]
                if role == "issued":
                    control.options, control.value = headers, found
                else:
                    control.options = [("(none)", ""), *((name, name) for name in headers)]
                    control.value = found[0] if len(found) == 1 else ""
        self._link()

    def clear(self) -> None:
        self.survey = self._whole = self._file = None
        self.check.value = ""
        set_visible(self._fold, False)
        set_visible(self.site, False)

    def _column_chosen(self, role: str) -> None:
        self._chosen[role] = self.columns[role].value
        self._link()

    def _link(self) -> None:
        assert self._file is not None
        table, named, problems = self._file
        sites: list[str] = []
        try:
            survey = survey_in(table, {**named, **self._chosen}, problems, self.day_first.value)
            recipe = recipe_of(
                "read_rds", source=self.file, day_first=self.day_first.value, **self._chosen
            )
            self._whole, sites = replace(survey, recipe=recipe), survey.separate_sites
        except InputError as error:
            self._whole = None
            self.check.value = f"<p><b>{escape(self.name)} cannot be used yet.</b></p>"
            self.check.value += refusal_html(error.problems, most=40)
            self._fold.selected_index = 0
        else:
            count = len(survey.problems)
            verdict = f"Every link is certain, but see {counted(count, 'point')}:"
            verdict = verdict if count else "No faults were found."
            lead = f"<b>{escape(self.name)}</b>: {escape(survey.summary)} {verdict}"
            self.check.value = f"<p>{lead}</p>{cautions_html([*survey.problems, *survey.notes])}"
        with self._quiet:
            self.site.options = [*((name, name) for name in sites), ("all sites together", None)]
            self.site.index = 0
            if self._site in (*sites, None):
                self.site.value = self._site
        set_visible(self._fold, True)
        set_visible(self.site, len(sites) > 1)
        self._select()

    def _site_chosen(self) -> None:
        self._site = self.site.value
        self._select()

    def _select(self) -> None:
        whole, site = self._whole, self.site.value
        if whole is None or site is None:
            self.survey = whole and whole.as_one_network()
        else:
            self.survey = whole.where(whole.columns["site"][0], site)
        self._on_change()
