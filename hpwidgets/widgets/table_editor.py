"""An editable table of text cells, with mistakes marked where they are."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import anywidget
import traitlets

from hpwidgets.core.errors import InputError, Problem
from hpwidgets.core.numbers import PLAIN, NumberStyle, as_typed, why_unread
from hpwidgets.core.table import plain_words
from hpwidgets.widgets.assets import asset, script

Cells = dict[str, str]
MOST_PASTED = 10_000


@dataclass(frozen=True)
class Column:
    """A `slider` runs from 0 to 100. An `optional` column shows where it is filled or asked for."""

    key: str
    label: str
    hint: str
    kind: Literal["text", "number", "slider", "choice"] = "number"
    width: str = ""
    default: str = ""
    optional: bool = False
    choices: tuple[str, ...] = ()
    blank: str = ""


@dataclass(frozen=True)
class Paste:
    """Text of several cells, pasted at a cell; or into the paste box, if `row` is None."""

    text: str
    row: int | None = None
    key: str = ""


def numbers_in(cells: Cells, keys: Iterable[str], *, whole: bool = False) -> dict[str, float]:
    """Those of these cells that are filled. Any that is no number raises, with its key."""
    style = NumberStyle([], whole=True) if whole else PLAIN
    read = {key: style.read(cells.get(key, "")) for key in keys}
    unread = {
        key: why_unread(cell, key) for key, cell in read.items() if cell and isinstance(cell, str)
    }
    if unread:
        raise InputError(
            Problem(text, key=key, fixes=fixes) for key, (text, fixes) in unread.items()
        )
    return {key: cell for key, cell in read.items() if not isinstance(cell, str)}


class TableEditor(anywidget.AnyWidget):
    """`rows` holds each cell as typed. Reading them is the owner's job.

    In a `growable` table rows can be added, removed and pasted; `on_paste` replaces the usual
    filling in of cells. Any other table is a form.
    """

    _esm = script("table_editor.js")
    _css = asset("table_editor.css")
    label = traitlets.Unicode().tag(sync=True)
    columns: Any = traitlets.List().tag(sync=True)
    growable = traitlets.Bool().tag(sync=True)
    rows: Any = traitlets.List().tag(sync=True, echo_update=False)
    marks: Any = traitlets.List().tag(sync=True)
    pasted = traitlets.Dict().tag(sync=True, echo_update=False)
    # The page counts its edits. Until `answered` catches up, it shows results as out of date.
    edits = traitlets.Int().tag(sync=True, echo_update=False)
    answered = traitlets.Int().tag(sync=True)
    # An edit that the page made before the last `load` reached it belongs to other rows.
    loads = traitlets.Int().tag(sync=True)
    based_on = traitlets.Int().tag(sync=True, echo_update=False)

    def __init__(
        self,
        label: str,
        columns: Sequence[Column],
        on_paste: Callable[[Paste], None] | None = None,
        *,
        growable: bool = False,
    ) -> None:
        super().__init__(
            label=label, columns=[vars(column) for column in columns], growable=growable
        )
        self._on_paste = on_paste or self.fill_in

    @property
    def filled(self) -> dict[int, Cells]:
        """The rows that hold anything, by index."""
        return {
            n: row for n, row in enumerate(self.rows) if any(cell.strip() for cell in row.values())
        }

    def fill_in(self, paste: Paste) -> None:
        """From the cell pasted at, or below the last row. A copy of the header is skipped."""
        keys = [column["key"] for column in self.columns]
        labels = {plain_words(column["label"]) for column in self.columns} | set(keys)
        lines = [line.split("\t") for line in paste.text.splitlines()[:MOST_PASTED] if line.strip()]
        lines = [cells for cells in lines if plain_words(cells[0]) not in labels]
        first = len(self.rows) if paste.row is None else paste.row
        rows = [dict(row) for row in self.rows] + [
            {} for _ in range(first + len(lines) - len(self.rows))
        ]
        for row, cells in zip(rows[first:], lines, strict=False):
            row.update(zip(keys[keys.index(paste.key or keys[0]) :], cells, strict=False))
        self.load(rows)

    def load(self, rows: Sequence[Cells]) -> None:
        with self.hold_sync():
            self.rows, self.loads = list(rows), self.loads + 1

    def set_state(self, sync_data: Mapping[str, Any]) -> None:
        outdated = "rows" in sync_data and sync_data.get("based_on", self.based_on) != self.loads
        super().set_state({k: v for k, v in sync_data.items() if not (outdated and k == "rows")})
        if outdated:
            self.send_state("rows")
        if "pasted" in sync_data:
            self._on_paste(Paste(self.pasted["text"], self.pasted["row"], self.pasted["key"]))
        self.answered = self.edits

    def mark(self, problems: Iterable[Problem]) -> None:
        self.marks = [
            {
                "row": problem.index or 0,
                "key": problem.key,
                "message": problem.message,
                "fixes": [
                    {"label": fix.label, "cells": {k: as_typed(v) for k, v in fix.cells.items()}}
                    for fix in problem.fixes
                ],
            }
            for problem in problems
        ]
