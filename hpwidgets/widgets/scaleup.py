"""The network scale-up app."""

import re
from functools import partial
from typing import Any

import ipywidgets as widgets

from hpwidgets.core.errors import InputError
from hpwidgets.core.estimate import SizeEstimate
from hpwidgets.core.recipes import Made
from hpwidgets.core.replicates import Progress
from hpwidgets.core.resources import data_path, is_example
from hpwidgets.core.table import Source
from hpwidgets.methods.scaleup.back import back_estimate
from hpwidgets.methods.scaleup.design import ROLES
from hpwidgets.methods.scaleup.estimate import ScaleUp, scale_up
from hpwidgets.methods.scaleup.generalised import MEMBER_ROLES, generalised_scale_up
from hpwidgets.methods.scaleup.read import KNOWN_ROLES, ScaleUpSurvey, read_scale_up
from hpwidgets.study import scaleup as pages
from hpwidgets.study.blocks import Block
from hpwidgets.study.sizes import size_blocks
from hpwidgets.widgets.method_panel import MethodPanel
from hpwidgets.widgets.pages import Page
from hpwidgets.widgets.parts import (
    choice,
    folded,
    note,
    number_box,
    number_in,
    set_visible,
    step,
    typed_factors,
    typed_number,
)
from hpwidgets.widgets.table_slot import TableSlot


