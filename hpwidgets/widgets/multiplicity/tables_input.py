"""Uploading or pasting the tables of a network survey, and their check. It shows no rows."""

from collections.abc import Callable, Mapping
from functools import partial
from html import escape

import ipywidgets as widgets

from hpwidgets.core.errors import InputError
from hpwidgets.core.formats import MAX_BYTES, SUFFIXES
from hpwidgets.core.rounding import counted
from hpwidgets.core.sheet import Sheet
from hpwidgets.core.table import Source
from hpwidgets.methods.multiplicity.read import TABLES, read_multiplicity
from hpwidgets.methods.multiplicity.roles import ROLES, read_part
from hpwidgets.methods.multiplicity.sample import MultiplicitySample
from hpwidgets.study.blocks import block_html, cautions_html
from hpwidgets.widgets.files import FilePicker
from hpwidgets.widgets.parts import (
    Quiet,
    button,
    choice,
    folded,
    number_box,
    paste_box,
    row,
    set_visible,
    step,
    typed_number,
    typed_whole,
)
from hpwidgets.widgets.room import check_allowed

_TABLES = {
    "units": ("sampled units", "One row for each, also if it reported nobody: unit, covariates"),
    "links": ("reports", "One row for each report: unit, multiplicity, and perhaps person"),
    "frame": ("frame", "Optional. One row for each unit, or for each stratum with its M"),
    "all_links": ("all ties", "Optional, for an exact Horvitz-Thompson variance: person, unit"),
}
_ROLE_LABELS = {
    "unit": "Unit id",
    "multiplicity": "Multiplicity",
    "person": "Person id",
    "stratum": "Stratum",
    "weight": "Weight",
    "size": "Units in the frame",
    "w": "Summed w",
}


class TablesInput(widgets.VBox):
    """Step 1. `sample()` gives the checked sample, or raises `InputError`."""

    def __init__(
        self,
        on_change: Callable[[], None],
        on_new_survey: Callable[[], None],
        on_error: Callable[[InputError], None],
    ) -> None:
        self.sheets: dict[str, Sheet] = {}
        self.is_example, self._on_new_survey = False, on_new_survey
        self._on_change, self._on_error, self.quiet = on_change, on_error, Quiet()
        self._status = {title: widgets.HTML() for title in _TABLES}
        self._remove = {title: button("Remove", partial(self.remove, title)) for title in _TABLES}
        slots = {
            title: widgets.VBox(
                [
                    row(
                        FilePicker(
                            f"Upload {label}",
                            SUFFIXES,
                            partial(self.open_file, title),
                            on_error,
                            personal=True,
                        ),
                        self._remove[title],
                        self._status[title],
                    ),
                    widgets.HTML(block_html(f"{hint}.")),
                ]
            ).add_class("hp-slot")
            for title, (label, hint) in _TABLES.items()
        }
        self.frame_size = number_box("Units in the frame", "How many the sample was drawn from")
        self.sampled = number_box("Units sampled", "Also those that reported nobody")
        self.pasted_as = choice("This is the table of", "", [(v[0], k) for k, v in _TABLES.items()])
        self.pasted = paste_box("Paste here")
        self.columns = {
            r: choice(label, ROLES[r].holds.capitalize()) for r, label in _ROLE_LABELS.items()
        }
        self.replaced = widgets.Checkbox(description="Drawn with replacement", indent=False)
        self.check = widgets.HTML().add_class("hp-check")
        super().__init__(
            [
                step(
                    "1. Tables", f"CSV, Excel, Stata or SPSS, up to {MAX_BYTES // 2**20} MB each."
                ),
                *(slots["units"], slots["links"], slots["frame"], self.frame_size, self.sampled),
                folded(
                    "Or paste a table",
                    self.pasted_as,
                    self.pasted,
                    button("Read it", self._read_paste),
                ),
                folded(
                    "Columns and more", *self.columns.values(), self.replaced, slots["all_links"]
                ),
                self.check,
            ]
        )
        for control in (self.frame_size, self.sampled, self.replaced, *self.columns.values()):
            self.quiet.on_change(control, on_change)

    @property
    def source(self) -> str:
        return ", ".join(sheet.table.name for sheet in self.sheets.values())

    def open_all(self, sources: Mapping[str, Source], frame_size: float | None = None) -> None:
        self.sheets = {title: _unassigned(title, source) for title, source in sources.items()}
        with self.quiet:
            self.frame_size.value = "" if frame_size is None else f"{frame_size:.15g}"
        self._tables_changed()

    def open_file(self, title: str, source: Source) -> None:
        """A file that is no table raises, and leaves all in place. The example goes as a whole."""
        sheet = _unassigned(title, source)
        leading = "units" if "units" in self.sheets else "links"
        before = self.sheets.get(title) if title == leading else None
        if self.is_example or (before and before.table.name != sheet.table.name):
            self._on_new_survey()
        self.sheets = ({} if self.is_example else self.sheets) | {title: sheet}
        self.is_example = False
        self._tables_changed()

    def remove(self, title: str) -> None:
        self.sheets.pop(title, None)
        self._tables_changed()

    def _read_paste(self) -> None:
        try:
            self.open_file(self.pasted_as.value, self.pasted.value + "\n")
            self.pasted.value = ""  # The screen may be a projector.
        except InputError as error:
            self._on_error(error)

    def _tables_changed(self) -> None:
        for title in _TABLES:
            sheet = self.sheets.get(title)
            held = "" if sheet is None else f"{sheet.table.name}: {counted(len(sheet), 'row')}"
            self._status[title].value = escape(held)
            set_visible(self._remove[title], sheet is not None)
        for role, control in self.columns.items():
            sheets = (sheet for title, sheet in self.sheets.items() if role in TABLES[title])
            headers = dict.fromkeys(name for sheet in sheets for name in sheet.table.header if name)
            options = [("(by its header)", None), ("(none)", ""), *((h, h) for h in headers)]
            self.quiet.offer(control, options, keep=True)
        set_visible(self.sampled, "units" not in self.sheets)
        self._on_change()

    def sample(self) -> MultiplicitySample:
        self.check.value = ""
        sampled = None if "units" in self.sheets else typed_whole(self.sampled)
        sheets = self.sheets
        sample = read_multiplicity(
            *map(sheets.get, ("units", "links", "frame")),
            all_links=sheets.get("all_links"),
            frame_size=typed_number(self.frame_size, whole=True),
            sampled=sampled,
            with_replacement=self.replaced.value,
            columns={role: c.value for role, c in self.columns.items() if c.value is not None},
        )
        verdict = "See the points below." if sample.problems else "No faults were found."
        lead = f"<p><b>Check.</b> {escape(sample.summary)} {verdict}</p>"
        self.check.value = lead + cautions_html(sample.problems)
        return sample


def _unassigned(title: str, source: Source) -> Sheet:
    """Its columns get their roles later, so that a doubt about them can be settled on the page."""
    check_allowed(source)
    return read_part(source, title, TABLES[title], dict.fromkeys(ROLES, ""))
