"""Tabs of results that are worked out in the background, one at a time."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import ipywidgets as widgets

from hpwidgets.core.errors import InputError
from hpwidgets.core.replicates import Progress
from hpwidgets.study.blocks import Block, Cautions, Refusal, Statement
from hpwidgets.study.sheets import Sheet
from hpwidgets.widgets.files import Download
from hpwidgets.widgets.parts import Blocks, Notice, button, set_visible, tabs
from hpwidgets.widgets.task import Task

PATIENCE = 0.25
"""Seconds for which the last result stays up, so that a quick answer replaces it in place."""


@dataclass(frozen=True)
class Page:
    """`work` reads its inputs and returns what to show, or raises `InputError`."""

    work: Callable[[Progress], list[Block]]
    controls: Sequence[widgets.Widget] = ()


class Pages(widgets.VBox):
    """Only the open page is computed. `.shown` holds its blocks, once `.task.wait()` returns."""

    def __init__(self, pages: Mapping[str, Page], notice: Notice, file_name: str) -> None:
        self.shown: list[Block] = []
        self._pages, self._file_name, self._turn = pages, file_name, threading.Lock()
        self.tab, self._controls, self._blocks = tabs(pages), widgets.VBox(), Blocks()
        self.task = Task(lambda error: self._show([Refusal(error.problems)]), self._cancelled)
        self._resume = button("Resume", self.refresh)
        download = Download("Download this page's tables", self._tables_file, notice.refuse)
        super().__init__(
            [self.tab, self._controls, self.task, self._resume, self._blocks, download]
        )
        set_visible(self.tab, len(pages) > 1)
        self._blocks.add_class("hp-answer")
        self.tab.observe(lambda _: self.refresh(), "value")

    @property
    def is_current(self) -> bool:
        """Whether the open page shows a result of the inputs as they stand."""
        return bool(self.shown) and not self.task.busy and not isinstance(self.shown[0], Refusal)

    def refresh(self) -> None:
        page = self._pages[self.tab.value]

        def work(progress: Progress) -> list[Block]:
            with self._turn:  # An outdated job ends first, so that its marks do not last.
                progress(0, 1)
                return page.work(progress)

        set_visible(self._resume, False)
        self._controls.children = page.controls
        self.task.start("Working", work, self._show, PATIENCE, lambda: self._show([]))

    def _show(self, blocks: list[Block]) -> None:
        self.shown = blocks
        self._blocks.show(blocks)

    def _cancelled(self) -> None:
        set_visible(self._resume, True)

    def _tables_file(self) -> tuple[str, bytes]:
        from hpwidgets.study.workbook import xlsx

        said: list[str] = []
        for block in self.shown:
            if isinstance(block, Cautions):
                said += block.items
            elif isinstance(block, str | Statement):
                said.append(block if isinstance(block, str) else block.text)
        if not said:
            raise InputError("There is no result on this page yet.")
        sheets = [b for b in self.shown if isinstance(b, Sheet)]
        sheets.append(Sheet("In words", ["In words"], [[line] for line in said]))
        name = f"{self._file_name}-{self.tab.value.lower().replace(' ', '-')}.xlsx"
        return name, xlsx(("", sheet) for sheet in sheets)
