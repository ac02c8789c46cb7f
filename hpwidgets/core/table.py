"""The one table reader: a file, a paste or a DataFrame in; a header and numbered rows out."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeAlias

from hpwidgets.core.errors import InputError, Problem, listed, quoted
from hpwidgets.core.formats import (
    MAX_CELLS,
    Grid,
    Line,
    check_size,
    frame_grid,
    grids_in,
    text_grid,
)
from hpwidgets.core.numbers import Cell, Mark, as_text, readings

if TYPE_CHECKING:
    import pandas as pd

MAX_TITLE_ROWS = 50
PASTE, FRAME = "The pasted table", "The DataFrame"
_FOOTNOTE = re.compile(r"[*†‡#]|\W+$|(sources?|notes?|notas?|nb|fuente|fonte)\s*:", re.IGNORECASE)
_TOTAL = re.compile(
    r"((grand |sub-? ?|sous-)?(totals?|totale|totaux)( g[eé]n?[eé]?ral)?"
    r"|sum|somme|mean|average|overall|all (units|clinics|facilities|households|venues|sites))\W*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Upload:
    """A file that exists in memory only."""

    name: str
    content: bytes = field(repr=False)


Source: TypeAlias = "str | os.PathLike[str] | Upload | pd.DataFrame"
HeaderScore = Callable[[Sequence[str]], int]


@dataclass(frozen=True)
class Table:
    """Rows of cells under a header. `lines` holds each row's number as a spreadsheet shows it.

    Text stays text, so that a code such as 007 survives; `NumberStyle` reads numbers from it.
    """

    name: str
    header: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...] = field(repr=False)
    lines: Sequence[int] = field(repr=False)
    decimal_hint: Mark | None = None

    def position(self, name: object) -> int:
        """The column with this header; failing that, with it in another case or spelling."""
        for compare in (str, plain_words):
            for position, header in enumerate(self.header):
                if compare(header) == compare(str(name)):
                    return position
        raise InputError(
            f"{self.name} has no column {quoted(name)}. It has {listed(self.header, 30)}."
        )

    def row_numbers(self, rows: Iterable[int], most: int = 200) -> str:
        lines = [str(self.lines[row]) for row in sorted(set(rows))]
        *first, last = (
            [*lines[:most], f"{len(lines) - most:,} more"] if len(lines) > most else lines
        )
        return f"rows {', '.join(first)} and {last}" if first else f"row {last}"

    def problem(
        self, rows: Iterable[int], message: str, column: int | None = None, most: int = 200
    ) -> Problem:
        named = "" if column is None else f", column {quoted(self.header[column])}"
        return Problem(message, f"{self.name}, {self.row_numbers(rows, most)}{named}")

    def without_totals(self) -> Self:
        """Less the rows that begin with a word such as "Total"."""
        kept = [position for position, row in enumerate(self.rows) if not is_total(row)]
        if len(kept) in (0, len(self.rows)):
            return self
        rows, lines = zip(*((self.rows[p], self.lines[p]) for p in kept), strict=True)
        return replace(self, rows=rows, lines=lines)


class NoHeaderError(InputError):
    """No row of the table looked like the header that the caller expects."""


class NoRowsError(InputError):
    def __init__(self, table: Table) -> None:
        super().__init__(f"{table.name} has a header and no rows. Add the rows below it.")
        self.table = table


def is_total(row: Iterable[Cell]) -> bool:
    first = next(filter(None, row), "")
    return isinstance(first, str) and _TOTAL.fullmatch(first) is not None


def read_table(
    source: Source,
    *,
    sheet: str | None = None,
    header_score: HeaderScore | None = None,
    expected: str = "Put the column names in the first row.",
    title: str = "",
) -> Table:
    """Read a path, an `Upload`, a DataFrame, or pasted text (a string of several lines).

    Titles above the header, empty rows, repeated headers and notes below the table are skipped.
    The header is the row that `header_score` rates highest, or else the first of the usual width.
    `expected` tells the user what was looked for, if there is no such row. One of several tables
    has a `title`, which names it if it is pasted, and picks a workbook's sheet of that name.
    """
    name, grids = grids_of(source)
    if title and name in (PASTE, FRAME):
        name = f"The {title} table"
    if titled := [
        grid for grid in grids if title and plain_words(grid.sheet) == plain_words(title)
    ]:
        name, grids = f"{name}, sheet {titled[0].sheet}", titled
    return table_in(name, grids, sheet, header_score, expected)


def table_in(
    name: str,
    grids: Sequence[Grid],
    sheet: str | None,
    header_score: HeaderScore | None,
    expected: str,
) -> Table:
    if sheet is not None:
        sheets = [grid.sheet for grid in grids]
        grids = [grid for grid in grids if grid.sheet.casefold() == str(sheet).casefold()]
        if not grids:
            raise InputError(f"{name} has no sheet {quoted(sheet)}. It has {listed(sheets)}.")
    grids = [grid for grid in grids if grid.lines]
    if not grids:
        raise InputError(f"{name} is empty. {expected}")
    found = [
        (grid, start) for grid in grids if (start := _header_at(grid, header_score)) is not None
    ]
    if not found:
        first = grids[0].lines[_header_at(grids[0], None) or 0][0]
        raise NoHeaderError(f"{name}: no header was recognised in or near row {first}. {expected}")
    if len(found) > 1:
        raise InputError(
            f"{name} has a table on several sheets: {listed(grid.sheet for grid, _ in found)}. "
            "Paste the one that you want, or save it as a file of its own.",
            python_hint="In Python, choose with sheet=.",
        )
    return _table(name, *found[0])


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    file = Path(path).expanduser()
    try:
        check_size(file.stat().st_size, file.name)
        return file.read_bytes()
    except OSError as error:
        raise InputError(
            f"{os.fspath(path)} cannot be opened ({error.strerror}). Check its name and folder, "
            "and close it in other programs."
        ) from None


def plain_words(text: str) -> str:
    """A header for comparison: lower case, no accents or punctuation, camelCase parted."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z][a-zA-Z])", " ", text[:200])
    letters = unicodedata.normalize("NFKD", parted.casefold())
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return " ".join(re.findall(r"[^\W\d_]+|\d+", bare))


