"""The tables of a network survey, and the figures that are typed in place of some."""

from collections.abc import Callable, Mapping
from functools import partial

import ipywidgets as widgets

from hpwidgets.core.resources import is_example
from hpwidgets.core.sheet import Sheet
from hpwidgets.core.table import Source
from hpwidgets.methods.multiplicity.read import TABLES, read_multiplicity
from hpwidgets.methods.multiplicity.roles import ROLES, read_part
from hpwidgets.methods.multiplicity.sample import MultiplicitySample
from hpwidgets.widgets.parts import (
    Notice,
    Quiet,
    folded,
    number_box,
    set_visible,
    typed_number,
    typed_whole,
)
from hpwidgets.widgets.table_slot import TableSlot

_TABLES = {
    "units": ("sampled units", "A row for each, also if it reported nobody: unit, covariates."),
    "links": ("reports", "A row for each: unit, multiplicity, and perhaps person."),
    "frame": ("frame", "Optional. A row for each unit, or for each stratum with its M."),
    "all_links": ("ties", "A row for every tie of those reported: person, unit."),
}
_COLUMNS = {
    "unit": "Unit id",
    "multiplicity": "Multiplicity",
    "person": "Person id",
    "stratum": "Stratum",
    "weight": "Weight",
    "size": "Units in the frame",
    "w": "Summed w",
}


class TablesInput(widgets.VBox):
    """`sheets` are in the order of their arrival, which a saved draft's digest depends on."""

    def __init__(
        self,
        notice: Notice,
        quiet: Quiet,
        on_change: Callable[[], None],
        on_new_survey: Callable[[list[str]], None],
    ) -> None:
        self.sheets: dict[str, Sheet] = {}
        self._names: dict[str, str] = {}
        """Of each slot's last table, even if it was removed."""
        self._renewed: set[str] = set()
        self._on_change, self._on_new_survey = on_change, on_new_survey
        self.slots: dict[str, TableSlot] = {}
        group: list[TableSlot] = []
        for title, roles in TABLES.items():
            self.slots[title] = TableSlot(
                *_TABLES[title],
                ROLES,
                {role: _COLUMNS[role] for role in roles},
                notice,
                partial(self._new_table, title),
                on_change,
                read=partial(read_part, title=title, roles=roles, named=dict.fromkeys(ROLES, "")),
                group=group,
            )
        shared = {role: box for slot in group for role, box in slot.columns.items()}
        self.columns = {role: shared[role] for role in _COLUMNS}
        self.frame_size = number_box("Units in the frame", "How many the sample was drawn from")
        self.sampled = number_box("Units sampled", "Also those that reported nobody")
        self.replaced = widgets.Checkbox(description="Drawn with replacement", indent=False)
        typed = [self.frame_size, self.sampled, self.replaced]
        self.controls = [*typed, *self.columns.values()]
        *main, ties = group
        super().__init__([*main, *typed, folded("For an exact Horvitz-Thompson variance", ties)])
        for control in typed:
            quiet.on_change(control, on_change)

    def open_all(self, sources: Mapping[str, Source]) -> None:
        for title, source in sources.items():
            self.slots[title].put(source)
        self._collect()

    def open_file(self, title: str, source: Source) -> None:
        self.slots[title].open_file(source)

    def _new_table(self, title: str) -> None:
        """The example goes as a whole. A leading table of another name is another survey."""
        if (name := self.slots[title].name) and not is_example(name):
            before = self._names.get(title, name)
            leading = "units" if "units" in self._names else "links"
            from_example = any(map(is_example, self._names.values()))
            if from_example or (title == leading and before != name):
                self._leave_survey(kept={title, *self._renewed}, from_example=from_example)
            elif before != name:
                self._renewed.add(title)
        self._collect()

    def _leave_survey(self, kept: set[str], *, from_example: bool) -> None:
        """Its tables must not be mixed with the next one's, whose ids may be the same."""
        gone = [slot for title, slot in self.slots.items() if slot.name and title not in kept]
        self._on_new_survey([] if from_example else [slot.name for slot in gone])
        for slot in gone:
            slot.put(None)
        self._names, self._renewed = {}, set()
        if from_example:
            self.sheets = {}

    def _collect(self) -> None:
        held = ((title, self.slots[title].sheet) for title in (*self.sheets, *self.slots))
        self.sheets = {title: sheet for title, sheet in held if sheet is not None}
        self._names |= {title: sheet.table.name for title, sheet in self.sheets.items()}
        set_visible(self.sampled, "units" not in self.sheets)
        self._on_change()

    def sample(self) -> MultiplicitySample:
        return read_multiplicity(
            *map(self.sheets.get, ("units", "links", "frame")),
            all_links=self.sheets.get("all_links"),
            frame_size=typed_number(self.frame_size, whole=True),
            sampled=None if "units" in self.sheets else typed_whole(self.sampled),
            with_replacement=self.replaced.value,
            columns={role: h for slot in self.slots.values() for role, h in slot.named.items()},
        )
