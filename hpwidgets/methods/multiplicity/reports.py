"""The reports of a multiplicity sample, and the values that can be counted over them."""

import operator
import re
from dataclasses import dataclass

import numpy as np

from hpwidgets.core.arrays import Bools, Floats, Ints
from hpwidgets.core.errors import InputError, quoted
from hpwidgets.core.numbers import ANSWERS, PLAIN
from hpwidgets.core.rounding import counted
from hpwidgets.core.sheet import Sheet, remembered
from hpwidgets.core.table import plain_words
from hpwidgets.core.unknown import says_unknown

PEOPLE = "people"
_SIGNS = {
    **{"=": operator.eq, "==": operator.eq, "!=": operator.ne, "<>": operator.ne},
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
}
_CONDITION = r"(?P<name>{})\s*(?P<sign>==|!=|<>|<=|>=|=|<|>)\s*(?P<value>.*)"


def _is_unknown(value: str) -> bool:
    return says_unknown(value) or plain_words(value) in ("untested", "not tested")


@dataclass(frozen=True, eq=False, repr=False)
class Reports:
    """By report: its `unit`'s position, the stated `multiplicity`, and its `person`, or -1."""

    sheet: Sheet
    unit: Ints
    multiplicity: Floats
    person: Ints

    def _parsed(self, of: str) -> tuple[int, str, str]:
        """The column, and any sign and value. A header may itself hold a sign."""
        headers = sorted(self.sheet.others, key=len, reverse=True)
        names = "|".join([*map(re.escape, headers), "[^=<>!]+"])
        match = None if of in headers else re.fullmatch(_CONDITION.format(names), of.strip())
        name, sign, value = match.groups() if match else (of, "", "")
        column = self.sheet.table.position(name.strip())
        if column in (self.sheet.roles.get("unit"), self.sheet.roles.get("person")):
            raise InputError(f"{quoted(name)} holds ids. Choose a variable instead.")
        return column, sign, value

    @remembered
    def values(self, of: str) -> Floats:
        """1 for every report, a column's numbers, or 1 where "column = value" holds."""
        if of == PEOPLE:
            return np.ones(len(self.unit))
        column, sign, value = self._parsed(of)
        header, if_empty = self.sheet.table.header[column], 'Enter it, or write "unknown".'
        if not sign:
            if self.sheet.is_text(column):
                raise InputError(f'{quoted(header)} holds text. Count one value: "{header} = …".')
            return self.sheet.answers(column, "Enter it: a blank would lower the total.")
        unknown, compare = self.unknown(of), _SIGNS[sign]
        number = ANSWERS.get(plain_words(value), PLAIN.read(value))
        numbers, unread = self.sheet.readable(column)
        levels = self.sheet.filled_categories(column, if_empty)
        if not isinstance(number, str) and not (unread & ~unknown).any():
            if not unknown.any():
                numbers = self.sheet.answers(column, if_empty)
            return np.where(compare(numbers, number) & ~unknown, 1.0, 0.0)
        if compare not in (operator.eq, operator.ne):
            raise InputError(f"{quoted(of)} compares text. Use = or != for it.")
        found = levels.coded_as([value])
        if (found < 0).all():
            raise InputError(
                f"No report has {quoted(value)} in {quoted(header)}. Check its spelling."
            )
        return np.where(compare(found, 0) & ~unknown, 1.0, 0.0)

    @remembered
    def unknown(self, of: str) -> Bools:
        """The reports that cannot be placed in or out of a subgroup."""
        column, sign, value = (0, "", "") if of == PEOPLE else self._parsed(of)
        if not sign or _is_unknown(value):
            return np.zeros(len(self.unit), dtype=bool)
        levels = self.sheet.categories(column)
        return np.array([*map(_is_unknown, levels.names), False])[levels.codes]

    def cautions(self, of: str) -> list[str]:
        said = []
        if unknown := int(self.unknown(of).sum()):
            said.append(
                f"In {counted(unknown, 'report')} the value is unknown. They are in no subgroup, "
                "so a total is too low; a share is among those who are known."
            )
        values = self.values(of)
        if len(values) and values.min() == 1 and values.max() == 2:
            said.append(
                f"{quoted(of)} is 1 or 2, and is added up as an amount. If those are codes, count "
                f"{quoted(f'{of} = 1')} or {quoted(f'{of} = 2')}."
            )
        return said
