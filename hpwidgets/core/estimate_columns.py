"""Which column of a table of estimates is which."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

from hpwidgets.core.errors import InputError, listed, quoted
from hpwidgets.core.estimate_headers import EXPECTED, NAMES, meaning, other_level
from hpwidgets.core.numbers import as_text, readings, split_estimate, split_range
from hpwidgets.core.table import Table, plain_words

# Each field, and the roles that can fill it, best first.
_FIELDS = {
    "name": NAMES,
    "estimate": ("estimate", "figure"),
    **{key: (key,) for key in ("lower", "upper", "interval", "se", "confidence", "rationale")},
    **{key: (key,) for key in ("level", "half", "shared_survey", "prior_median", "year")},
}
_LAST_RESORT = {"lower": ("least",), "upper": ("most",), "interval": ("range",)}
_MAY_REPEAT = ("name", "rationale", "year")
# These take "SE" or "set" for a word in some other phrase too easily.
_PLAIN_ONLY = ("se", "site", "range", "least", "most")


def find_columns(table: Table, named: Mapping[str, str | None]) -> tuple[dict[str, int], list[int]]:
    """Each field's column, and the columns that tell sites and populations apart."""
    if unknown := set(named) - {*_FIELDS, "site"}:
        raise InputError(f"columns= has no key {listed(unknown)}. Use {', '.join(_FIELDS)}, site.")
    chosen = {key: table.position(name) for key, name in named.items() if name is not None}
    by_role = _by_role(table, set(chosen.values()))
    columns = {key: position for key, position in chosen.items() if key != "site"}

    def fill(fields: Mapping[str, tuple[str, ...]]) -> None:
        for key, roles in fields.items():
            candidates = next((by_role[role] for role in roles if by_role[role]), [])
            if key in named or not candidates:
                continue
            if len(candidates) > 1 and key not in _MAY_REPEAT:
                raise InputError(
                    f"{table.name}: the columns {listed(table.header[c] for c in candidates)} "
                    f"could each hold the {key}. Rename or remove those that do not.",
                    python_hint=f'In Python, choose with columns={{"{key}": "the header"}}.',
                )
            columns[key] = candidates[0]

    fill(_FIELDS)
    if not columns.keys() & {"lower", "upper", "interval", "se"}:
        fill(_LAST_RESORT)
    if "estimate" not in columns:
        raise InputError(f"{table.name}: no column holds the estimates. {EXPECTED}")
    # "95% CI" merged over two columns leaves the second without a header.
    after = columns.get("interval", len(table.header)) + 1
    if table.header[after : after + 1] == ("",) and _holds_numbers(table, after):
        columns |= {"lower": columns.pop("interval"), "upper": after}

    spare = [c for c in by_role[None] if c not in columns.values() and _holds_words(table, c)]
    if "name" not in columns and "name" not in named and spare:
        columns["name"] = spare.pop(0)
    for position in by_role["comment"]:  # "Note" is also French for a score.
        key = "confidence" if _holds_numbers(table, position) else "rationale"
        if key not in named and (key == "confidence" or "confidence" in columns):
            columns.setdefault(key, position)
    _check_levels(table, columns)
    if "site" in named:
        return columns, [chosen["site"]] if "site" in chosen else []
    # A column of census counts may be headed "population" too.
    counts = [c for c in by_role["site"] if "pop" in plain_words(table.header[c])]
    sites = [c for c in by_role["site"] if c not in counts or _holds_words(table, c)]
    return columns, sites + [
        c for c in spare if _groups_rounds(table, c, columns.get("name"), sites)
    ]


def _by_role(table: Table, taken: set[int]) -> dict[str | None, list[int]]:
    """Where a role has a plain header, columns that only mention it are set aside."""
    meanings = {c: meaning(header) for c, header in enumerate(table.header) if c not in taken}
    plain = {found.role for found in meanings.values() if found.plain}
    by_role: dict[str | None, list[int]] = defaultdict(list)
    for position, found in meanings.items():
        role = found.role
        if found.also_quantity and any(split_estimate(as_text(r[position])) for r in table.rows):
            role = "estimate"
        elif not found.plain and (role in plain or role in _PLAIN_ONLY):
            role = None
        by_role[role].append(position)
    return by_role


def _groups_rounds(table: Table, position: int, name: int | None, sites: list[int]) -> bool:
    """Whether a column of unknown meaning cuts the rows into sets that repeat the methods."""
    if name is None:
        return False
    rows = [(tuple(r[c] for c in sites), r[position], r[name]) for r in table.rows]
    sizes = Counter(row[:2] for row in rows)
    in_sets = Counter((site, method) for site, _, method in set(rows))
    return min(sizes.values()) > 1 and sum(count > 1 for count in in_sets.values()) > 1


def _holds_words(table: Table, position: int) -> bool:
    cells = (row[position] for row in table.rows)
    return any(isinstance(c, str) and c and not readings(c) and not split_range(c) for c in cells)


def _holds_numbers(table: Table, position: int) -> bool:
    return all(readings(as_text(row[position])) for row in table.rows)


def _check_levels(table: Table, columns: dict[str, int]) -> None:
    """Refuse intervals that are not 95% ones, and scores that are not out of 100."""
    stated = [
        (table.header[columns[key]], level)
        for key in ("estimate", "lower", "upper", "interval")
        if key in columns
        and (level := other_level(table.header[columns[key]], is_limit=key != "estimate"))
    ]
    if "level" in columns:
        position = columns.pop("level")
        levels = {as_text(row[position]) for row in table.rows} - {"", "95", "95%", "0.95", "0,95"}
        stated += [(table.header[position], level) for level in sorted(levels)]
    if stated:
        raise InputError(
            f"{table.name}, column {quoted(stated[0][0])}: it states a level of "
            f"{quoted(stated[0][1])}, and the model needs 95% intervals. Convert the limits or "
            'give standard errors. If the column holds confidence scores, name it "score".'
        )
    header = table.header[columns["confidence"]] if "confidence" in columns else ""
    numbers = re.findall(r"(?<!\d)\d{1,3}(?!\d)", header)
    if "100" not in numbers and any(2 < int(number) <= 20 for number in numbers):
        raise InputError(
            f"{table.name}, column {quoted(header)}: scores must run from 0 to 100. Convert them, "
            'and name the column "score".'
        )
