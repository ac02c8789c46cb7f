"""A log-linear model: which lists depend on each other, and how people differ."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from hpwidgets.core.arrays import Floats, Ints
from hpwidgets.core.errors import InputError, check_choice, listed, quoted
from hpwidgets.core.table import plain_words
from hpwidgets.methods.capture.captures import histories
from hpwidgets.methods.capture.normal import fit_normal
from hpwidgets.methods.capture.poisson import Fits, fit_chao, fit_poisson

HETEROGENEITY = {
    "chao": "Chao's lower bound",
    "poisson": "Poisson",
    "darroch": "Darroch",
    "gamma": "Gamma",
    "normal": "Normal",
}
DIGITS = "1234567890"
"""Each list's digit in a model's name."""
Terms = str | Iterable[Iterable[str]]


def term_columns(lists: int, terms: Ints) -> Floats:
    """For sets of lists as bits, whether each history is on all of them: (..., history, term)."""
    cells = np.arange(2**lists)[:, None]
    return np.asarray((cells & terms[..., None, :]) == terms[..., None, :], dtype=float)


def terms_name(terms: Iterable[int]) -> str:
    """Such as [12,3], from all the terms or only the largest."""
    given = sorted(set(terms), key=lambda term: -term.bit_count())
    largest: list[int] = []
    for term in given:
        if all(term & other != term for other in largest):
            largest.append(term)
    digits = ([j for j in range(term.bit_length()) if term >> j & 1] for term in largest)
    ordered = sorted(digits, key=lambda term: (-len(term), term))
    return f"[{','.join(''.join(DIGITS[j] for j in term) for term in ordered)}]"


@dataclass(frozen=True)
class Model:
    """`terms` are sets of lists, as bits, from the empty one. With none, all lists are alike."""

    lists: int
    terms: tuple[int, ...]
    heterogeneity: str | None = None

    @classmethod
    def of(cls, names: Sequence[str], model: Terms, heterogeneity: str | None) -> Self:
        if heterogeneity is not None:
            check_choice(heterogeneity, HETEROGENEITY, "kind of heterogeneity called")
            if len(names) < 3:
                raise InputError("Two lists cannot show that people differ. That takes three.")
        if isinstance(model, str) and model.strip().upper() == "M0":
            return cls(len(names), (), heterogeneity)
        largest = [*_interactions(names, model), *(1 << j for j in range(len(names)))]
        terms = (
            term for term in range(2 ** len(names)) if any(term & top == term for top in largest)
        )
        built = cls(len(names), tuple(terms), heterogeneity)
        needed = built.design.shape[1] + (heterogeneity == "normal")
        if (
            needed >= 2 ** len(names)
            or np.linalg.matrix_rank(built.design[1:]) < built.design.shape[1]
        ):
            raise InputError(
                f"{len(names)} lists cannot tell the terms of {built.name} apart, so it has no "
                "estimate. Leave out an interaction, or the heterogeneity."
            )
        return built

    @property
    def name(self) -> str:
        if len(self.terms) > self.lists + 1:
            base = terms_name(self.terms)
        else:
            base = ("Mt" if self.terms else "M") + (
                "h" if self.heterogeneity else "0" * (not self.terms)
            )
        return f"{base} {HETEROGENEITY[self.heterogeneity]}" if self.heterogeneity else base

    @cached_property
    def design(self) -> Floats:
        """A row for every history, the empty one too."""
        times = histories(self.lists).sum(1)
        base = term_columns(self.lists, np.array(self.terms)).T if self.terms else [times**0, times]
        extra = {
            "chao": [np.maximum(times - r + 1, 0) for r in range(3, self.lists + 1)],
            "poisson": [2**times - 1],
            "darroch": [times**2 / 2],
            "gamma": [np.log(3.5 / (3.5 + times))],
        }
        return np.column_stack([*base, *extra.get(self.heterogeneity or "", [])])

    def fit(self, seen: Floats) -> Fits:
        """To each row of counts."""
        if self.heterogeneity == "normal":
            return fit_normal(self.design, seen)
        return self.fit_design(self.design[1:], seen)

    def fit_design(self, design: Floats, counts: Floats) -> Fits:
        if self.heterogeneity == "chao":
            return fit_chao(design[None], counts, self.lists - 2)
        return fit_poisson(design[None], counts)


def _interactions(names: Sequence[str], model: Terms) -> list[int]:
    if isinstance(model, str):
        if model.strip().casefold() in ("mt", "independence", ""):
            return []
        if not re.fullmatch(
            rf"[\[\s]*[{DIGITS[: len(names)]}][{DIGITS[: len(names)]},;\s\[\]]*", model
        ):
            raise InputError(
                f'There is no model {quoted(model)}. Use "Mt", "M0", or the lists that depend on '
                f'each other by their numbers from 1 to {len(names)}, such as "[12,3]".'
            )
        return [
            sum(1 << DIGITS.index(digit) for digit in set(term))
            for term in re.findall(r"\d+", model)
        ]
    words = [plain_words(name) for name in names]
    try:
        return [sum({1 << words.index(plain_words(str(name))) for name in term}) for term in model]
    except (TypeError, ValueError):
        raise InputError(f"Give the model as groups of these lists: {listed(names, 10)}.") from None