def spelling_key(text: str) -> str:
    """The same for values that differ only in letter case, or in how a keyboard composed them."""
    return unicodedata.normalize("NFKC", text).casefold()


def matching(header: Sequence[str], patterns: Iterable[str]) -> list[int]:
    """The columns whose plain words fit the first of these patterns that any fits."""
    words = [plain_words(name) for name in header]
    found = ([c for c, name in enumerate(words) if re.fullmatch(p, name)] for p in patterns)
    return next(filter(None, found), [])


def count_named(header: Sequence[str], names: Iterable[object]) -> int:
    """How many of the columns that the caller named are in this row."""
    return len({plain_words(str(name)) for name in names if name} & set(map(plain_words, header)))


def groups_rows(counts: Sequence[int], most: int) -> bool:
    """From how many rows hold each value: whether a column has 2 to `most`, unlike names or ids."""
    return 1 < len(counts) <= most and 2 * counts.count(1) <= len(counts)


def is_paste(source: object) -> bool:
    return isinstance(source, str) and re.search(r"[\r\n\t]", source) is not None


def grids_of(source: Source) -> tuple[str, list[Grid]]:
    if isinstance(source, Upload):
        return source.name, grids_in(source.content, source.name)
    if isinstance(source, str) and is_paste(source):
        return PASTE, [text_grid(source.removeprefix("\ufeff"), PASTE)]
    if isinstance(source, str | os.PathLike):
        name = Path(source).name
        return name, grids_in(read_bytes(source), name)
    if not hasattr(source, "itertuples"):
        raise InputError(
            f"A {type(source).__name__} is not a table. Give a path, a DataFrame or pasted text."
        )
    return FRAME, [frame_grid(source, FRAME)]


