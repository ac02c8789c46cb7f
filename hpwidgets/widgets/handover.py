"""A method's estimates, on their way to a consensus."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import anywidget
import ipywidgets as widgets

from hpwidgets.core.errors import InputError
from hpwidgets.core.estimate import Estimate
from hpwidgets.core.resources import is_example
from hpwidgets.study.receiving import SIMULATED, in_short
from hpwidgets.study.study import SUFFIX, Study
from hpwidgets.widgets.assets import script
from hpwidgets.widgets.files import Download
from hpwidgets.widgets.parts import Notice, button


class _Send(anywidget.AnyWidget):
    _esm = script("handover.js")


class Handover(widgets.HBox):
    """Sends what `estimates` returns to the triangulation app in this browser, or saves it."""

    def __init__(
        self, estimates: Callable[[], Sequence[Estimate]], source: Callable[[], str], notice: Notice
    ) -> None:
        """`source` names the file that they come from."""
        self._estimates, self._source, self._notice = estimates, source, notice
        self._button = _Send()
        self._button.on_msg(self._answer)
        download = Download("Download for triangulation", self._file, notice.refuse)
        super().__init__([self._button.add_class("hp-primary"), download])
        self.add_class("hp-row")

    def deliver_to(self, receiver: Callable[[Study], None]) -> None:
        """Inside a study's page, there is nowhere to send them but there."""

        def add() -> None:
            try:
                receiver(self.study())
            except InputError as error:
                self._notice.refuse(error)

        self.add = button("Add to this site", add).add_class("hp-main")
        self.children = [self.add]

    def study(self) -> Study:
        """Estimates of one file are marked as such, so that sending again renews them."""
        source, mark = self._source(), SIMULATED * is_example(self._source())
        marked = (
            replace(e, name=e.name + mark, shared_survey=e.shared_survey or source)
            for e in self._estimates()
        )
        return Study.of(map(in_short, marked), title=source)

    def _file(self) -> tuple[str, bytes]:
        return f"estimates{SUFFIX}", self.study().to_json().encode()

    def _answer(self, _: Any, request: str, __: Any) -> None:
        text = ""
        try:
            text = self.study().to_json(indent=None)
            self._notice.say("")
        except InputError as error:
            self._notice.refuse(error)
        finally:
            self._button.send({"request": request, "study": text})
