"""From a survey, or from pasted strings, to a forest."""

from collections.abc import Callable
from html import escape

import ipywidgets as widgets

from hpwidgets.core.errors import InputError
from hpwidgets.core.numbers import PLAIN
from hpwidgets.core.table import Source, Table
from hpwidgets.methods.grammars.encoding import LAST_WAVE, encode
from hpwidgets.methods.grammars.forest import MAX_LEVELS, Forest
from hpwidgets.methods.grammars.strings import parse_forest
from hpwidgets.study.blocks import cautions_html
from hpwidgets.widgets.parts import (
    Quiet,
    button,
    choice,
    folded,
    labelled,
    paste_box,
    set_visible,
    step,
)
from hpwidgets.widgets.room import check_allowed
from hpwidgets.widgets.survey_picker import SurveyPicker

_BY_DATE = "date"


class TreesInput(widgets.VBox):
    """Steps 1 and 2. `forest()` gives the trees that they describe, or raises `InputError`."""

    def __init__(
        self, on_change: Callable[[], None], on_error: Callable[[InputError], None]
    ) -> None:
        self._on_change, self._on_error, self._quiet = on_change, on_error, Quiet()
        self._strings = ""
        self._offered_for: Table | None = None
        self.picker = SurveyPicker(self._survey_changed, on_error)
        self.pasted = paste_box("(A(A(b)B))")
        self.attribute = choice("Attribute", "What the recruiters and recruits are compared on")
        self.missing = choice(
            "If it is missing",
            "Nobody can be dropped from a tree",
            [
                ("stop and tell me", None),
                ("make it a level of its own", "own level"),
                ("use the commonest level", "commonest"),
                ("use the recruiter's level", "recruiter"),
            ],
        )
        self.censor = choice(
            "No chance to recruit",
            "They count as recruits, but not as failures",
            [
                ("those given no coupons", None),
                ("also the last wave", LAST_WAVE),
                ("also no recruit yet, after a date", _BY_DATE),
            ],
        )
        self.after = labelled(
            widgets.DatePicker(), "Interviewed after", "Their coupons are still out"
        )
        self.coupons = labelled(
            widgets.Text(placeholder="as in the file", continuous_update=False),
            "Coupon limit",
            "The most that one person could recruit",
        )
        self.summary = widgets.HTML()
        super().__init__(
            [
                step("1. Survey"),
                self.picker,
                folded(
                    "Or paste a survey, or tree strings",
                    self.pasted,
                    button("Read it", self._read_paste),
                ),
                step(
                    "2. Trees",
                    "With no attribute, the models ask how many people each person recruits. With "
                    "one, they also ask who recruits whom.",
                ),
                *(
                    self.attribute,
                    self.missing,
                    self.censor,
                    self.after,
                    self.coupons,
                    self.summary,
                ),
            ]
        )
        for control in (self.attribute, self.missing, self.censor, self.after, self.coupons):
            self._quiet.on_change(control, on_change)

    @property
    def source(self) -> str:
        return "Pasted strings" if self._strings else self.picker.label

    def open_file(self, source: Source) -> None:
        self.picker.open_file(source)

    def open_strings(self, text: str) -> None:
        check_allowed(text)
        forest = parse_forest(text)
        self.picker.clear()
        self._strings = text
        self._offer(
            [("the letters", "letters")] if forest.levels else [], first=bool(forest.levels)
        )

    def _read_paste(self) -> None:
        try:
            if self.pasted.value.lstrip().startswith(("(", "#")):
                self.open_strings(self.pasted.value)
            else:
                self.open_file(self.pasted.value + "\n")
                self.pasted.value = ""  # The screen may be a projector.
        except InputError as error:
            self._on_error(error)

    def _survey_changed(self) -> None:
        self._strings, survey = "", self.picker.survey
        if survey:
            self._offer([(n, n) for n in survey.variables if survey.groups_people(n, MAX_LEVELS)])
        elif self._offered_for is self.picker.table:
            self._on_change()  # The choices wait until the columns are right again.
        else:
            self._offer([])

    def _offer(self, attributes: list[tuple[str, str]], *, first: bool = False) -> None:
        """Choices made for one file are not carried over to another."""
        same_file = self._offered_for is not None and self._offered_for is self.picker.table
        self._offered_for = self.picker.table
        self._quiet.offer(self.attribute, [("(none)", None), *attributes], keep=same_file)
        with self._quiet:
            if first:
                self.attribute.index = 1
            if not same_file:
                self.missing.index, self.censor.index, self.coupons.value = 0, 0, ""
        self._on_change()

    def forest(self) -> Forest:
        survey, attribute = self.picker.survey, self.attribute.value
        set_visible(self.missing, bool(survey and attribute))
        set_visible(self.censor, bool(survey))
        set_visible(self.after, bool(survey) and self.censor.value == _BY_DATE)
        self.summary.value = ""
        limit = PLAIN.read(self.coupons.value)
        if limit != "" and (isinstance(limit, str) or not limit.is_integer()):
            raise InputError("The coupon limit is a whole number. Correct it, or clear it.")
        coupons = None if limit == "" else int(limit)
        if self._strings:
            forest = parse_forest(self._strings, coupons=coupons)
            forest = forest if attribute else forest.without_attribute
        elif survey is None:
            raise InputError("The file cannot be used yet. Step 1 says why.")
        elif self.censor.value == _BY_DATE and self.after.value is None:
            raise InputError("Choose the date after which coupons are still out.")
        else:
            censor = self.after.value if self.censor.value == _BY_DATE else self.censor.value
            forest = encode(
                survey, attribute, missing=self.missing.value, coupons=coupons, censor=censor
            )
        self.summary.value = f"<p>{escape(repr(forest))}</p>{cautions_html(forest.cautions)}"
        return forest
