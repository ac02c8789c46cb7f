"""Files in and out of a page. Neither touches the server's disk."""

from collections.abc import Callable, Sequence
from typing import Any

import anywidget
import traitlets

from hpwidgets.core.errors import InputError
from hpwidgets.core.formats import MAX_BYTES, check_size
from hpwidgets.core.table import Upload
from hpwidgets.widgets.assets import script
from hpwidgets.widgets.room import IN_ROOM

OnError = Callable[[InputError], None]


class FilePicker(anywidget.AnyWidget):
    """A button that hands a chosen file to `on_file`.

    An oversized file is not sent at all: it would close the page's connection without a word.
    """

    _esm = script("file_picker.js")
    label = traitlets.Unicode().tag(sync=True)
    hint = traitlets.Unicode().tag(sync=True)
    accept = traitlets.Unicode().tag(sync=True)
    max_bytes = traitlets.Int(MAX_BYTES).tag(sync=True)

    def __init__(
        self,
        label: str,
        suffixes: Sequence[str],
        on_file: Callable[[Upload], None],
        on_error: OnError,
        *,
        personal: bool = False,
    ) -> None:
        """A button for `personal` rows is not offered in a workshop."""
        hint = f"{', '.join(suffixes)}; up to {MAX_BYTES // 2**20} MB"
        super().__init__(label=label, accept=",".join(suffixes), hint=hint)
        self._on_file, self._on_error = on_file, on_error
        if personal and IN_ROOM:
            self.layout.display = "none"
        else:
            self.on_msg(self._receive)

    def _receive(self, _: Any, file: dict[str, Any], buffers: Sequence[memoryview]) -> None:
        try:
            check_size(file["size"], file["name"])
            self._on_file(Upload(file["name"], b"".join(buffers)))
        except InputError as error:
            self._on_error(error)


class Download(anywidget.AnyWidget):
    """A button that saves what `make` returns: a file name and its content.

    A `warning` must be accepted first.
    """

    _esm = script("download.js")
    label = traitlets.Unicode().tag(sync=True)
    warning = traitlets.Unicode().tag(sync=True)

    def __init__(
        self,
        label: str,
        make: Callable[[], tuple[str, bytes]],
        on_error: OnError,
        warning: str = "",
    ) -> None:
        super().__init__(label=label, warning=warning)
        self._make, self._on_error = make, on_error
        self.on_msg(self._answer)

    def _answer(self, _: Any, request: str, __: Any) -> None:
        name, buffers = "", []
        try:
            name, content = self._make()
            buffers.append(content)
        except InputError as error:
            self._on_error(error)
        finally:
            self.send({"request": request, "name": name}, buffers=buffers)
