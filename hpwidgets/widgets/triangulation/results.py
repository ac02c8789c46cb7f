"""The answer, and the tabs of charts and tables below it."""

import ipywidgets as widgets

from hpwidgets.study import sections
from hpwidgets.study.blocks import refusal_html
from hpwidgets.study.triangulation import Outcome
from hpwidgets.widgets.parts import Blocks, set_visible, tabs


class Results(widgets.VBox):
    """Only the open tab is computed, which is what lets the page follow a slider."""

    def __init__(self) -> None:
        self._outcome = Outcome()
        self.answer = widgets.HTML().add_class("hp-computed").add_class("hp-answer")
        self.tab = tabs(sections.RESULTS)
        self.blocks = Blocks()
        self._details = widgets.VBox([self.tab, self.blocks])
        super().__init__([self.answer, self._details])
        self.tab.observe(lambda _: self.show(self._outcome), "value")

    def show(self, outcome: Outcome) -> None:
        self._outcome = outcome
        if consensus := outcome.consensus:
            self.blocks.show(sections.RESULTS[self.tab.value](consensus))
            self.answer.value = sections.answer_html(consensus)
        else:
            lead = '<p class="hp-statement">There is no result until this is settled:</p>'
            self.answer.value = lead + refusal_html(outcome.problems)
        set_visible(self._details, consensus is not None)
