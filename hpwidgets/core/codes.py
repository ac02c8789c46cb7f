"""Ids and coupon numbers, which are text however a spreadsheet stored them."""

import re
from collections.abc import Iterable
from decimal import Decimal

from hpwidgets.core.errors import InputError, listed
from hpwidgets.core.numbers import Cell, as_text, is_blank
from hpwidgets.core.table import Table, spelling_key

_SCIENTIFIC = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d{1,3}")
_EXACT_IN_A_SPREADSHEET = 1e15
_PLAIN_CODE = re.compile(r"[A-Za-z_-]*\d+").fullmatch


def _code(cell: Cell) -> str | None:
    """None if digits were lost. 901.0 is 901, and so is R's 1e+05 still 100000."""
    if not isinstance(cell, str) and abs(cell) >= _EXACT_IN_A_SPREADSHEET:
        return None
    text = "" if is_blank(cell) else " ".join(as_text(cell).removeprefix("'").split())
    if _SCIENTIFIC.fullmatch(text):
        exact = Decimal(text.replace(",", "."))
        return f"{exact:f}" if exact < 10**11 and "e" in text else None
    return re.sub(r"^(-?\d+)[.,]0$|^(-?\d+)\.00$", lambda m: m[1] or m[2], text)


def loosely(code: str) -> str:
    """What is left of a code once case, leading zeros and thousands separators are lost."""
    if code.isascii() and code.isalnum():
        return code.lower().lstrip("0")
    return re.sub(r"(?<=\d)[ ,](?=\d{3}\b)", "", spelling_key(code)).lstrip("0")


def codes_of(cells: Iterable[Cell]) -> list[str | None]:
    """With "" for a blank, and None where digits were lost."""
    return [c if isinstance(c, str) and _PLAIN_CODE(c) else _code(c) for c in cells]


def lost_digits(table: Table, columns: Iterable[int]) -> InputError:
    return InputError(
        f"{table.name}: the codes in {listed((table.header[c] for c in columns), 20)} were saved "
        "as numbers in scientific notation, so their last digits, and the links, are lost. Export "
        "them again from the original data, with these columns as text."
    )


def codes_in(table: Table, columns: Iterable[int]) -> dict[int, list[str]]:
    read = {column: codes_of(row[column] for row in table.rows) for column in columns}
    if ruined := [column for column, codes in read.items() if None in codes]:
        raise lost_digits(table, ruined)
    return {column: [code or "" for code in codes] for column, codes in read.items()}
