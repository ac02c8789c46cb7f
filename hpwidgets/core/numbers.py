"""Numbers as people type them: 5 800, 5,800, 8578,2, 12% and 4927-6673."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from math import isfinite
from typing import Literal

from hpwidgets.core.errors import Fix, quoted

Cell = str | float
"""Text as it was typed ("" if blank), or a number that the file stored as one."""
Mark = Literal[".", ","]

LONGEST = 100
ANSWERS = dict.fromkeys(("yes", "y", "true", "oui", "si", "sim"), True) | dict.fromkeys(
    ("no", "n", "false", "non", "nao", "none"), False
)
_BLANKS = {"", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none", "nr", "nd", "-", "—", "."}
_CHARACTERS = str.maketrans({"−": "-", "–": "-", "’": "'", "٫": ".", "٬": ",", "٪": "%"})
# Groups are of three digits, but for the Indian 1,23,456.
_MARKS: tuple[tuple[Mark, Mark], ...] = ((".", ","), (",", "."))
_PATTERNS = {
    decimal: re.compile(
        rf"[+-]?(?=\{decimal}?\d)"
        rf"(?:\d*|[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+|[1-9]\d?(?:,\d\d)+[{group}]\d{{3}})"
        rf"(?:\{decimal}\d*)?(?:[eE][+-]?\d{{1,3}})?"
    )
    for decimal, group in _MARKS
}
_NUMBER = r"[+-]?[\d.,][\d.,' ]*?(?:[eE][+-]?\d+)? ?%?"
_RANGES = [
    re.compile(rf"({_NUMBER}) ?(?:{separator}) ?({_NUMBER})")
    for separator in ("to|à|a|-|—|;|~", ", ", ",")
]
_LEVEL = re.compile(r"^(?:95 ?% ?[a-z]{2,3}|[a-z]{2,3} ?(?:à |a )?95 ?%)[:=, ]*", re.IGNORECASE)
_BRACKETED = re.compile(r"([^(\[]+)[(\[](.+)[)\]]")


def _tidy(text: str) -> str:
    if not text.isascii():
        # Normalising would turn the footnote mark in 2600¹ into one more digit.
        marked = re.sub("[²³¹⁰-⁹₀-₉]", "†", text)
        text = unicodedata.normalize("NFKC", marked).translate(_CHARACTERS)
    return re.sub(" +", " ", text.strip())


def is_blank(cell: Cell) -> bool:
    return isinstance(cell, str) and _tidy(cell).lower() in _BLANKS


def is_unanswered(text: str) -> bool:
    """Blank, among categories: there "None" is an answer to many questions."""
    return is_blank(text) and text.lower() != "none"


def readings(text: str) -> dict[Mark, float]:
    """What the text means under each decimal mark that makes sense of it."""
    if text.isdecimal() and len(text) <= LONGEST:
        return dict.fromkeys(_PATTERNS, float(text))
    text = _tidy(text).removeprefix("'")
    percent = text.endswith("%")
    text = text.removesuffix("%").strip()
    found: dict[Mark, float] = {}
    for decimal, group in _MARKS:
        if len(text) <= LONGEST and _PATTERNS[decimal].fullmatch(text):
            digits = re.sub(f"[{group} ']", "", text).replace(",", ".")
            value = float(Decimal(digits).scaleb(-2 * percent))
            if isfinite(value):
                found[decimal] = value
    if percent and len(set(found.values())) > 1:
        # Nobody means thousands of percent.
        mark = min(found, key=lambda mark: abs(found[mark]))
        return {mark: found[mark]}
    return found


def split_range(text: str) -> tuple[str, str] | None:
    """The two limits in a cell such as "4927-6673" or "(10 to 14%)"."""
    text = _LEVEL.sub("", _tidy(text).strip("()[] ")).strip("()[] ")
    if len(text) > LONGEST:
        return None
    for pattern in _RANGES:
        if match := pattern.fullmatch(text):
            if pattern is _RANGES[-1] and (text.count(",") > 1 or readings(text).get(".")):
                return None
            lower, upper = map(str.strip, match.groups())
            return (as_percent(lower) if upper.endswith("%") else lower), upper
    return None


def split_estimate(text: str) -> tuple[str, str, str] | None:
    """The three numbers in a cell such as "5800 (4927-6673)"."""
    match = _BRACKETED.fullmatch(_tidy(text)) if len(text) <= 2 * LONGEST else None
    limits = split_range(match[2]) if match else None
    return (match[1].strip(), *limits) if match and limits else None


def as_percent(cell: Cell) -> str:
    text = as_text(cell)
    return text if is_blank(text) or text.endswith("%") else f"{text}%"


def _hundreds(text: str) -> bool:
    return text.isdecimal() and len(text) == 3


class NumberStyle:
    """How one table writes its numbers, which settles whether 5,800 is 5800 or 5.8.

    In order, the evidence is: the `decimal` mark given; cells that have one reading only; the
    `hint` from the file's form; that the figures count people (`whole`); and a cell in the
    hundreds, such as 940, beside which 1,450 is hardly 1.45.
    """

    def __init__(
        self,
        cells: Iterable[Cell],
        *,
        decimal: Mark | None = None,
        hint: Mark | None = None,
        whole: bool = False,
    ) -> None:
        texts = {cell for cell in cells if isinstance(cell, str)}
        self._readings = {text: readings(text) for text in texts}
        shown = {mark for found in self._readings.values() if len(found) == 1 for mark in found}
        only = next(iter(shown)) if len(shown) == 1 else None
        self._decimal = decimal or only or (None if shown else hint)
        self._thousands = whole or (not shown and any(_hundreds(text) for text in texts))

    def read(self, cell: Cell) -> Cell:
        """The number in a cell; "" if it is blank; its text if it is no number or ambiguous."""
        if not isinstance(cell, str):
            return cell
        found = self._readings[cell] if cell in self._readings else readings(cell)
        values = set(found.values())
        if len(values) == 2 and self._decimal:
            return found[self._decimal]
        if len(values) == 1 or (values and self._thousands):
            return max(values, key=abs)
        return "" if is_blank(cell) else cell


PLAIN = NumberStyle([], hint=".")
"""For scores and settings, which never run to thousands."""


def why_unread(text: str, key: str) -> tuple[str, tuple[Fix, ...]]:
    """The message and remedies for a cell that `NumberStyle.read` left as text."""
    values = sorted(set(readings(text).values()))
    if len(values) != 2:
        return f"{quoted(text)} is not a number. Enter digits only, such as 5800, 0.12 or 12%.", ()
    small, large = (f"{value:g}" for value in values)
    return (
        f"{quoted(text)} could mean {small} or {large}. "
        f"Write it as {as_typed(values[0])} or {as_typed(values[1])}.",
        tuple(Fix(f"It means {value:g}", {key: value}) for value in values),
    )


def as_text(cell: Cell) -> str:
    """A cell as text, with 901.0 as 901."""
    return cell if isinstance(cell, str) else repr(float(cell)).removesuffix(".0")


def as_typed(cell: Cell, *, percent: bool = False) -> str:
    """Text that reads back as the same number in any table."""
    if isinstance(cell, str):
        return cell
    if percent and 0 <= cell <= 1:
        return f"{Decimal(as_text(cell)).scaleb(2):f}%"
    text = as_text(cell)
    return f"{text}0" if len(set(readings(text).values())) > 1 else text
