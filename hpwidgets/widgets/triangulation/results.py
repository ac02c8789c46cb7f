"""The answer, and the tabs of charts and tables below it."""

from collections.abc import Sequence

import ipywidgets as widgets

from hpwidgets.study import sections
from hpwidgets.study.blocks import block_html, cautions_html, refusal_html
from hpwidgets.study.triangulation import Outcome
from hpwidgets.widgets.parts import Blocks, set_visible, tabs


class Results(widgets.VBox):
    """Only the open tab is computed, which is what lets the page follow a slider."""

    def __init__(self) -> None:
        self._shown: tuple[Outcome, Sequence[str], str] = (Outcome(), (), "")
        self.answer = widgets.HTML().add_class("hp-computed").add_class("hp-answer")
        self.tab = tabs(sections.RESULTS)
        self.blocks = Blocks()
        self._details = widgets.VBox([self.tab, self.blocks])
        super().__init__([self.answer, self._details])
        self.tab.observe(lambda _: self.show(*self._shown), "value")

    def show(self, outcome: Outcome, warnings: Sequence[str] = (), census: str = "") -> None:
        self._shown = (outcome, warnings, census)
        if consensus := outcome.consensus:
            self.blocks.show(sections.RESULTS[self.tab.value](consensus))
            self.answer.value = (
                cautions_html(warnings)
                + sections.answer_html(consensus)
                + block_html(census) * bool(census)
            )
        else:
            lead = '<p class="hp-statement">There is no result until this is settled:</p>'
            self.answer.value = lead + refusal_html(outcome.problems)
        set_visible(self._details, consensus is not None)
