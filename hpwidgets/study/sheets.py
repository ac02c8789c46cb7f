"""Tables for display, each cell with its text and the unrounded number behind it."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from math import isfinite

from hpwidgets.core.rounding import figure


@dataclass(frozen=True)
class Number:
    value: float | None
    text: str

    @classmethod
    def of(cls, value: float | None, digits: int = 3, *, percent: bool = False) -> "Number":
        finite = value if value is not None and isfinite(value) else None
        return cls(finite, figure(finite, digits, percent=percent))

    @classmethod
    def whole(cls, value: float) -> "Number":
        return cls(float(value), f"{value:,.0f}")

    @classmethod
    def p_value(cls, value: float | None) -> "Number":
        return cls(value, "–" if value is None else "< 0.001" if value < 0.001 else f"{value:.3f}")


LIMITS = ("Estimate", "95% from", "95% to")
Line = Sequence[str | Number]


@dataclass(frozen=True)
class Sheet:
    title: str
    header: Sequence[str]
    rows: Sequence[Line]

    def html(self) -> str:
        numeric = [
            any(isinstance(row[c], Number) for row in self.rows) for c in range(len(self.header))
        ]

        def line(tag: str, cells: Line) -> str:
            texts = (escape(cell if isinstance(cell, str) else cell.text) for cell in cells)
            opened = (f'<{tag} class="hp-number">' if right else f"<{tag}>" for right in numeric)
            pairs = zip(opened, texts, strict=True)
            return f"<tr>{''.join(f'{start}{text}</{tag}>' for start, text in pairs)}</tr>"

        return (
            f'<table class="hp-sheet"><caption>{escape(self.title)}</caption>'
            f"<thead>{line('th', self.header)}</thead>"
            f"<tbody>{''.join(line('td', row) for row in self.rows)}</tbody></table>"
        )
