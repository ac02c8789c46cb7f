"""What is wrong with the input, where, and what to do about it."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real

import numpy as np

from hpwidgets.core.arrays import Floats


@dataclass(frozen=True)
class Fix:
    """A remedy that an app can offer as a button: new contents for cells of the row."""

    label: str
    cells: Mapping[str, str | float]


@dataclass(frozen=True)
class Problem:
    """One fault. `index` (from 0) and `key` find its cell; `place` says the same in words."""

    message: str
    place: str = ""
    index: int | None = None
    key: str | None = None
    fixes: tuple[Fix, ...] = field(default=(), compare=False)

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message


def describe(problems: tuple[Problem, ...], python_hint: str = "", most: int = 50) -> str:
    lines = [str(problem) for problem in problems[:most]]
    if len(problems) > most:
        lines.append(f"And {len(problems) - most:,} more.")
    return "\n".join([*lines, python_hint]).strip()


class InputError(ValueError):
    """Input that cannot be used. Its text names the file, row, column and remedy."""

    def __init__(self, problems: str | Iterable[Problem], python_hint: str = "") -> None:
        self.problems = (Problem(problems),) if isinstance(problems, str) else tuple(problems)
        super().__init__(describe(self.problems, python_hint))

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback, which would only bury the remedy."""
        return [f"InputError: {self}"]


def check_whole(value: object, what: str, least: int, most: int) -> None:
    if isinstance(value, bool) or not (isinstance(value, Integral) and least <= int(value) <= most):
        raise InputError(f"{what} must be a whole number from {least:,} to {most:,}.")


def as_float(number: Real) -> float:
    """A whole number too large for a float is infinite."""
    try:
        return float(number)
    except OverflowError:
        return -np.inf if number < 0 else np.inf


def check_between(value: object, what: str, least: float, most: float) -> None:
    if isinstance(value, bool) or not (
        isinstance(value, Real) and least <= as_float(value) <= most
    ):
        raise InputError(f"{what} must be a number from {least:,.10g} to {most:,.10g}.")


def checked_probabilities(probability: object) -> Floats:
    given = np.asarray(probability)
    if given.dtype.kind not in "fiu" or not ((given > 0) & (given < 1)).all():
        raise InputError("A quantile needs a probability between 0 and 1, such as 0.25.")
    return given.astype(float)


def check_choice(value: object, options: Collection[str], what: str) -> None:
    if not isinstance(value, str) or value not in options:
        raise InputError(f"There is no {what} {quoted(value)}. Use {listed(options)}.")


class InputWarning(UserWarning):
    """Rows that were read as they stand, but need a decision before they can be used."""


def printable(text: str) -> str:
    """One line, free of the control characters that terminals obey and XML forbids."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", " ", text).split())


def quoted(text: object, limit: int = 60) -> str:
    words = printable(str(text))
    return f'"{words[:limit]}…"' if len(words) > limit else f'"{words}"'


def listed(items: Iterable[object], limit: int = 8) -> str:
    names = [quoted(item) for item in items]
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more
