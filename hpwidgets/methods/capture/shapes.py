"""The shapes in which capture data come, each to a history and a count for every row."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hpwidgets.core.arrays import Bools, Floats, Ints
from hpwidgets.core.codes import codes_of, loosely
from hpwidgets.core.errors import InputError, listed, quoted
from hpwidgets.core.formats import cell_of
from hpwidgets.core.rounding import counted
from hpwidgets.core.sheet import Sheet
from hpwidgets.core.table import matching
from hpwidgets.methods.capture.captures import MAX_LISTS

_LIST = r"(source|list|liste|lista|fuente|fonte|capture|cap|round|sample|object|token|[cls]) \d+"
_ABOUT_PEOPLE = (
    r"(.* )?(sex|sexe|sexo|gender|male|female|man|woman|hiv\w*|vih|positive|consent\w*|eligible|age"
    r"|married|urban|rural|year)( .*)?"
)
_TICKS = ("x", "✓", "✔")


@dataclass(frozen=True)
class Rows:
    """A history as bits, and its count. `source` is each one's row of the sheet."""

    lists: Sequence[str]
    history: Ints
    count: Floats
    source: Ints
    notes: Sequence[str] = ()


def check_lists(lists: Sequence[str], name: str) -> None:
    if not 2 <= len(lists) <= MAX_LISTS:
        raise InputError(
            f"{name}: {counted(len(lists), 'list was', 'lists were')} "
            f"found{f' ({listed(lists)})' * (0 < len(lists) <= MAX_LISTS)}, "
            f"and there must be 2 to {MAX_LISTS}. Give each list a column of 1 and 0, or yes and "
            'no; or use the columns "history" and "count", or "id" and "list".',
            python_hint="In Python, name the columns with lists=.",
        )


def _marks(sheet: Sheet, column: int) -> tuple[Floats, Bools]:
    """1, 0, or NaN for a blank; and where there is anything else."""
    numbers, unread = sheet.readable(column)
    ticked = sheet.categories(column).coded_as(_TICKS) >= 0 if unread.any() else unread
    numbers = np.where(ticked, 1, numbers)
    return numbers, (unread & ~ticked) | ~(np.isnan(numbers) | (numbers == 0) | (numbers == 1))


def list_columns(sheet: Sheet, named: Sequence[str] | None) -> tuple[list[int], list[str]]:
    """Those of yes and no, even with a slip among them; and a note of any that were passed over."""
    if named is not None:
        return list(dict.fromkeys(map(sheet.table.position, np.atleast_1d(named)))), []
    header = [name if name in sheet.others else "" for name in sheet.table.header]
    numbered = matching(header, [_LIST])
    found = []
    for column in (c for c, name in enumerate(header) if name):
        marks, other = _marks(sheet, column)
        if (marks == 1).any() | (marks == 0).any() and (
            not other.any() or (other.mean() <= 0.2 and not (marks[~other] == 1).all())
        ):
            found.append(column)
    about = matching(header, [_ABOUT_PEOPLE])
    chosen = [c for c in found if c not in about]
    if len(numbered) > 1 and set(numbered) & set(found):
        chosen = numbered
    passed = [header[c] for c in found if c not in chosen]
    return chosen, [f"These columns were not taken as lists: {listed(passed)}."] * bool(passed)


def _bits(sheet: Sheet, columns: Sequence[int], needed: Bools | None = None) -> Ints:
    """Where a table never writes a no, a blank is one."""
    marks, other = map(np.array, zip(*(_marks(sheet, column) for column in columns), strict=True))
    faulty = other | (np.isnan(marks) & (marks == 0).any())
    message = "Enter 1 or yes if this person is on the list, and 0 or no if not."
    wrong = faulty if needed is None else faulty & needed
    if problems := [
        p for rows, c in zip(wrong, columns, strict=True) for p in sheet.problems(rows, message, c)
    ]:
        raise InputError(problems)
    return np.asarray(
        (1 << np.arange(len(columns))) @ ((marks == 1) & (True if needed is None else needed))
    )


