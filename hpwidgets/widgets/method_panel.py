"""What the methods' apps share: inputs, pages of results, and the way to a consensus."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import ipywidgets as widgets

from hpwidgets.core.estimate import SizeEstimate
from hpwidgets.core.recipes import Made
from hpwidgets.core.replicates import Progress
from hpwidgets.study.blocks import cautions_html
from hpwidgets.widgets.drafting import Drafting
from hpwidgets.widgets.handover import Handover
from hpwidgets.widgets.pages import Page, Pages
from hpwidgets.widgets.parts import Notice, Quiet, TwoColumns, step


class MethodPanel(TwoColumns):
    """`.result` is the result behind the open page: None while an input is wrong or work is under
    way, which `.pages.task.wait()` waits for. `.estimates()` gives the estimates of size.
    """

    def __init__(self) -> None:
        """The widget itself is made by `lay_out`, once there are controls to put in it."""
        self._result: object = None
        self._quiet, self.notice = Quiet(), Notice()
        self.check = widgets.HTML().add_class("hp-check")
        self.drafting = Drafting(lambda: self.source, self._files, self._decisive, self._others)
        self.handover = Handover(self.estimates, lambda: self.source, self.notice)

    def lay_out(
        self, name: str, inputs: Sequence[widgets.Widget], pages: Mapping[str, Page]
    ) -> None:
        self.pages = Pages(pages, self.notice, name)
        super().__init__(self.notice, inputs, [step("3. Result"), self.pages])

    def watch(self, *controls: widgets.Widget) -> None:
        for control in controls:
            self._quiet.on_change(control, self.refresh)

    def refresh(self) -> None:
        self.pages.refresh()
        self.drafting.changed()

    def show_check(self, summary: str = "", notes: Sequence[object] = ()) -> None:
        self.check.value = f"<p>{escape(summary)}</p>{cautions_html(notes)}" * bool(summary)

    @property
    def result(self) -> Any:
        return self._result if self.pages.is_current else None

    @property
    def source(self) -> str:
        """The name of the file that the estimates come from."""
        raise NotImplementedError

    def _files(self) -> Sequence[Made | None]:
        raise NotImplementedError

    def _decisive(self) -> Sequence[widgets.Widget]:
        """The controls that bear on the estimates, in the order in which they can be set."""
        raise NotImplementedError

    def _others(self) -> Sequence[widgets.Widget]:
        return ()

    def estimates(self, progress: Progress | None = None) -> Sequence[SizeEstimate]:
        raise NotImplementedError
