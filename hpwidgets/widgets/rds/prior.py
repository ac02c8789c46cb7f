"""SS-PSE under a prior that a slider moves."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

import ipywidgets as widgets

from hpwidgets.core.errors import InputError
from hpwidgets.core.rounding import rounded
from hpwidgets.methods.rds.sspse.estimate import SsPse, depletion_of
from hpwidgets.methods.rds.survey import Survey
from hpwidgets.study.blocks import Refusal
from hpwidgets.study.rds import sspse_blocks
from hpwidgets.widgets.parts import (
    Blocks,
    Notice,
    Quiet,
    TwoColumns,
    labelled,
    number_box,
    typed_number,
)

_ROUND = sorted({int(rounded(10 ** (step / 40), 2)) for step in range(40, 340)})


class PriorControls(widgets.VBox):
    """The prior's boxes and slider. The survey is fitted once for each model."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change, self._quiet = on_change, Quiet()
        self._depletion = lru_cache(2)(depletion_of)
        self.median = number_box(
            "Prior median", "Your best guess, from knowledge other than this survey"
        )
        self.slider = labelled(
            widgets.SelectionSlider(options=_ROUND, readout=False),
            "Move it",
            "The prior median",
        )
        self.q75 = number_box(
            "75th percentile", "Optional. There is one chance in four that the size is above this"
        )
        self.largest = number_box("Largest possible", "Optional, such as a census count")
        self.visibility = widgets.Checkbox(
            description="Impute visibility: network sizes are rough guesses", indent=False
        )
        self.visibility.layout.width = "auto"
        super().__init__([self.median, self.slider, self.q75, self.largest, self.visibility])
        self._quiet.on_change(self.slider, self._slid)
        # First, so that the slider is in place by the time the answer shows.
        self.median.observe(lambda _: self._follow(), "value")
        for control in (self.median, self.q75, self.largest, self.visibility):
            self._quiet.on_change(control, on_change)

    def reach_from(self, sampled: int) -> None:
        with self._quiet:
            self.slider.options = [
                size for size in _ROUND if 1.1 * sampled + 5 < size < 300 * sampled
            ]
        self._follow()

    def _follow(self) -> None:
        try:
            median = typed_number(self.median, whole=True)
        except InputError:
            return
        if median:
            with self._quiet:
                self.slider.value = min(self.slider.options, key=lambda size: abs(size - median))

    def _slid(self) -> None:
        """A 75th percentile keeps its ratio to the median."""
        median = self.slider.value
        with self._quiet:
            with suppress(InputError):
                before, q75 = (typed_number(box, whole=True) for box in (self.median, self.q75))
                if before and q75:
                    self.q75.value = f"{rounded(q75 * median / before, 4):.0f}"
            self.median.value = f"{median:.0f}"
        self._on_change()

    def estimate(self, survey: Survey) -> SsPse:
        median, q75, largest = (
            typed_number(box, whole=True) for box in (self.median, self.q75, self.largest)
        )
        if median is None:
            raise InputError(
                "Enter a prior median: your best guess of the size, before this survey."
            )
        return self._depletion(survey, visibility=self.visibility.value).estimate(
            median, q75, largest
        )


class PriorSlider(TwoColumns):
    """SS-PSE of a survey, following its prior. `.result` is None while an input is wrong."""

    def __init__(self, survey: Survey, prior_median: float) -> None:
        self.result: SsPse | None = None
        self._survey, self._blocks, self.prior = survey, Blocks(), PriorControls(self._refresh)
        super().__init__(Notice(), [self.prior], [self._blocks])
        self.prior.reach_from(len(survey))
        self.prior.median.value = f"{prior_median:.0f}"

    def _refresh(self) -> None:
        try:
            self.result = self.prior.estimate(self._survey)
            self._blocks.show(sspse_blocks(self.result)[:4])
        except InputError as error:
            self.result = None
            self._blocks.show([Refusal(error.problems)])
