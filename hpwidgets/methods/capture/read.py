"""`read_captures`: lists in any of their shapes, to counts by history."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import InputError, listed, quoted
from hpwidgets.core.rounding import counted
from hpwidgets.core.sheet import Role, Sheet, read_sheet
from hpwidgets.core.table import Source
from hpwidgets.methods.capture import shapes
from hpwidgets.methods.capture.captures import MAX_PEOPLE, Captures

MAX_STRATA = 200
ROLES = {
    "history": Role(
        "each history, such as 101",
        ["(capture )?(history|histories|pattern)|historique|histoire|historia"],
    ),
    "count": Role(
        "how many people have each history",
        [
            "counts?|n|freq(uency)?|frequence|effectif|nombre|frecuencia|cantidad|(number of "
            ")?(people|persons)",
            "total|number",
        ],
    ),
    "id": Role(
        "each person's code",
        [
            "((person|participant|unique|client|case|record) "
            ")?(id|code|uid|uic|identifier|identifiant)"
        ],
    ),
    "list": Role(
        "the list that a person appears on",
        ["(source|list|liste|lista|fuente|fonte)( name)?"],
    ),
    "round": Role("the round", ["round|wave|capture( round)?|occasion|tour|ronda|rodada"]),
    "stratum": Role(
        "the stratum", ["stratum|strata|strate|estrato", "site|city|town|ville|ciudad|cidade"]
    ),
}


def read_captures(
    source: "Source | Sheet | Mapping[str, Iterable[object]]",
    *,
    lists: Sequence[str] | None = None,
    count: str | None = None,
    history: str | None = None,
    id: str | None = None,
    list_name: str | None = None,
    round: str | None = None,
    stratum: str | None = None,
) -> Captures:
    """Read who is on which lists. Only the counts are kept, and never a person's row.

    The table has a column of yes and no for each list, with a row for each person or a `count`
    for each history; or a `history` such as 101; or an `id` and a `list_name` for each appearance;
    or a column of ids for each list; or object rounds. A dictionary of each list's ids will do
    too. A column that is not named is recognised from its header; "" says that there is none.

    >>> read_captures({"clinic": ["A1", "B2", "C3"], "outreach": ["b2", "D4"]})
    4 people on 2 lists ("clinic" 3, "outreach" 2); 1 is on more than one.
    """
    if isinstance(source, Mapping):
        rows = shapes.from_id_lists(source, "The dictionary")
        if len(rows.count) <= 2 and rows.notes:
            raise InputError(
                "A dictionary holds each list's ids. For columns of 1 and 0, give a DataFrame."
            )
        return _captures(rows, rows.count, "The dictionary")
    given = {
        "count": count,
        "history": history,
        "id": id,
        "list": list_name,
        "round": round,
        "stratum": stratum,
    }
    named = {role: header for role, header in given.items() if header is not None}
    sheet = read_sheet(source, "capture", ROLES, named, strict=True).without_row_numbers(named)
    sheet, rows = _rows(
        sheet.without(sheet.totals_in(sheet.roles.get("stratum"))),
        lists,
        stratum_named=bool(stratum),
    )
    whole = _captures(rows, rows.count, sheet.table.name)
    if "stratum" not in sheet.roles:
        return whole
    strata = sheet.filled_categories(sheet.roles["stratum"])
    if len(strata.names) > min(MAX_STRATA, len(whole) / 5):
        raise InputError(
            f"{sheet.table.name} has {len(strata.names):,} strata, too many for its people. Merge "
            "them, or use none."
        )
    parts = {
        name: _captures(
            rows,
            rows.count * (strata.codes[rows.source] == n),
            f"{sheet.table.name}, stratum {quoted(name)}",
        )
        for n, name in enumerate(strata.names)
    }
    return replace(whole, strata=parts if len(parts) > 1 else {})


def _rows(
    sheet: Sheet, lists: Sequence[str] | None, *, stratum_named: bool
) -> tuple[Sheet, shapes.Rows]:
    roles = sheet.roles
    if "history" in roles and lists is None:
        return sheet, shapes.from_strings(sheet)
    columns, notes = shapes.list_columns(sheet, lists)
    if lists is None and "id" in roles and ("list" in roles or ("round" in roles and not columns)):
        sheet = shapes.appearances(
            replace(sheet, roles={"list": roles.get("round", 0), **roles}), columns
        )
        return sheet, shapes.from_appearances(sheet, ids_by_stratum=stratum_named)
    candidates = columns if lists else list(map(sheet.table.position, sheet.others))
    if "round" in roles and columns:
        rows = shapes.from_rounds(sheet, columns)
    elif not roles and len(candidates) > 1 and all(_holds_ids(sheet, c) for c in candidates):
        headers = [sheet.table.header[c] for c in candidates]
        if all(
            _form(name) == _form(sheet.categories(c).names[-1])
            for name, c in zip(headers, candidates, strict=True)
        ):
            raise InputError(
                f"{sheet.table.name} begins with codes. Put each list's name above them."
            )
        rows = shapes.from_id_lists(
            dict(zip(headers, (sheet.cells[c] for c in candidates), strict=True)), sheet.table.name
        )
    else:
        rows = shapes.from_columns(sheet, columns)
        if lists is None:
            shapes.check_recognised(sheet, rows, columns)
    return sheet, replace(rows, notes=[*notes, *rows.notes])


def _form(code: str) -> str:
    return re.sub(r"\d", "0", re.sub(r"[^\W\d]", "a", code)) if re.search(r"\d\d", code) else code


def _holds_ids(sheet: Sheet, column: int) -> bool:
    found = sheet.categories(column)
    return len(found.names) > max(2, 0.7 * (found.codes >= 0).sum())


def _captures(rows: shapes.Rows, weights: Floats, name: str) -> Captures:
    counts = np.bincount(rows.history, weights, 2 ** len(rows.lists)).astype(float)
    notes = list(rows.notes)
    if counts[0]:
        notes.append(
            f"{counted(int(counts[0]), 'person', 'people')} on no list cannot have been seen, and "
            "were left out."
        )
    counts[0] = 0
    captures = Captures(tuple(rows.lists), counts, notes=tuple(notes))
    if empty := [
        source
        for source, size in zip(rows.lists, captures.shared.diagonal(), strict=True)
        if not size
    ]:
        raise InputError(
            f"{name}: nobody is on {listed(empty)}. Leave that list out, or check its column."
        )
    if counts.sum() > MAX_PEOPLE:
        raise InputError(
            f"{name} counts {counts.sum():,.0f} people, and the limit is {MAX_PEOPLE:,}. Check "
            "the counts."
        )
    return captures
