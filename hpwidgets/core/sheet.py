"""One input table, held by column so that a million rows are checked as arrays."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import numpy as np
import pandas as pd

from hpwidgets.core.arrays import Bools, Floats, Ints
from hpwidgets.core.codes import codes_of, loosely, lost_digits
from hpwidgets.core.errors import InputError, Problem, listed, quoted
from hpwidgets.core.formats import MAX_CELLS, cell_of, with_named_index
from hpwidgets.core.numbers import (
    ANSWERS,
    Cell,
    NumberStyle,
    as_text,
    is_unanswered,
    readings,
)
from hpwidgets.core.recipes import Made, file_of
from hpwidgets.core.table import (
    NoRowsError,
    Source,
    Table,
    count_named,
    is_total,
    matching,
    plain_words,
    read_table,
    spelling_key,
)
from hpwidgets.core.unknown import LOOKS_CODED, far_codes

_NOISE = re.compile(r"[\u00ad\u200b-\u200f\u2060\ufeff]|(?<=\d)\.0$")
_ROW_NUMBER = re.compile(
    r"n|no|nr|num|number|numero|nombre|s ?n|row|line|index|serial( no)?|unnamed 0|"
)
_SUM = re.compile(r"^((grand|sub|sous) ?)?total(e|s|aux)?\b|\btotal$")
_LARGEST = 1e15
Named = Mapping[str, str]
"""By role: its header, or "" for none. Other roles are recognised from their headers."""


_Owner = TypeVar("_Owner")
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def remembered(
    method: Callable[Concatenate[_Owner, _Arguments], _Result],
) -> Callable[Concatenate[_Owner, _Arguments], _Result]:
    """A cache on the object itself: `functools.cache` would keep survey rows alive for good."""

    @wraps(method)
    def cached(self: _Owner, /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        results: dict[object, _Result] = vars(self).setdefault(f"_{method.__name__}_of", {})
        if (key := (args, *kwargs.items())) not in results:
            results[key] = method(self, *args, **kwargs)
        return results[key]

    return cached


@dataclass(frozen=True)
class Role:
    """What a column holds, the patterns of its header (best first), and the header to suggest."""

    holds: str
    patterns: Sequence[str]
    header: str = ""
    whole: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Categories:
    """`codes` index `names`, and are -1 for a blank."""

    codes: Ints
    names: tuple[str, ...]

    def coded_as(self, names: Sequence[str]) -> Ints:
        """Positions in other names, whatever the letter case; -1 for one that is not there."""
        position = {spelling_key(name): number for number, name in enumerate(names)}
        found = [position.get(spelling_key(name), -1) for name in self.names]
        return np.array([*found, -1])[self.codes]


@dataclass(frozen=True, eq=False, repr=False)
class Sheet(Made):
    """`table` has the name, header and row numbers; `cells` has the columns, by position."""

    table: Table
    cells: pd.DataFrame
    roles: Mapping[str, int]
    vocabulary: Mapping[str, Role]

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def others(self) -> list[str]:
        """The headers that fill no role."""
        taken = set(self.roles.values())
        return [name for c, name in enumerate(self.table.header) if name and c not in taken]

    def column(self, role: str) -> int:
        if role not in self.roles:
            raise InputError(
                f"{self.table.name}: no column was recognised as {self.vocabulary[role].holds}. "
                f"Call it {quoted(self.vocabulary[role].header or role)} or choose it, and check "
                "that this is the right table.",
                python_hint=f'In Python, name it with columns={{"{role}": "the header"}}.',
            )
        return self.roles[role]

    def without_row_numbers(self, named: Named) -> Self:
        """A column such as "N" or "No." that runs 1, 2, 3 counts the rows, and nobody else."""
        header = list(self.table.header)
        for column, name in enumerate(header):
            if name not in named.values() and _ROW_NUMBER.fullmatch(plain_words(name)):
                numbers = self.readable(column)[0]
                steps = np.diff(numbers[~np.isnan(numbers)])
                header[column] = (
                    ""
                    if len(steps) > 1 and (steps > 0).all() and (steps == 1).mean() > 0.8
                    else name
                )
        table = replace(self.table, header=tuple(header))
        return replace(self, table=table, roles=find_roles(table, self.vocabulary, named))

    def without(self, dropped: Bools) -> Self:
        lines = np.asarray(self.table.lines)[~dropped].tolist()
        cells = self.cells[~dropped].reset_index(drop=True)
        return replace(self, table=replace(self.table, lines=lines), cells=cells)

    def totals_in(self, *columns: int | None) -> Bools:
        """The rows whose label there, such as "Total North", says that they add up others."""
        found = np.zeros(len(self), dtype=bool)
        for labels in (self.categories(column) for column in columns if column is not None):
            found |= np.array([*(bool(_SUM.search(plain_words(n))) for n in labels.names), False])[
                labels.codes
            ]
        return found

    def problems(self, where: Bools, message: str, column: int | None = None) -> Iterator[Problem]:
        if where.any():
            yield self.table.problem(np.flatnonzero(where).tolist(), message, column, most=20)

    def refuse(self, where: Bools, message: str, column: int | None = None) -> None:
        if problems := list(self.problems(where, message, column)):
            raise InputError(problems)

    @remembered
    def _distinct(self, column: int) -> tuple[Ints, list[Cell]]:
        """Each row's position among the distinct cells, the last of which is a blank."""
        try:
            codes, values = pd.factorize(np.asarray(self.cells[column]))
        except TypeError:  # A DataFrame's cells can be lists.
            codes, values = pd.factorize(np.asarray(self.cells[column].map(cell_of)))
        return codes, [*map(cell_of, values.tolist()), ""]

    @remembered
    def _ids(self, column: int) -> Categories:
        """Whatever their case or leading zeros."""
        codes, cells = self._distinct(column)
        names = codes_of(cells)
        if None in names:
            raise lost_digits(self.table, [column])
        return _merged(codes, [loosely(name) or "0" if name else "" for name in names])

    def _whole_numbers(self, column: int) -> bool:
        """Such ids are compared as they are, with no need to become text."""
        return self.cells[column].dtype == np.int64

    def identities(self, column: int) -> Ints:
        """A number from 0 for each distinct id, and -1 for a blank."""
        if self._whole_numbers(column):
            return np.asarray(pd.factorize(self.cells[column].to_numpy())[0])
        return self._ids(column).codes

    def matched(self, column: int, other: "Sheet", other_column: int) -> Ints:
        """These ids as the other sheet's `identities`, or -1. 007 may stand for 7."""
        if self._whole_numbers(column) and other._whole_numbers(other_column):
            known = pd.Index(other.cells[other_column]).unique()
            return np.asarray(known.get_indexer(pd.Index(self.cells[column])))
        return self._ids(column).coded_as(other._ids(other_column).names)

    @remembered
    def categories(self, column: int) -> Categories:
        codes, cells = self._distinct(column)
        texts = (" ".join(_NOISE.sub("", as_text(cell)).split()) for cell in cells)
        return _merged(codes, ["" if is_unanswered(t) else t for t in texts])

    @remembered
    def readable(self, column: int, whole: bool = False) -> tuple[Floats, Bools]:
        """The numbers, with yes as 1 and NaN where there is none; and where there is other text."""
        if self.cells[column].dtype.kind in "biuf":
            numbers = self.cells[column].to_numpy(float, na_value=np.nan)
            return numbers, np.zeros(len(self), dtype=bool)
        codes, cells = self._distinct(column)
        style = NumberStyle(
            cells,
            hint=self.table.decimal_hint,
            whole=whole
            or any(self.vocabulary[r].whole for r, c in self.roles.items() if c == column),
        )
        read: list[Any] = [style.read(cell) for cell in cells]
        read = [ANSWERS.get(plain_words(v), v) if isinstance(v, str) and v else v for v in read]
        values = np.array([np.nan if isinstance(v, str) else v for v in read], dtype=float)
        return values[codes], np.array([isinstance(v, str) and v != "" for v in read])[codes]

    @remembered
    def is_text(self, column: int) -> bool:
        """Whether it holds categories, as opposed to numbers with a slip among them."""
        numbers, unread = self.readable(column)
        if unread.sum() <= np.isfinite(numbers).sum():
            return False
        return not all(readings(name) for name in self.categories(column).names)

    def numbers(
        self, column: int, if_empty: str | None = "Enter it.", *, whole: bool = False
    ) -> Floats:
        """With `if_empty` None, a blank is NaN. In `whole` numbers, 1,200 is never 1.2."""
        numbers, unread = self.readable(column, whole)
        not_number = "This is no number, or could mean two. Write it as 1200 or 1.5."
        if problems := [
            *self.problems(unread, not_number, column),
            *self.problems(np.abs(numbers) > _LARGEST, "It is too large. Correct it.", column),
            *self.problems(
                np.isnan(numbers) & ~unread & (if_empty is not None),
                f"It is empty. {if_empty}",
                column,
            ),
        ]:
            raise InputError(problems)
        return numbers

    def answers(self, column: int, if_empty: str) -> Floats:
        """Numbers, none of which is a code such as 99 or -9 that lies far from all the rest."""
        numbers = self.numbers(column, if_empty)
        self.refuse(far_codes(numbers), LOOKS_CODED, column)
        return numbers

    def filled_categories(self, column: int, if_empty: str = "Enter it.") -> Categories:
        found = self.categories(column)
        self.refuse(found.codes < 0, f"It is empty. {if_empty}", column)
        return found


