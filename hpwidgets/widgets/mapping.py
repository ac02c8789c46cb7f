"""The mapping app."""

import re
from typing import Any

import ipywidgets as widgets

from hpwidgets.core.errors import InputError
from hpwidgets.core.recipes import Made
from hpwidgets.core.replicates import Progress
from hpwidgets.core.resources import data_path, is_example
from hpwidgets.core.table import Source
from hpwidgets.methods.mapping.corrections import ASKED
from hpwidgets.methods.mapping.estimate import MappingSize, mapping_size
from hpwidgets.methods.mapping.read import ROLES, read_hot_spots
from hpwidgets.study.blocks import Block
from hpwidgets.study.mapping import mapping_blocks
from hpwidgets.widgets.method_panel import MethodPanel
from hpwidgets.widgets.pages import Page
from hpwidgets.widgets.parts import (
    choice,
    folded,
    note,
    number_box,
    step,
    typed_factors,
    typed_number,
    typed_whole,
)
from hpwidgets.widgets.table_slot import TableSlot

EXAMPLE = "town_hot_spots_simulated.csv"
_COLUMNS = {
    "count": "Count",
    "low": "Range, low",
    "high": "Range, high",
    "kind": "Kind of place",
    "chance": "Chance of selection",
}
_EXAMPLE_TYPED = {
    "on_list": "83% (79 to 87%)",
    "present": "82% (76 to 87%)",
    "use_sites": "66% (61 to 72%)",
    "sites_used": "1: 75; 2: 96; 3: 60; 4: 46; 5: 16; 6: 6; 7: 1",
}


class MappingPanel(MethodPanel):
    """It opens on `source`, or on a simulated list. No hot spot's name is kept or shown."""

    def __init__(self, source: "Source | None" = None) -> None:
        super().__init__()
        self._typed_for = ""
        hint = (
            "A row for each, with its count or a low and high figure. Leave those not visited "
            "empty."
        )
        self.table = TableSlot(
            "hot spots", hint, ROLES, _COLUMNS, self.notice, self._new_table, self.refresh
        )
        self.listed = number_box(
            "Hot spots in all", "Only if the table leaves out those that were not visited"
        )
        self.asked = choice(
            "They were",
            "The formula depends on it",
            [("(choose)", None), *((who, key) for key, who in ASKED.items())],
        )
        self.sites_used = number_box(
            "Hot spots used", "How many people named each number, such as 1: 60; 2: 30; 3: 10"
        )
        self.sites_used.placeholder = "1: 60; 2: 30; 3: 10"
        self.years = number_box(
            "Period, in years", "To count everyone who is active at any time in it"
        )
        self.factors = factors = {
            "on_list": number_box(
                "On the list", "The share of all visits that are to listed hot spots"
            ),
            "several": number_box(
                "Or: use several", "The share who used more than one during the count"
            ),
            "sites_each": number_box(
                "How many, if several", "Their mean number of hot spots, 2 or more"
            ),
            "present": number_box(
                "Present", "The share of hot-spot users who came during the count"
            ),
            "use_sites": number_box("Use any hot spot", "The share of the population who ever do"),
            "duration": number_box("Duration, in years", "The mean time from joining to leaving"),
        }
        self._boxes = {
            "listed": self.listed,
            "sites_used": self.sites_used,
            "years": self.years,
            **factors,
        }
        self.lay_out(
            "mapping",
            [
                *(step("1. Hot spots"), self.table, self.listed, self.check),
                step(
                    "2. Corrections",
                    "Give each share with its limits, such as 80% (70 to 88%). Empty means no "
                    "correction.",
                ),
                *(factors[key] for key in ("on_list", "present", "use_sites")),
                note(
                    "Ask people how many hot spots they used during the time that the counts cover."
                ),
                *(self.sites_used, factors["several"], factors["sites_each"], self.asked),
                folded("Turnover over a period", self.years, factors["duration"]),
            ],
            {"Estimate": Page(self._estimate, [self.handover])},
        )
        self.watch(self.asked, *self._boxes.values())
        self.table.open_file(data_path(EXAMPLE) if source is None else source)
        self.pages.task.wait()

    @property
    def source(self) -> str:
        return self.table.name

    def _files(self) -> list[Made | None]:
        return [self.table.sheet]

    def _decisive(self) -> list[widgets.Widget]:
        return [*self.table.columns.values(), *self._boxes.values(), self.asked]

    def _new_table(self) -> None:
        """The example's corrections come and go with it, unless they were typed over."""
        name, before = self.table.name, self._typed_for
        self._typed_for = name or before
        if is_example(name) or is_example(before):
            with self._quiet:
                self.asked.value = "hot spots" if is_example(name) else None
                for key, box in self._boxes.items():
                    if is_example(name) or box.value == _EXAMPLE_TYPED.get(key):
                        box.value = _EXAMPLE_TYPED.get(key, "") * is_example(name)
            self.notice.say(
                "This town of 3,000 is simulated, and so are the corrections. Upload your own list."
                * is_example(name)
            )
        if not is_example(name) and any(box.value for box in self._boxes.values()):
            self.notice.say("The corrections were kept. Check that they hold here.")
        self.refresh()

    def _tally(self) -> dict[int, int] | None:
        text, pair = self.sites_used.value.strip(), r"(\d{1,4})\s*[:=]\s*(\d{1,7})"
        pairs = [(int(number), int(people)) for number, people in re.findall(pair, text)]
        if re.sub(pair, "", text).strip(" ;,") or len(dict(pairs)) < len(pairs):
            raise InputError(
                '"Hot spots used": give each number once, with how many named it, '
                "such as 1: 60; 2: 30; 3: 10."
            )
        return dict(pairs) or None

    def _size(self, *, over_period: bool) -> MappingSize:
        self.show_check()
        spots = read_hot_spots(
            self.table.required, listed_in_all=typed_whole(self.listed), **self.table.named
        )
        self.show_check(spots.summary)
        given: dict[str, Any] = typed_factors(self.factors)
        duration = given.pop("duration", None)
        if over_period:
            given |= {"years": typed_number(self.years), "duration": duration}
        return mapping_size(spots, sites_used=self._tally(), asked=self.asked.value, **given)

    def estimates(self, progress: Progress | None = None) -> list[MappingSize]:
        """The size at one time, since a consensus must not pool it with one over a period."""
        return [self._size(over_period=False)]

    def _estimate(self, _: Progress) -> list[Block]:
        self._result = result = self._size(over_period=True)
        return mapping_blocks(result)
