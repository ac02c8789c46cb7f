"""Undo and redo over frozen states."""

import time
from collections.abc import Callable
from typing import Generic, TypeVar

from hpwidgets.widgets.parts import button

State = TypeVar("State")
DEPTH = 100
PAUSE = 1.5
"""Small edits less than this many seconds apart are undone together."""


class History(Generic[State]):
    """Two buttons. `current` gives the state now, and `restore` puts one back."""

    def __init__(self, current: Callable[[], State], restore: Callable[[State], None]) -> None:
        self._current, self._restore = current, restore
        self._past: list[State] = []
        self._future: list[State] = []
        self._last_small_edit = -PAUSE
        self.buttons = (button("Undo", self.undo), button("Redo", self.redo))
        self._show()

    def record(self, *, small: bool = False) -> None:
        """Call before a change."""
        now = time.monotonic()
        if not small or now - self._last_small_edit > PAUSE:
            self._past = [*self._past[-DEPTH:], self._current()]
        self._last_small_edit = now if small else -PAUSE
        self._future = []
        self._show()

    def forget(self) -> None:
        self._past, self._future = [], []
        self._show()

    def undo(self) -> None:
        self._move(self._past, self._future)

    def redo(self) -> None:
        self._move(self._future, self._past)

    def _move(self, source: list[State], other: list[State]) -> None:
        if source:
            other.append(self._current())
            self._last_small_edit = -PAUSE
            self._restore(source.pop())
            self._show()

    def _show(self) -> None:
        self.buttons[0].disabled, self.buttons[1].disabled = not self._past, not self._future