def _merged(codes: Ints, names: Sequence[str]) -> Categories:
    """Names that differ only in letter case become the first of them."""
    keys, _ = pd.factorize(np.array(["", *map(spelling_key, names)], dtype=object))
    first = np.unique(keys, return_index=True)[1][1:] - 1
    return Categories(keys[1:][codes] - 1, tuple(names[position] for position in first.tolist()))


def find_roles(table: Table, roles: Mapping[str, Role], named: Named) -> dict[str, int]:
    """A named header that this table lacks is left to the other tables."""
    found: dict[str, int] = {}
    words = [plain_words(name) for name in table.header]
    for role in roles:
        if named.get(role) and plain_words(named[role]) in words:
            found[role] = table.position(named[role])
    for role in roles:
        if role not in found and named.get(role) != "":
            free = ["" if c in found.values() else name for c, name in enumerate(table.header)]
            match matching(free, roles[role].patterns):
                case [column]:
                    found[role] = column
                case [_, *_] as several:
                    raise InputError(
                        f"{table.name}: the columns {listed(free[c] for c in several)} could each "
                        f"hold {roles[role].holds}. Choose one.",
                        python_hint=f'In Python, name it with columns={{"{role}": "the header"}}.',
                    )
    return found


def read_sheet(
    source: "Source | Sheet",
    title: str,
    roles: Mapping[str, Role],
    named: Named,
    *,
    may_be_empty: bool = False,
    strict: bool = False,
) -> Sheet:
    """In a workbook of several tables, the one on the sheet called `title` is read.

    If `strict`, every header that is named must be in this table.
    """
    if isinstance(source, Sheet):
        table, cells = source.table, source.cells
    elif isinstance(source, pd.DataFrame) and _is_tidy(source):
        if source.size > MAX_CELLS:
            raise InputError(f"The {title} table has over {MAX_CELLS:,} cells. Use fewer columns.")
        cells = with_named_index(source).reset_index(drop=True)
        header = tuple(str(name).strip() for name in cells.columns)
        cells = cells.set_axis(range(len(header)), axis=1)
        lines: Sequence[int] = range(2, len(cells) + 2)
        if not (cells.dtypes == np.int64).any():  # Such a column leaves no row empty.
            cells = cells.dropna(how="all")
            lines = (cells.index + 2).tolist()
        table = Table(f"The {title} table", header, (), lines)
    else:
        try:
            table = _read_table(source, title, roles, named)
        except NoRowsError as error:
            if not may_be_empty:
                raise
            table = error.table
        cells = pd.DataFrame(table.rows, columns=range(len(table.header)), dtype=object)
        table = Table(table.name, table.header, (), table.lines, table.decimal_hint)
    for name in filter(None, named.values() if strict else ()):
        table.position(name)
    return Sheet(table, cells, find_roles(table, roles, named), roles, recipe=file_of(source))


def _is_tidy(frame: pd.DataFrame) -> bool:
    """As opposed to one that pandas read with a title or a row of totals."""
    titled = any(re.fullmatch(r"Unnamed: [1-9]\d*", str(name)) for name in frame.columns)
    labels = with_named_index(frame).iloc[:, :1].select_dtypes(exclude="number").to_numpy().ravel()
    return not (titled or any(is_total([str(label)]) for label in set(map(str, labels))))


def _read_table(source: Source, title: str, roles: Mapping[str, Role], named: Named) -> Table:
    def header_score(cells: Sequence[str]) -> int:
        known = sum(bool(matching(cells, roles[role].patterns)) for role in roles)
        known += count_named(cells, named.values())
        # A row with no number in it can head a table. A person's row must never be shown as one.
        wordy = not any(re.search(r"\d\d", cell) or readings(cell) for cell in cells)
        return 2 * known or int(wordy and sum(map(bool, cells)) > 1)

    expected = f"Put the column names, such as {listed(list(roles)[:2])}, above the rows."
    return read_table(
        source, header_score=header_score, expected=expected, title=title
    ).without_totals()
