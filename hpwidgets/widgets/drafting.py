"""What is typed in a method's panel, read out for a study to keep, and put back later."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import ipywidgets as widgets
from traitlets import TraitError

from hpwidgets.core.recipes import Made, digest
from hpwidgets.study.analysis import Draft
from hpwidgets.widgets.table_editor import TableEditor

Controls = Callable[[], Sequence[widgets.Widget]]


def _by_label(controls: Iterable[widgets.Widget]) -> dict[str, widgets.Widget]:
    seen, found = Counter[str](), {}
    for control in controls:
        label = control.label if isinstance(control, TableEditor) else control.description
        seen[label] += 1
        found[f"{label} {seen[label]}" if seen[label] > 1 or not label else label] = control
    return found


def _read(control: widgets.Widget) -> Any:
    if isinstance(control, TableEditor):
        return control.rows
    chosen = getattr(control, "label", control.value)
    return list(chosen) if isinstance(chosen, tuple) else chosen


def _put(control: widgets.Widget, value: Any) -> bool:
    """False if it is not among the control's choices, or not yet."""
    if _read(control) == value:
        return True
    if isinstance(control, TableEditor):
        if not (isinstance(value, list) and all(isinstance(row, dict) for row in value)):
            return False
        control.load([{str(key): str(cell) for key, cell in row.items()} for row in value])
        return True
    try:
        setattr(
            control,
            "label" if hasattr(control, "label") else "value",
            tuple(value) if isinstance(value, list) else value,
        )
    except (TraitError, ValueError):
        return False
    return True


class Drafting:
    """`decisive` controls bear on the estimates, and `others` do not.

    No paste box may be among them.
    """

    def __init__(
        self,
        source: Callable[[], str],
        files: Callable[[], Sequence[Made | None]],
        decisive: Controls,
        others: Controls = tuple,
    ) -> None:
        self._source, self._files, self._decisive, self._others = source, files, decisive, others
        self._panel, self._waiting, self._restoring = "", Draft("", ""), False
        self._listener: Callable[[Draft], None] | None = None

    def follow(self, panel: str, kept: Draft | None, listener: Callable[[Draft], None]) -> None:
        """What was `kept` comes back once its file is open again."""
        self._panel, self._waiting, self._listener = panel, kept or self._waiting, listener
        if kept and not kept.files:
            self._restore()
            self.changed()

    @property
    def draft(self) -> Draft:
        files = tuple(
            str(made.recipe["checksum"])
            for made in self._files()
            if made is not None and made.recipe
        )
        if sorted(files) == sorted(self._waiting.files):
            files = self._waiting.files  # The order in which they are uploaded again is no change.
        decisive = {label: _read(control) for label, control in _by_label(self._decisive()).items()}
        typed = {label: _read(control) for label, control in self._controls.items()}
        waiting = self._waiting.typed if self._waiting.source == self._source() else {}
        return Draft(self._panel, self._source(), files, typed | waiting, digest([files, decisive]))

    @property
    def _controls(self) -> dict[str, widgets.Widget]:
        return _by_label([*self._decisive(), *self._others()])

    def changed(self) -> None:
        if self._listener and not self._restoring:
            if self._waiting.source == self._source():
                self._restore()
            self._listener(self.draft)

    def _restore(self) -> None:
        """In order, since one choice may bring the next control or its options."""
        self._restoring = True
        try:
            left = {
                label: value
                for label, value in self._waiting.typed.items()
                if label not in self._controls or not _put(self._controls[label], value)
            }
        finally:
            self._restoring = False
        self._waiting = Draft(self._panel, self._waiting.source, self._waiting.files, left)
