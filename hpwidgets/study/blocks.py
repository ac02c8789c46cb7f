"""The pieces that a page of results is made of, and their HTML."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

from hpwidgets.charts.figure import Figure
from hpwidgets.core.errors import Problem, describe
from hpwidgets.study.sheets import Sheet


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Statement:
    """An answer, in a sentence."""

    text: str


@dataclass(frozen=True)
class Cautions:
    items: Sequence[str]


@dataclass(frozen=True)
class Refusal:
    problems: Sequence[Problem]


@dataclass(frozen=True)
class Heading:
    text: str
    level: int


Block = str | Heading | Code | Statement | Cautions | Refusal | Sheet | Figure


def block_html(block: Block) -> str:
    match block:
        case Sheet():
            return block.html()
        case Figure():
            return f'<figure role="img" aria-label="{escape(block.title)}">{block.svg()}</figure>'
        case Heading():
            return f"<h{block.level}>{escape(block.text)}</h{block.level}>"
        case Statement():
            return statements_html([block.text])
        case Cautions():
            return cautions_html(block.items)
        case Refusal():
            return refusal_html(block.problems)
        case Code():
            return f'<pre class="hp-code">{escape(block.text)}</pre>'
    return f'<p class="hp-note">{escape(block)}</p>'


def statements_html(statements: Iterable[str]) -> str:
    return "".join(f'<p class="hp-statement hp-field">{escape(text)}</p>' for text in statements)


def refusal_html(problems: Sequence[Problem], most: int = 8) -> str:
    lines = describe(tuple(problems), most=most).splitlines()
    items = "".join(f"<li>{escape(line)}</li>" for line in lines)
    return f'<div role="alert"><ul class="hp-refusal">{items}</ul></div>'


def cautions_html(cautions: Iterable[object]) -> str:
    items = "".join(f"<li>{escape(str(caution))}</li>" for caution in cautions)
    return f'<ul class="hp-cautions">{items}</ul>' if items else ""
