"""Long work in the background, with a progress bar and a way to stop it."""

import threading
from collections.abc import Callable
from html import escape
from typing import Any

import ipywidgets as widgets

from hpwidgets.core.errors import InputError
from hpwidgets.core.replicates import Progress
from hpwidgets.widgets.parts import button, set_visible


class _Stopped(Exception):
    pass


class Task(widgets.HBox):
    """Runs one job at a time. The result of a job that was stopped or replaced is never used.

    Whoever changes what the job's result will be shown in must hold `lock`.
    """

    def __init__(
        self, on_error: Callable[[InputError], None], on_cancel: Callable[[], None]
    ) -> None:
        self.lock = threading.RLock()
        self._on_error, self._on_cancel = on_error, on_cancel
        self._current: threading.Thread | None = None
        self._label = widgets.HTML()
        self._bar = widgets.FloatProgress(max=1)
        super().__init__([self._label, self._bar, button("Cancel", self.cancel)])
        self.add_class("hp-row").add_class("hp-task")
        set_visible(self, False)

    @property
    def busy(self) -> bool:
        return self._current is not None

    def start(
        self,
        label: str,
        work: Callable[[Progress], Any],
        done: Callable[[Any], None],
        patience: float = 0,
        on_slow: Callable[[], None] = lambda: None,
    ) -> None:
        """The bar appears, and `on_slow` is called, if the job outlasts `patience` seconds."""

        def progress(so_far: float, total: float) -> None:
            if self._current is not thread:
                raise _Stopped
            self._bar.value = round(so_far / total, 2)

        def run() -> None:
            finish = done
            try:
                result = work(progress)
            except _Stopped:
                return
            except Exception as error:  # A thread has nobody else to tell.
                finish = self._on_error
                result = error if isinstance(error, InputError) else _unexpected(error)
            with self.lock:
                if self._current is thread:
                    self.stop()
                    finish(result)

        thread = threading.Thread(target=run, daemon=True)
        with self.lock:
            self._current = thread
            self._label.value, self._bar.value = escape(label), 0
            thread.start()
        thread.join(patience)
        with self.lock:
            if self._current is thread:
                set_visible(self, True)
                on_slow()

    def stop(self) -> None:
        with self.lock:
            self._current = None
            set_visible(self, False)

    def cancel(self) -> None:
        with self.lock:
            self.stop()
            self._on_cancel()

    def wait(self) -> None:
        """Until no job is left, counting those that a finished one starts."""
        while True:
            with self.lock:
                thread = self._current
            if thread is None:
                return
            thread.join()


def _unexpected(error: Exception) -> InputError:
    return InputError(
        f"This could not be computed ({type(error).__name__}). Check the inputs, or try simpler "
        "ones."
    )
