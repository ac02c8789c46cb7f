"""What is known of the whole frame: its size, by stratum, and its totals of covariates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isfinite

import numpy as np

from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import InputError, listed, quoted
from hpwidgets.core.estimate import optional_number
from hpwidgets.core.sheet import Sheet
from hpwidgets.core.table import plain_words

MAX_FRAME = 10**10
_NO_STRATA = "If the sample was not drawn by stratum, choose no stratum column."
_NO_STRATA_HINT = 'In Python, that is columns={"stratum": ""}.'


@dataclass(frozen=True, eq=False, repr=False)
class Frame:
    """A row of `sheet` is one unit, or a group of units with its size and its totals.

    `size` and `totals` were typed, and win over the sheet.
    """

    sheet: Sheet | None
    size: float | Mapping[str, float] | None
    totals: Mapping[str, float]

    @cached_property
    def units_by_row(self) -> Floats:
        assert self.sheet is not None
        sheet = self.sheet
        if "size" not in sheet.roles and "unit" in sheet.roles:
            ids = sheet.identities(sheet.roles["unit"])
            message = "This id is empty or repeated. List each unit of the frame once."
            sheet.refuse(
                (ids < 0) | (np.bincount(ids + 1)[ids + 1] > 1), message, sheet.roles["unit"]
            )
            return np.ones(len(sheet))
        sizes = sheet.numbers(column := sheet.column("size"))
        faulty = (sizes < 0) | (sizes > MAX_FRAME) | (sizes % 1 != 0)
        sheet.refuse(faulty, "Enter the number of units, as a whole number.", column)
        if len(sizes) > 2 and self.size is None and "stratum" not in sheet.roles:
            message = (
                "This is the sum of the other rows. If the row is a total, remove it. If not, "
                "type the size of the frame as well."
            )
            sheet.refuse(2 * sizes == sizes.sum(), message, column)
        return sizes

    def check_lists(self, sampled: Sheet | None) -> None:
        """A frame of single units must hold those that were drawn from it."""
        sheet = self.sheet
        if sheet and sampled and "unit" in sheet.roles and "unit" in sampled.roles:
            column = sampled.roles["unit"]
            message = f"This unit is not in {sheet.table.name}. List every unit of the frame there."
            sampled.refuse(sampled.matched(column, sheet, sheet.roles["unit"]) < 0, message, column)

    def sizes(self, strata: Sequence[str] | None) -> Floats | None:
        """The frame size of each sampled stratum. `strata` is None if the units have none."""
        known = self._sizes_by_name()
        if known is None:
            return None
        if strata is None or (len(strata) == 1 and "" in known):
            if len(known) > 1:
                raise InputError(
                    f"The frame has {len(known)} strata, and the units have none. Add a column "
                    f'"stratum" to the units. {_NO_STRATA}',
                    _NO_STRATA_HINT,
                )
            strata = list(known)
        elif "" in known:
            raise InputError(
                f"The units lie in {len(strata)} strata, and there is one frame size. Give a frame "
                f'table with the columns "stratum" and "M". {_NO_STRATA}',
                _NO_STRATA_HINT,
            )
        by_key = {name.casefold(): size for name, size in known.items()}
        if unknown := [name for name in strata if name.casefold() not in by_key]:
            raise InputError(
                f"The frame has no size for the stratum {listed(unknown)}. Add it, or check its "
                f"spelling against {listed(known)}."
            )
        drawn = {name.casefold() for name in strata}
        if missed := [n for n, size in known.items() if size and n.casefold() not in drawn]:
            raise InputError(
                f"No unit was sampled in the stratum {listed(missed)}, so nothing is known of it. "
                "Merge it with another, or remove it and report the total without it."
            )
        return np.array([by_key[name.casefold()] for name in strata], dtype=float)

    def _sizes_by_name(self) -> dict[str, float] | None:
        listed_sizes = None
        if self.sheet is not None:
            listed_sizes = {"": float(self.units_by_row.sum())}
            if "stratum" in self.sheet.roles:
                strata = self.sheet.filled_categories(self.sheet.roles["stratum"])
                sums = np.bincount(strata.codes, self.units_by_row).tolist()
                listed_sizes = dict(zip(strata.names, sums, strict=True))
        if self.size is None:
            return listed_sizes
        given = self.size if isinstance(self.size, Mapping) else {"": self.size}
        typed = {str(name).removesuffix(".0"): _whole_size(size) for name, size in given.items()}
        if listed_sizes and sum(typed.values()) != sum(listed_sizes.values()):
            raise InputError(
                f"The frame size is given as {sum(typed.values()):,.0f}, and the frame table has "
                f"{sum(listed_sizes.values()):,.0f} units. Correct or remove one of them."
            )
        return listed_sizes or typed

    def column(self, name: str) -> int | None:
        header = self.sheet.table.header if self.sheet else ()
        return next((c for c, h in enumerate(header) if plain_words(h) == plain_words(name)), None)

    def typed_total(self, term: str) -> float | None:
        for name, value in self.totals.items():
            if plain_words(str(name)) == plain_words(term):
                total = optional_number(value, "frame total", term)
                if total is None or not isfinite(total):
                    raise InputError(f"The frame total of {quoted(term)} must be a number.")
                return total
        return None


def _whole_size(value: object) -> float:
    size = optional_number(value, "frame size")
    if size is None or not (1 <= size <= MAX_FRAME and size.is_integer()):
        raise InputError(f"The frame size must be a whole number from 1 to {MAX_FRAME:,}.")
    return size