def _counts(sheet: Sheet, history: Ints, used: Sequence[int]) -> tuple[Floats, list[str]]:
    """Each row is one person, unless a column counts them."""
    column, notes = sheet.roles.get("count"), []
    rest = [sheet.table.position(name) for name in sheet.others]
    rest = [c for c in rest if c not in used]
    groups = [sheet.categories(c) for c in rest if sheet.is_text(c)]
    keys = np.array(
        [history, _strata(sheet), *(g.codes for g in groups if len(g.names) <= len(sheet) / 3)]
    )
    distinct = np.unique(keys, axis=1).shape[1] == len(history)
    if column is None and "id" not in sheet.roles and distinct and len(history) > 2:
        spare = [c for c in rest if not sheet.is_text(c)]
        if len(spare) != 1:
            raise InputError(
                f"{sheet.table.name}: no history occurs twice, so this looks like a table of "
                'counts. Call its column of counts "count". If each row is one person, add a '
                'column "id".'
            )
        column = spare[0]
        notes = [f"{quoted(sheet.table.header[spare[0]])} was taken as the count."]
    if column is not None:
        counts = sheet.numbers(column, "Enter how many people have this history, or 0.", whole=True)
        sheet.refuse(
            (counts < 0) | (counts % 1 > 0),
            "A count is a whole number, 0 or more. Correct it.",
            column,
        )
        # In a table of people, a "total" may add up each one's lists.
        if distinct or (counts != np.bitwise_count(history)).any():
            return counts, notes
    if "id" in sheet.roles:
        people = sheet.identities(sheet.roles["id"]) * (len(sheet) + 1) + _strata(sheet)
        _, same, times = np.unique(people, return_inverse=True, return_counts=True)
        message = (
            "These rows have the same id, and each row must be one person. Merge or correct them."
        )
        sheet.refuse((times[same] > 1) & (people >= 0), message, sheet.roles["id"])
    return np.ones(len(sheet)), notes


def _strata(sheet: Sheet) -> Ints:
    if "stratum" not in sheet.roles:
        return np.zeros(len(sheet), dtype=np.intp)
    return sheet.filled_categories(sheet.roles["stratum"]).codes


def from_columns(sheet: Sheet, columns: Sequence[int]) -> Rows:
    lists = [sheet.table.header[column] for column in columns]
    check_lists(lists, sheet.table.name)
    history = _bits(sheet, columns)
    counts, notes = _counts(sheet, history, columns)
    return Rows(lists, history, counts, np.arange(len(sheet)), notes)


def from_strings(sheet: Sheet) -> Rows:
    """A spreadsheet drops the leading zeros of 001, so short histories get them back."""
    column = sheet.roles["history"]
    found = sheet.filled_categories(column)
    digits = [re.sub(r"[\s'\"_,;-]", "", name) for name in found.names]
    bad = np.array([not re.fullmatch("[01]+", text) for text in digits])
    sheet.refuse(
        bad[found.codes], "A history is a 1 or a 0 for each list, such as 101. Correct it.", column
    )
    length = max(map(len, digits))
    if any(text[0] == "0" and len(text) > 1 for text in digits):
        short = np.array([len(text) < length for text in digits])
        sheet.refuse(
            short[found.codes], f"Other histories have {length} digits. Correct it.", column
        )
    lists = [f"list {n + 1}" for n in range(length)]
    check_lists(lists, sheet.table.name)
    history = np.array([int(text.zfill(length)[::-1], 2) for text in digits])[found.codes]
    counts, notes = _counts(sheet, history, [])
    return Rows(lists, history, counts, np.arange(len(sheet)), notes)


def _matched(lists: Sequence[str], people: Ints, on: Ints, source: Ints) -> Rows:
    """From each appearance of a person on a list."""
    _, first, person = np.unique(people, return_index=True, return_inverse=True)
    history = np.zeros(len(first), dtype=np.intp)
    np.bitwise_or.at(history, person, 1 << on)
    repeats = np.bincount(on, minlength=len(lists)) - (
        history[:, None] >> np.arange(len(lists)) & 1
    ).sum(0)
    notes = [
        f"{quoted(name)} repeats an id {counted(int(times), 'time')}; each person counts once."
        for name, times in zip(lists, repeats, strict=True)
        if times
    ]
    return Rows(lists, history, np.ones(len(first)), source[first], notes)


def appearances(sheet: Sheet, marks: Sequence[int]) -> Sheet:
    """If every person has a row for every list, the one column of `marks` says where they are."""
    people, lists = sheet.identities(sheet.roles["id"]), sheet.categories(sheet.roles["list"])
    if len(marks) == 1 and len(sheet) == (people.max() + 1) * len(lists.names):
        return sheet.without(_bits(sheet, marks) == 0)
    return sheet