def _filled(cells: Sequence[Cell]) -> int:
    return len(cells) - cells.count("")


def _header_at(grid: Grid, header_score: HeaderScore | None) -> int | None:
    if header_score is None:
        counts = [_filled(cells) for _, cells in grid.lines[: 4 * MAX_TITLE_ROWS]]
        usual = Counter(counts).most_common(1)[0][0]
        return next(start for start, count in enumerate(counts) if count > usual / 2)
    # Among equals the widest wins: a title that a comma cut in two is narrower than the header.
    best, start = (0, 0), None
    for position, (_, row) in enumerate(grid.lines[:MAX_TITLE_ROWS]):
        cells = [as_text(cell) for cell in row]
        score = (header_score(cells), _filled(row))
        if score[0] and score > best:
            best, start = score, position
        elif start is not None and score[1] > best[1] / 2 and any(c[:1].isdigit() for c in cells):
            break  # The rows have begun. A later header belongs to some other table.
    return start


def _header(lines: Sequence[Line]) -> tuple[list[str], int]:
    """The column names, and how many lines they take: "95% CI" may span "Lower" and "Upper"."""
    top = [as_text(cell) for cell in lines[0][1]]
    below = [as_text(cell) for cell in lines[1][1]] if len(lines) > 1 else [""]
    width = max(len(top), len(below))
    above, below = (cells + [""] * (width - len(cells)) for cells in (top, below))
    spans = any(name and not over for over, name in zip(above, below, strict=True))
    if not spans or below[0] or any(map(readings, below)):
        return top, 1
    return [f"{over} {name}".strip() for over, name in zip(above, below, strict=True)], 2


def _without_notes(lines: Sequence[Line], width: int) -> Sequence[Line]:
    """Drop the closing lines of one cell, from the first that is marked or set off by a gap."""
    start = len(lines)
    while width > 2 and start > 1 and _filled(lines[start - 1][1]) == 1:
        start -= 1
    for position in range(start, len(lines)):
        number, cells = lines[position]
        text = "".join(map(as_text, cells))
        # With three numbers it may be a row that lost its separators, and must not vanish.
        set_off = number > lines[position - 1][0] + 1 and len(re.findall(r"\d+", text)) < 3
        if set_off or _FOOTNOTE.match(text):
            return lines[:position]
    return lines


def _table(name: str, grid: Grid, start: int) -> Table:
    header, depth = _header(grid.lines[start:])
    body = [line for line in grid.lines[start + depth :] if line[1] != grid.lines[start][1]]
    body = list(_without_notes(body, len(header)))
    if not body:
        raise NoRowsError(Table(name, tuple(header), (), ()))
    if grid.separator == " " and all(len(cells) == len(header) + 1 for _, cells in body):
        header = ["", *header]  # R's write.table gives the row names no header.
    width = len(header)
    if width * len(body) > MAX_CELLS:  # Short rows are filled out to the header's width.
        raise InputError(
            f"{name} has {len(body):,} rows under a header of {width:,} columns, which is over "
            f"{MAX_CELLS:,} cells. Delete any stray cells far to the right, or save a smaller copy."
        )
    if grid.separator and (long := [row for row, cells in body if _filled(cells[width:])]):
        message = (
            f"It has more cells than the header has columns ({width}). If a name or a number "
            f"holds {quoted(grid.separator)}, put it in quotation marks, or save as .xlsx."
        )
        raise InputError(Problem(message, f"{name}, row {row}") for row in long)
    rows = tuple((cells + ("",) * (width - len(cells)))[:width] for _, cells in body)
    return Table(name, tuple(header), rows, tuple(row for row, _ in body), grid.decimal_hint)
