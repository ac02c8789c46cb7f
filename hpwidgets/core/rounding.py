"""Figures for display: no more digits than their uncertainty supports."""

from math import floor, isfinite, log10

MOST_DIGITS = 12


def rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def figure(value: float | None, digits: int = 3, *, percent: bool = False) -> str:
    """`value` to `digits` significant figures, with thousands commas."""
    if value is None or not isfinite(value):
        return "–"
    shown = rounded(100 * value if percent else value, digits)
    if shown == 0:
        text = "0"
    elif not 1e-7 < abs(shown) < 1e13:
        text = f"{shown:.{digits}g}"
    else:
        text = f"{shown:,.{max(0, digits - 1 - floor(log10(abs(shown))))}f}"
    return text + "%" * percent


def as_given(value: float | None, *, percent: bool = False) -> str:
    """An input, with all the digits that it came with."""
    if value is None or not isfinite(value):
        return "–"
    return f"{100 * value:,.10g}%" if percent else f"{value:,.10g}"


def digits_needed(estimate: float, lower: float, upper: float) -> int:
    """Two significant figures, or more if rounding would visibly distort the interval."""
    below, above = estimate - lower, upper - estimate
    room = ((estimate, min(below, above)), (lower, below), (upper, above))
    for digits in range(2, MOST_DIGITS):
        if not any(abs(rounded(value, digits) - value) > gap / 5 > 0 for value, gap in room):
            return digits
    return MOST_DIGITS


def with_interval(estimate: float, lower: float, upper: float, *, percent: bool = False) -> str:
    digits = digits_needed(estimate, lower, upper)
    middle, low, high = (figure(v, digits, percent=percent) for v in (estimate, lower, upper))
    return f"{middle} (95% interval {low} to {high})"


def counted(count: int, one: str, several: str = "") -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"{count:,} {one if count == 1 else several or one + 's'}"