class ScaleUpPanel(MethodPanel):
    """It opens on these tables, or on simulated ones. Nothing of them is stored."""

    def __init__(
        self,
        source: "Source | None" = None,
        known: "Source | None" = None,
        total: float | None = None,
    ) -> None:
        super().__init__()
        self._survey: ScaleUpSurvey | InputError = InputError("")
        self._typed_for = ""
        slot = partial(
            TableSlot, notice=self.notice, on_file=self._new_table, on_column=self._reread
        )
        design = {"weight": "Weight", "cluster": "Cluster", "stratum": "Stratum"}
        self.table = slot(
            "survey",
            "A row for each respondent, and a column for each group that they count.",
            ROLES,
            design,
        )
        self.known = slot("known groups", 'The columns "group" and "size".', KNOWN_ROLES, {})
        self.members = slot(
            "members",
            "For each known group, the columns know_GROUP and aware_GROUP.",
            MEMBER_ROLES,
            {},
        )
        self.total = number_box(
            "Total population", "Of the same area, ages and date as the known groups"
        )
        self.codes = number_box(
            "Codes for unknown", 'Such as 98; 99. Type "none" if all are counts'
        )
        self.top_code = number_box(
            "Largest answer", "Optional. Larger ones become this; 30 is common"
        )
        self.hidden = choice("Hidden group", "The column that counts it")
        self.trim = choice(
            "Known groups",
            "Trimming drops those that are off by over a factor of 2",
            [("use all", False), ("trim the worst", True)],
        )
        self.factors = {
            "visibility": number_box(
                "Visibility", "The share of members' contacts who know that they are members"
            ),
            "popularity": number_box(
                "Popularity ratio", "Members' network size, over that of others"
            ),
            "frame_ratio": number_box(
                "Frame ratio", "Ties to the survey's frame: its own people's, over everyone's"
            ),
            "precision": number_box(
                "Precision", "The share of those reported who really are members"
            ),
        }
        self.frame = number_box(
            "Size of the frame", "Those whom the survey could reach, if not the total"
        )
        adjust = "Give each with its limits, such as 60% (50 to 70%). Empty means no adjustment."
        self._adjustments = widgets.VBox([note(adjust), self.trim, *self.factors.values()])
        self.lay_out(
            "scale-up",
            [
                *(
                    step("1. Survey"),
                    self.table,
                    self.known,
                    self.total,
                    self.codes,
                    self.top_code,
                    self.check,
                ),
                *(step("2. Estimate"), self.hidden, self._adjustments),
                folded("Or adjust by a sample of members", self.members, self.frame),
            ],
            {"Estimate": Page(self._estimate, [self.handover]), "Known groups": Page(self._known)},
        )
        self.watch(self.hidden, self.trim, self.frame, *self.factors.values())
        for control in (self.total, self.codes, self.top_code):
            self._quiet.on_change(control, self._reread)
        self._example_typed = {
            self.total: "200,000",
            self.factors["visibility"]: "60% (50 to 70%)",
            self.factors["popularity"]: "0.8 (0.7 to 0.9)",
        }
        example = source is None
        if example:
            source, known = (
                data_path(f"district_{name}_simulated.csv") for name in ("households", "known")
            )
        self.table.put(source)
        self.known.put(known)
        self._typed_for, self._last_sheet = self.table.name, self.table.sheet
        with self._quiet:
            self.total.value = "" if total is None else f"{total:.0f}"
            for box, text in self._example_typed.items() if example else ():
                box.value = text
        self.notice.say(
            "This district, with 3,000 sex workers, is simulated. Upload your own tables."
            * is_example(self.source)
        )
        self._reread()
        self.pages.task.wait()

    @property
    def source(self) -> str:
        return self.table.name

    def _files(self) -> list[Made | None]:
        return [slot.sheet for slot in (self.table, self.known, self.members)]

    def _decisive(self) -> list[widgets.Widget]:
        reading = [*self.table.columns.values(), self.total, self.codes, self.top_code]
        return [*reading, self.hidden, self.trim, *self.factors.values(), self.frame]

    def _new_table(self) -> None:
        """The example goes as a whole, with those of its figures that were not typed over."""
        slots = (self.table, self.known, self.members)
        if is_example(self._typed_for) and not all(
            is_example(slot.name) or not slot.name for slot in slots
        ):
            with self._quiet:
                for slot in (slot for slot in slots if is_example(slot.name)):
                    slot.put(None)
                for box, text in self._example_typed.items():
                    box.value = "" if box.value == text else box.value
            self._typed_for = ""
        elif self._typed_for and self.table.sheet is not self._last_sheet:
            self.notice.say(
                "The known groups, the total and the adjustments were kept. Check that they hold "
                "here."
            )
        self._typed_for, self._last_sheet = self.table.name or self._typed_for, self.table.sheet
        self._reread()

    def _reread(self) -> None:
        try:
            sheets = self.table.required, self.known.required
            if (total := typed_number(self.total, whole=True)) is None:
                raise InputError("Enter the total population that the known groups are part of.")
            named: dict[str, Any] = self.table.named
            text = self.codes.value.strip()
            parts = re.split(r"[;,\s]+", text) if text.casefold() != "none" else []
            codes: Any = (
                [number_in(part, self.codes.description) for part in parts if part]
                if text
                else None
            )
            self._survey = survey = read_scale_up(
                *sheets, total, top_code=typed_number(self.top_code), missing_codes=codes, **named
            )
        except InputError as error:
            self._survey = error
            self.show_check()
        else:
            self.show_check(survey.summary)
            offered = [(name, name) for name in survey.others]
            self._quiet.offer(
                self.hidden,
                [("(choose)", None)] * (len(offered) != 1) + offered,
                keep=self.hidden.value is not None,
            )
        set_visible(self._adjustments, self.members.sheet is None)
        self.refresh()

    @property
    def survey(self) -> ScaleUpSurvey:
        if isinstance(self._survey, InputError):
            raise self._survey
        return self._survey

    def estimates(self, progress: Progress | None = None) -> list[SizeEstimate]:
        survey, hidden = self.survey, self.hidden.value
        if hidden is None:
            raise InputError("Choose the hidden group, under step 2.")
        if self.members.sheet is not None:
            frame = typed_number(self.frame, whole=True)
            return [
                generalised_scale_up(
                    survey, hidden, self.members.sheet, frame_size=frame, progress=progress
                )
            ]
        return [
            scale_up(
                survey,
                hidden,
                trim=self.trim.value,
                progress=progress,
                **typed_factors(self.factors),
            )
        ]

    def _estimate(self, progress: Progress) -> list[Block]:
        (self._result,) = (result,) = self.estimates(progress)
        return [
            *size_blocks([result]),
            result.basis,
            *(pages.error_blocks(result) if isinstance(result, ScaleUp) else []),
        ]

    def _known(self, _: Progress) -> list[Block]:
        self._result = found = back_estimate(
            self.survey, trim=self.trim.value and self.members.sheet is None
        )
        return pages.back_blocks(found)