def from_appearances(sheet: Sheet, *, ids_by_stratum: bool) -> Rows:
    people = sheet.identities(sheet.roles["id"])
    lists = sheet.filled_categories(sheet.roles["list"])
    sheet.refuse(
        people < 0,
        "It is empty. Enter the code by which this person is matched.",
        sheet.roles["id"],
    )
    check_lists(lists.names, sheet.table.name)
    if (
        not ids_by_stratum
        and np.unique([people, _strata(sheet)], axis=1).shape[1] > people.max() + 1
    ):
        raise InputError(
            f"{sheet.table.name}: some ids occur in several strata. If they are the same people, "
            "use no stratum. If each stratum numbers its own, choose the stratum's column.",
            python_hint='In Python, give stratum="" or stratum="the header".',
        )
    order = sorted(
        lists.names, key=lambda name: re.sub(r"\d+", lambda m: m[0].zfill(9), name.casefold())
    )
    return _matched(
        order,
        people * (len(sheet) + 1) + _strata(sheet),
        lists.coded_as(order),
        np.arange(len(sheet)),
    )


def check_recognised(sheet: Sheet, rows: Rows, columns: Sequence[int]) -> None:
    """Refuse signs that the columns taken for lists are too few, or too many."""
    advice = "Choose the columns that are lists, each with 1 and 0 or yes and no."
    hint = "In Python, name them with lists=."
    unused = [name for name in sheet.others if sheet.table.position(name) not in columns]
    if (
        unused
        and (rows.count == 1).all()
        and (unlisted := rows.count[rows.history == 0].sum()) > 0.05 * rows.count.sum()
    ):
        raise InputError(
            f"{sheet.table.name}: {unlisted:,.0f} people are on none of {listed(rows.lists)}, so "
            f"another list may be among {listed(unused)}. {advice}",
            python_hint=hint,
        )
    for bit, name in enumerate(
        rows.lists if len(rows.lists) > 2 and (rows.count == 1).all() else ()
    ):
        if (rows.history >> bit & 1).sum() >= 30 and not (rows.history == 1 << bit).any():
            raise InputError(
                f"{sheet.table.name}: nobody is on {quoted(name)} alone, so it looks like a "
                f"question about the people, not a list. {advice}",
                python_hint=hint,
            )


def from_id_lists(ids: Mapping[str, Iterable[object]], name: str) -> Rows:
    """Codes match whatever their case or leading zeros."""
    check_lists(list(ids), name)
    people: dict[str, int] = {}
    pairs = []
    for position, (source, cells) in enumerate(ids.items()):
        if isinstance(cells, str) or not isinstance(cells, Iterable):
            raise InputError(f"Give {quoted(source)} as a list of ids.")
        if None in (codes := codes_of(map(cell_of, cells))):
            raise InputError(
                f"The ids of {quoted(source)} were saved as numbers and lost their last digits. "
                "Export them as text."
            )
        pairs += [
            (people.setdefault(loosely(code), len(people)), position) for code in codes if code
        ]
    person, on = np.array(pairs, dtype=np.intp).reshape(-1, 2).T
    return _matched(list(map(str, ids)), person, on, 0 * on)


def from_rounds(sheet: Sheet, columns: Sequence[int]) -> Rows:
    """Each round counts those it met by the earlier objects that they held.

    Someone who is met again later is in that round's count too, and is taken out of this one.
    """
    column = sheet.roles["round"]
    names = sheet.filled_categories(column)
    numbers = [re.findall(r"\d+", name) for name in names.names]
    turn = np.array([int(found[0][:9]) - 1 if len(found) == 1 else -1 for found in numbers])[
        names.codes
    ]
    message = (
        f"Number the rounds from 1 to {len(columns) + 1}, with a column for the object of each "
        "but the last."
    )
    sheet.refuse((turn < 0) | (turn > len(columns)), message, column)
    lists = [f"round {n + 1}" for n in range(turn.max() + 1)]
    check_lists(lists, sheet.table.name)
    held = _bits(sheet, columns, np.arange(len(columns))[:, None] < turn)
    history = held | 1 << turn
    counts, notes = _counts(sheet, history, columns)
    # Their last object before this round says where they were last counted.
    earlier = np.flatnonzero(held)
    rows = np.concatenate([np.arange(len(sheet)), earlier])
    history = np.concatenate([history, held[earlier]])
    counts = np.concatenate([counts, -counts[earlier]])
    _, cell = np.unique(_strata(sheet)[rows] << MAX_LISTS | history, return_inverse=True)
    impossible = np.isin(np.arange(len(sheet)), rows[np.bincount(cell, counts)[cell] < 0])
    message = (
        "Later rounds met more people with these objects than were given them. Check these counts."
    )
    sheet.refuse(impossible, message, sheet.roles.get("count"))
    return Rows(lists, history, counts, rows, notes)
