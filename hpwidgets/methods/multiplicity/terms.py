"""The columns of a regression: an intercept, numbers, and categories against their first."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import InputError, listed, quoted
from hpwidgets.core.sheet import Sheet
from hpwidgets.methods.multiplicity.sample import MAX_CATEGORIES

MAX_TERMS = 100
INTERCEPT = "intercept"
IF_EMPTY = "Enter it: no unit can be left out."


@dataclass(frozen=True)
class Covariate:
    """`levels` is empty for a number."""

    name: str
    levels: tuple[str, ...] = ()

    @classmethod
    def in_sheet(cls, sheet: Sheet, name: str, *, categorical: bool) -> Self:
        column = sheet.table.position(name)
        header = sheet.table.header[column]
        if column == sheet.roles.get("unit"):
            raise InputError(f"{quoted(header)} holds ids. Choose a covariate instead.")
        if not (categorical or column == sheet.roles.get("stratum") or sheet.is_text(column)):
            sheet.answers(column, IF_EMPTY)
            return cls(header)
        found = sheet.filled_categories(column)
        if not 1 < len(found.names) <= MAX_CATEGORIES:
            raise InputError(
                f"{quoted(header)} needs 2 to {MAX_CATEGORIES} categories, and has "
                f"{len(found.names):,}. Regroup it, or leave it out."
            )
        message = "No other unit is in this category. Merge it with another."
        sheet.refuse(np.bincount(found.codes)[found.codes] == 1, message, column)
        return cls(header, tuple(sorted(found.names, key=str.casefold)))

    @property
    def terms(self) -> list[str]:
        return [f"{self.name} = {level}" for level in self.levels[1:]] or [self.name]

    def columns(self, sheet: Sheet) -> Floats:
        column = sheet.table.position(self.name)
        if not self.levels:
            return sheet.numbers(column, IF_EMPTY)[:, None]
        codes = sheet.filled_categories(column).coded_as(self.levels)
        message = f"No sampled unit is in this category. Use {listed(self.levels)}."
        sheet.refuse(codes < 0, message, column)
        return np.eye(len(self.levels))[codes, 1:]


def as_names(names: str | Iterable[str]) -> list[str]:
    return [str(name) for name in np.atleast_1d(np.array(names, dtype=object))]


def term_names(covariates: Sequence[Covariate]) -> list[str]:
    return [INTERCEPT, *(term for covariate in covariates for term in covariate.terms)]


def model_matrix(covariates: Sequence[Covariate], sheet: Sheet) -> Floats:
    if len(term_names(covariates)) > MAX_TERMS:
        raise InputError(f"The model has over {MAX_TERMS} terms. Use fewer covariates.")
    # Column by column in memory, which is how every later step reads it.
    return np.vstack([np.ones(len(sheet)), *(c.columns(sheet).T for c in covariates)]).T
