"""The frame that panels share: styles, headings, notices, and blocks of results."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from typing import Any

import ipywidgets as widgets

from hpwidgets.charts.figure import Figure
from hpwidgets.core.errors import InputError, quoted
from hpwidgets.core.numbers import NumberStyle, why_unread
from hpwidgets.study.blocks import Block, block_html, refusal_html
from hpwidgets.study.report import TEMPLATES
from hpwidgets.widgets.assets import asset
from hpwidgets.widgets.chart_view import ChartView
from hpwidgets.widgets.lifeline import Lifeline
from hpwidgets.widgets.room import IN_ROOM, NO_UPLOADS

SEVERAL = "Hold Ctrl to choose several, or to choose none"


def stylesheet() -> widgets.HTML:
    css = asset("panel.css") + TEMPLATES.get_template("results.css").render()
    return widgets.HTML(f"<style>{css}</style>", layout={"display": "none"})


def step(heading: str, help_text: str = "") -> widgets.HTML:
    return widgets.HTML(f"<h2>{escape(heading)}</h2>{block_html(help_text) if help_text else ''}")


def note(text: str) -> widgets.HTML:
    return widgets.HTML(block_html(text))


def row(*children: widgets.Widget) -> widgets.HBox:
    return widgets.HBox(children).add_class("hp-row")


def button(label: str, action: Callable[[], None]) -> widgets.Button:
    made = widgets.Button(description=label).add_class("hp-button")
    made.on_click(lambda _: action())
    return made


def labelled(control: widgets.Widget, label: str, hint: str) -> widgets.Widget:
    control.description, control.tooltip = label, hint
    control.style.description_width, control.layout.width = "150px", "auto"
    return control


def choice(label: str, hint: str, options: Sequence[tuple[str, Any]] = ()) -> widgets.Widget:
    control = widgets.Dropdown(options=options)
    control.index = 0 if options else None  # Or a first value of None would show as no choice.
    return labelled(control, label, hint)


def number_in(text: str, label: str, *, whole: bool = False) -> float | None:
    number = NumberStyle([text.strip()], whole=whole).read(text.strip())
    if isinstance(number, str) and number:
        raise InputError(f"{quoted(label)}: {why_unread(number, '')[0]}")
    return None if isinstance(number, str) else number


def typed_number(control: widgets.Text, *, whole: bool = False) -> float | None:
    return number_in(control.value, control.description, whole=whole)


def typed_whole(control: widgets.Text) -> int | None:
    number = typed_number(control, whole=True)
    if number is not None and not number.is_integer():
        raise InputError(f"{quoted(control.description)} is a whole number. Correct it.")
    return None if number is None else int(number)


def typed_factors(boxes: Mapping[str, widgets.Text]) -> dict[str, Any]:
    """The text of those that are filled, which the methods read."""
    return {key: box.value for key, box in boxes.items() if box.value.strip()}


def number_box(label: str, hint: str) -> widgets.Text:
    """Its hint shows while it is empty, and on pointing at it."""
    return labelled(widgets.Text(continuous_update=False, placeholder=hint), label, hint)


def paste_box(placeholder: str, rows: int = 4) -> widgets.Textarea:
    """For rows of people, which a workshop must not be sent."""
    return widgets.Textarea(
        placeholder=NO_UPLOADS if IN_ROOM else placeholder,
        disabled=IN_ROOM,
        rows=rows,
        layout={"width": "auto"},
    )


def tabs(names: Iterable[str]) -> widgets.ToggleButtons:
    return widgets.ToggleButtons(options=list(names)).add_class("hp-tabs")


def folded(title: str, *children: widgets.Widget) -> widgets.Accordion:
    return widgets.Accordion([widgets.VBox(children)], titles=[title])


class Quiet:
    """Tells a user's choices from the panel's own: inside `with quiet:` no action is called."""

    def __init__(self) -> None:
        self._depth = 0

    def __enter__(self) -> None:
        self._depth += 1

    def __exit__(self, *_: object) -> None:
        self._depth -= 1

    @property
    def active(self) -> bool:
        return self._depth > 0

    def on_change(
        self, control: widgets.Widget, action: Callable[[], object], name: str = "value"
    ) -> None:
        control.observe(lambda _: None if self.active else action(), name)

    def offer(
        self, control: widgets.Widget, options: Sequence[tuple[str, Any]], *, keep: bool = False
    ) -> None:
        """New options, with the first one chosen or, to `keep` it, the present one."""
        values, before = [value for _, value in options], control.value
        with self:
            control.options = options
            kept = values.index(before) if keep and before in values else 0
            control.index = kept if options else None


def set_visible(widget: widgets.DOMWidget, visible: bool) -> None:
    widget.layout.display = None if visible else "none"


class Notice(widgets.HTML):
    """What just happened, or why it could not."""

    def __init__(self) -> None:
        super().__init__()
        self.refusing = False
        self.add_class("hp-notice")

    def say(self, text: str) -> None:
        self.value = f'<p role="status">{escape(text)}</p>' if text else ""
        self.refusing = False

    def refuse(self, error: InputError) -> None:
        self.value, self.refusing = refusal_html(error.problems), True


class TwoColumns(widgets.VBox):
    """A panel with its steps on the left and a wide result on the right."""

    def __init__(
        self, notice: Notice, inputs: Sequence[widgets.Widget], result: Sequence[widgets.Widget]
    ) -> None:
        sides = [
            widgets.VBox(inputs).add_class("hp-inputs"),
            widgets.VBox(result).add_class("hp-result"),
        ]
        columns = widgets.HBox(sides).add_class("hp-columns").add_class("hp-wide-result")
        super().__init__([stylesheet(), Lifeline(), *[note(NO_UPLOADS)] * IN_ROOM, notice, columns])
        self.add_class("hp-panel")


class Blocks(widgets.VBox):
    """Text, tables and charts. Views are reused, so that a chart redraws in place."""

    def __init__(self) -> None:
        super().__init__()
        self._views: dict[tuple[int, bool], widgets.Widget] = {}
        self.add_class("hp-computed")

    def show(self, blocks: Sequence[Block]) -> None:
        merged: list[str | Figure] = []
        for block in blocks:
            if isinstance(block, Figure):
                merged.append(block)
            elif merged and isinstance(merged[-1], str):
                merged[-1] += block_html(block)
            else:
                merged.append(block_html(block))
        self.children = [self._view(position, item) for position, item in enumerate(merged)]

    def _view(self, position: int, item: str | Figure) -> widgets.Widget:
        key = (position, isinstance(item, str))
        if key not in self._views:
            self._views[key] = widgets.HTML(item) if isinstance(item, str) else ChartView(item)
        elif isinstance(item, str):
            self._views[key].value = item
        else:
            self._views[key].show(item)
        return self._views[key]
