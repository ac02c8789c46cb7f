"""Uploading or pasting one table, and choosing its columns. It shows no rows."""

from collections.abc import Callable, Mapping
from functools import partial
from html import escape

import ipywidgets as widgets

from hpwidgets.core.errors import InputError
from hpwidgets.core.formats import MAX_BYTES, SUFFIXES
from hpwidgets.core.rounding import counted
from hpwidgets.core.sheet import Role, Sheet, read_sheet
from hpwidgets.core.table import Source
from hpwidgets.widgets.files import FilePicker
from hpwidgets.widgets.parts import (
    Notice,
    Quiet,
    button,
    choice,
    folded,
    note,
    paste_box,
    row,
    set_visible,
)
from hpwidgets.widgets.room import check_allowed


class TableSlot(widgets.VBox):
    """`labels` name the roles whose column can be chosen. `on_file` follows a new table or none.

    `read` stands in for `read_sheet`, and must give no column a role. The slot joins `group`, in
    which each role is chosen once, among the headers of all the tables that have it.
    """

    def __init__(
        self,
        title: str,
        hint: str,
        roles: Mapping[str, Role],
        labels: Mapping[str, str],
        notice: Notice,
        on_file: Callable[[], None],
        on_column: Callable[[], None],
        *extra: widgets.Widget,
        read: "Callable[[Source], Sheet] | None" = None,
        group: "list[TableSlot] | None" = None,
    ) -> None:
        self.sheet: Sheet | None = None
        self._title, self._notice, self._on_file = title, notice, on_file
        self._read = read or partial(
            read_sheet, title=title, roles=roles, named=dict.fromkeys(roles, "")
        )
        self._group = [] if group is None else group
        self._quiet: Quiet = self._group[0]._quiet if self._group else Quiet()
        self._status = widgets.HTML()
        shared = {role: c for slot in self._group for role, c in slot.columns.items()}
        self.columns: dict[str, widgets.Widget] = {
            role: shared.get(role) or choice(label, roles[role].holds.capitalize())
            for role, label in labels.items()
        }
        self._group.append(self)
        self.pasted = paste_box(f"Paste the {title} here", 3)
        self._remove = button("Remove", self.remove)
        upload = FilePicker(
            f"Upload {title}", SUFFIXES, self.open_file, notice.refuse, personal=True
        )
        more = folded(
            "Paste it" + ", or choose its columns" * bool(labels),
            self.pasted,
            button("Read it", self._read_paste),
            *extra,
            *self.columns.values(),
        )
        about = note(f"{hint} CSV, Excel, Stata or SPSS, up to {MAX_BYTES // 2**20} MB.")
        super().__init__([row(upload, self._remove, self._status), about, more])
        self.add_class("hp-slot")
        self.put(None)
        for role in self.columns.keys() - shared:
            self._quiet.on_change(self.columns[role], on_column)

    @property
    def name(self) -> str:
        return self.sheet.table.name if self.sheet is not None else ""

    @property
    def required(self) -> Sheet:
        if self.sheet is None:
            raise InputError(f"Upload or paste the {self._title}.")
        return self.sheet

    @property
    def named(self) -> dict[str, str]:
        """The columns that were chosen, by role."""
        return {role: c.value for role, c in self.columns.items() if c.value is not None}

    def put(self, source: "Source | None") -> None:
        """Without telling the owner. A file that is no table raises, and leaves all in place."""
        check_allowed(source)
        self.sheet = sheet = None if source is None else self._read(source)
        self._status.value = (
            "" if sheet is None else escape(f"{self.name}: {counted(len(sheet), 'row')}")
        )
        set_visible(self._remove, sheet is not None)
        for role, control in self.columns.items():
            sheets = (slot.sheet for slot in self._group if role in slot.columns)
            headers = dict.fromkeys(h for held in sheets if held is not None for h in held.others)
            options = [
                ("(by its header)", None),
                ("(none)", ""),
                *((name, name) for name in headers),
            ]
            # A group's tables arrive one by one, and "(none)" must outlast that.
            self._quiet.offer(control, options, keep=bool(control.value) or len(self._group) > 1)

    def open_file(self, source: "Source | None") -> None:
        self.put(source)
        self._notice.say("")
        self._on_file()

    def remove(self) -> None:
        self.open_file(None)

    def _read_paste(self) -> None:
        try:
            self.open_file(self.pasted.value + "\n")
            self.pasted.value = ""  # The screen may be a projector.
        except InputError as error:
            self._notice.refuse(error)
