"""The page's watch on its kernel, and the copy of the work that outlives it."""

from collections.abc import Callable
from typing import Any

import anywidget
import traitlets

from hpwidgets.widgets.assets import script


class Lifeline(anywidget.AnyWidget):
    """Fades results while a choice awaits its answer, and says so if the kernel stops answering.

    With `on_restore`, the tab also keeps `text`: it comes back after a reload, and can be saved
    as `file_name` when the kernel is gone. What other apps send goes to `on_handover`.
    """

    _esm = script("access.js", "lifeline.js")
    keeps = traitlets.Bool().tag(sync=True)
    takes = traitlets.Bool().tag(sync=True)
    file_name = traitlets.Unicode().tag(sync=True)
    text = traitlets.Unicode().tag(sync=True)

    def __init__(
        self,
        on_restore: Callable[[str], None] | None = None,
        file_name: str = "",
        on_handover: Callable[[str], None] | None = None,
    ) -> None:
        super().__init__(
            keeps=on_restore is not None,
            takes=bool(on_restore and on_handover),
            file_name=file_name,
        )
        self._actions = {"restore": on_restore, "handover": on_handover}
        self.on_msg(self._receive)

    def _receive(self, _: Any, message: dict[str, Any], __: Any) -> None:
        if "ping" in message:
            self.send(message)
        for kind, action in self._actions.items():
            if action and kind in message:
                action(message[kind])
