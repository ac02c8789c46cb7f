"""A checked multiplicity sample: its units, their reports, and what is known of the frame."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import Self

import numpy as np

from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import InputError, Problem, quoted
from hpwidgets.core.estimate import paragraphs
from hpwidgets.core.recipes import Made, recorded
from hpwidgets.core.rounding import counted
from hpwidgets.core.sheet import Categories, Sheet, remembered
from hpwidgets.core.table import groups_rows, plain_words
from hpwidgets.methods.multiplicity.design import Design
from hpwidgets.methods.multiplicity.frame import Frame
from hpwidgets.methods.multiplicity.reports import PEOPLE, Reports

MAX_CATEGORIES = 50
MOST_CODES = 9


@dataclass(frozen=True, eq=False, repr=False)
class MultiplicitySample(Made):
    """It prints as a summary, never as rows. `problems` are what the file check warns of."""

    design: Design
    units: Sheet | None
    reports: Reports | None
    frame: Frame
    all_links: Sheet | None
    problems: tuple[Problem, ...]

    def __len__(self) -> int:
        return len(self.design)

    @recorded
    def with_frame_totals(self, totals: Mapping[str, float]) -> Self:
        return replace(self, frame=replace(self.frame, totals=totals))

    def resolved(self, of: str | None) -> str:
        """What is added up by default: a column called y if there is one, or else people."""
        if of is not None:
            return str(of)
        others = self.reports.sheet.others if self.reports else []
        return next((name for name in others if plain_words(name) == "y"), PEOPLE)

    @remembered
    def w(self, of: str | None = None) -> Floats:
        """Each unit's sum of y / multiplicity, which is 0 if it reported nobody."""
        of = self.resolved(of)
        if self.reports is None:
            assert self.units is not None
            if of != PEOPLE:
                raise InputError(f"Counting {quoted(of)} needs the table of reports. Add it.")
            return self.units.numbers(self.units.roles["w"], "Enter 0 if it reported nobody.")
        return self.w_if(of, self.reports.multiplicity)

    def w_if(self, of: str | None, multiplicity: Floats) -> Floats:
        assert self.reports is not None
        shares = self.reports.values(self.resolved(of)) / multiplicity
        return np.bincount(self.reports.unit, shares, len(self)).astype(float)

    @remembered
    def seen(self, of: str | None = None) -> int | None:
        """The fewest distinct people that the reports can be of; None unless heads are counted."""
        if self.reports is None or not len(self.reports.unit):
            return None
        reports, values = self.reports, self.reports.values(self.resolved(of))
        if not ((kept := values == 1) | (values == 0)).all():
            return None
        named = np.count_nonzero(np.bincount(reports.person[kept] + 1)[1:])
        if (reports.person[kept] >= 0).all():
            return int(named)
        # With no ids: one unit's reports are distinct, and nobody is reported over m times.
        shared = ceil((values / reports.multiplicity).sum() - 1e-9)
        return int(max(named, shared, np.bincount(reports.unit[kept]).max()))

    @cached_property
    def variables(self) -> list[str]:
        """What `of=` can be. Columns that single people out are left off."""
        if self.reports is None:
            return [PEOPLE]
        sheet, person, found = self.reports.sheet, self.reports.person, [PEOPLE]
        firsts = person < 0
        firsts[np.unique(person, return_index=True)[1]] = True
        for name in (name for name in sheet.others if not plain_words(name).startswith("m ")):
            column = sheet.table.position(name)
            levels, (numbers, unread) = sheet.categories(column), sheet.readable(column)
            if not sheet.is_text(column) and not unread.any():
                found.append(name)
                if np.isin(numbers, (0, 1)).all() or len(levels.names) > MOST_CODES:
                    continue
            if _may_be_shown(levels):
                people = np.bincount(levels.codes[firsts] + 1, minlength=len(levels.names) + 1)[1:]
                shared = (level for level, n in zip(levels.names, people, strict=True) if n > 1)
                found += [f"{name} = {level}" for level in sorted(shared)]
        return found

    @cached_property
    def covariates(self) -> list[str]:
        if (sheet := self.units) is None:
            return []
        strata = [sheet.table.header[sheet.roles["stratum"]]] if "stratum" in sheet.roles else []
        columns = {name: sheet.table.position(name) for name in (*sheet.others, *strata)}
        return [
            name
            for name, column in columns.items()
            if not sheet.is_text(column) or _may_be_shown(sheet.categories(column))
        ]

    def may_be_codes(self, covariate: str) -> bool:
        """Whether it holds a few whole numbers, which could stand for categories."""
        assert self.units is not None
        numbers = np.unique(self.units.readable(self.units.table.position(covariate))[0])
        few = 2 < len(numbers) <= min(MAX_CATEGORIES, len(self) / 2)
        return bool(few and (numbers == numbers.round()).all())

    @property
    def summary(self) -> str:
        sizes, strata = self.design.frame_sizes, len(self.design.names)
        words = counted(len(self), "unit") + ("" if sizes is None else f" of {sizes.sum():,.0f}")
        words += f" in {strata:,} strata" * (strata > 1)
        if self.reports is None:
            return f"{words}."
        silent = len(self) - np.count_nonzero(np.bincount(self.reports.unit))
        return f"{words} made {counted(len(self.reports.unit), 'report')}; {silent:,} made none."

    def __repr__(self) -> str:
        return "\n".join([self.summary, *map(str, self.problems)])

    def _repr_html_(self) -> str:
        return paragraphs(*repr(self).splitlines())


def _may_be_shown(levels: Categories) -> bool:
    return groups_rows(np.bincount(levels.codes + 1)[1:].tolist(), MAX_CATEGORIES)


def checked_sample(sample: object) -> MultiplicitySample:
    if not isinstance(sample, MultiplicitySample):
        raise InputError("Give a sample, from read_multiplicity.")
    return sample
