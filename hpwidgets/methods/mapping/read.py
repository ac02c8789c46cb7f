"""`read_hot_spots`: a row for each place, with its count or range."""

from dataclasses import dataclass

import numpy as np

from hpwidgets.core.arrays import Bools, Floats, Ints
from hpwidgets.core.errors import InputError, check_whole, listed
from hpwidgets.core.estimate import paragraphs
from hpwidgets.core.numbers import NumberStyle, split_range
from hpwidgets.core.recipes import Made, recorded
from hpwidgets.core.rounding import counted
from hpwidgets.core.sheet import Role, Sheet, read_sheet
from hpwidgets.core.table import Source
from hpwidgets.core.unknown import LOOKS_CODED, far_codes

_NUMBER = r"( (count|number|estimate|est|size|n))?"
_WHO = r"(fsw|sw|msm|pwid|idu|tgw?|kp|people|est\w*|peak|day|size|count|number|range|n)"
ROLES = {
    "low": Role(
        "the low end of each range",
        [rf"(low|lower|lowest|min|minimum|minimo|bas){_NUMBER}", rf"{_WHO} (low|min)"],
        whole=True,
    ),
    "high": Role(
        "the high end of each range",
        [rf"(high|higher|highest|upper|max|maximum|maximo|haut){_NUMBER}", rf"{_WHO} (high|max)"],
        whole=True,
    ),
    "count": Role(
        "the people counted at each place",
        [
            "(head |people |peak )?count(ed)?|people|effectif|conteo|contagem",
            "n|number|nombre|size|estimate|range",
        ],
        whole=True,
    ),
    "kind": Role(
        "the kind of place",
        ["((hot ?)?spot |venue |site )?(type|kind|typology|tipo)|stratum|strata"],
    ),
    "chance": Role(
        "each place's chance of selection", ["(selection |inclusion )?(chance|probability|prob)|pi"]
    ),
    "name": Role(
        "each place's name or code",
        ["((hot ?)?spot|venue|site|place|lieu|sitio)( (name|id|code))?|id|name|nom"],
    ),
}


@dataclass(frozen=True, eq=False, repr=False)
class HotSpots(Made):
    """By place; NaN where it has no figure. No name or location is kept.

    `measured` is a count or, if none were made, the middle of a range whose half is `doubt`.
    `guide` is the middle of an informant's range, where counts check those.
    """

    measured: Floats
    doubt: Floats
    guide: Floats | None
    kind: Ints
    kinds: tuple[str, ...]
    chance: Floats
    columns: tuple[str, ...]
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return round(float((1 / self.chance[self.visited]).sum()))

    @property
    def visited(self) -> Bools:
        return ~np.isnan(self.measured)

    @property
    def summary(self) -> str:
        what = "There are ranges or counts for" if self.doubt.any() else "People were counted at"
        guided = " Informants' ranges guide the rest." * (self.guide is not None)
        return (
            f"{what} {self.visited.sum():,} of {counted(len(self), 'hot spot')}: "
            f"{np.nansum(self.measured):,.0f} in all, from {listed(self.columns)}.{guided}"
        )

    def __repr__(self) -> str:
        return "\n".join([self.summary, *self.notes])

    def _repr_html_(self) -> str:
        return paragraphs(self.summary, *self.notes)


def _figures(sheet: Sheet, role: str) -> Floats:
    """Two rows: the ends of each cell's range, such as 10-15, or its one number twice."""
    if role not in sheet.roles:
        return np.full((2, len(sheet)), np.nan)
    column, style = sheet.roles[role], NumberStyle([], whole=True)
    found = sheet.categories(column)
    read = [[style.read(end) for end in split_range(text) or (text, text)] for text in found.names]
    ends = np.array(
        [
            *([np.nan if isinstance(end, str) else end for end in pair] for pair in read),
            [np.nan] * 2,
        ]
    )[found.codes].T
    message = (
        "Enter a number of people or a range such as 10-15. Leave it empty if the place was not "
        "visited, and enter 0 if nobody was there."
    )
    sheet.refuse(
        (found.codes >= 0) & ~((ends[0] >= 0) & (ends[0] <= ends[1]) & (ends[1] < 1e7)),
        message,
        column,
    )
    coded = np.zeros(len(sheet), dtype=bool)
    coded[found.codes >= 0] = far_codes(ends[1, found.codes >= 0])
    sheet.refuse(coded, LOOKS_CODED, column)
    return np.asarray(ends)


@recorded
def read_hot_spots(
    source: "Source | Sheet",
    *,
    count: str | None = None,
    low: str | None = None,
    high: str | None = None,
    kind: str | None = None,
    chance: str | None = None,
    listed_in_all: int | None = None,
) -> HotSpots:
    """Read a row for each hot spot: its `count`, or an informant's `low` and `high`, or both.

    A row with no figure was not visited, and stands for the mean of its `kind`. If the table has
    only the visited ones, give each one's `chance` of selection, or how many are `listed_in_all`.
    """
    given = {"count": count, "low": low, "high": high, "kind": kind, "chance": chance}
    named = {role: header for role, header in given.items() if header is not None}
    sheet = _without_sums(
        read_sheet(source, "hot spots", ROLES, named, strict=True).without_row_numbers(named)
    )
    roles, notes = sheet.roles, list[str]()
    if ("low" in roles) != ("high" in roles) or not {"count", "low"} & roles.keys():
        sheet.column("high" if "low" in roles else "low" if "high" in roles else "count")
    counts = _figures(sheet, "count")
    ranges = np.array([_figures(sheet, "low")[0], _figures(sheet, "high")[1]])
    wrong = (ranges[0] > ranges[1]) | (np.isnan(ranges).sum(0) == 1)
    sheet.refuse(
        wrong, "A range needs both ends, and the low one first. Correct it.", roles.get("low")
    )
    guide = None if "chance" in roles else _guide(counts.mean(0), ranges.mean(0))
    if guide is None:
        counts = np.where(np.isnan(counts), ranges, counts)
    measured, doubt = counts.mean(0), np.nan_to_num(np.diff(counts, axis=0)[0] / 2)
    visited = ~np.isnan(measured)
    if not np.nansum(measured) > 0:
        raise InputError(
            f"{sheet.table.name} counts nobody. Enter the figures, or choose their column."
        )
    if "name" in roles:
        names = sheet.identities(roles["name"]) + 1
        again = (np.bincount(names)[names] > 1) & (names > 0)
        notes += map(
            str,
            sheet.problems(
                again,
                "These rows have one name. If they are one place, it is counted twice: keep one "
                "row.",
                roles["name"],
            ),
        )

    if listed_in_all is None:
        notes += _lost_rows(sheet)

    kinds: tuple[str, ...] = ("all",)
    codes = np.zeros(len(sheet), dtype=np.intp)
    if "kind" in roles and (not visited.all() or "chance" in roles):
        found = sheet.filled_categories(roles["kind"])
        kinds, codes = found.names, found.codes
    chances = _chances(sheet, visited, codes, listed_in_all)
    sampled = np.bincount(codes, chances < 1) > 0
    if thin := [
        name
        for name, few in zip(kinds, sampled & (np.bincount(codes, visited) < 2), strict=True)
        if few
    ]:
        raise InputError(
            f"{sheet.table.name}: fewer than two places of the kind {listed(thin)} were visited, "
            "so the others cannot be estimated. Merge that kind with a similar one, or use no "
            "kinds."
        )
    used = tuple(
        sheet.table.header[roles[role]] for role in ("count", "low", "high") if role in roles
    )
    return HotSpots(measured, doubt, guide, codes, kinds, chances, used, tuple(notes))


def _lost_rows(sheet: Sheet) -> list[str]:
    """With figures alone, a place that was not visited is an empty row, which readers skip."""
    figures = {sheet.roles.get(role) for role in ("count", "low", "high")}
    others = (c for c in range(len(sheet.table.header)) if c not in figures)
    if any((sheet.categories(column).codes >= 0).any() for column in others):
        return []
    lines, remedy = np.asarray(sheet.table.lines), "add a column that names every place"
    if len(gaps := lines[:-1][np.diff(lines) > 1] + 1):
        raise InputError(
            f"{sheet.table.name}, row {gaps[0]}: it is empty. If empty rows are places that were "
            f"not visited, {remedy}. If not, remove them."
        )
    return [
        "The table has figures alone, so empty rows at its start or end cannot be seen. If they "
        f"are places that were not visited, {remedy}."
    ] * bool(np.isfinite(_figures(sheet, "count" if "count" in sheet.roles else "low")).all())


def _without_sums(sheet: Sheet) -> Sheet:
    """Less subtotals, and a last row with no name whose figure is the sum of the others."""
    sums = sheet.totals_in(0, sheet.roles.get("name"), sheet.roles.get("kind"))
    if (
        "name" in sheet.roles
        and len(sheet) > 3
        and sheet.categories(sheet.roles["name"]).codes[-1] < 0
    ):
        figures = (
            sheet.readable(sheet.roles[role])[0] for role in ("count", "low") if role in sheet.roles
        )
        sums[-1] |= any(column[-1] == np.nansum(column[:-1][~sums[:-1]]) for column in figures)
    return sheet.without(sums)


def _guide(counted: Floats, said: Floats) -> Floats | None:
    """Informants' figures for every place, if counts can check them and some have no count."""
    checked = ~np.isnan(counted + said)
    if (
        checked.sum() < 3
        or not (np.isnan(counted) & ~np.isnan(said)).any()
        or not counted[checked].any()
    ):
        return None
    like_the_rest = counted * said[checked].sum() / counted[checked].sum()
    return np.where(np.isnan(said), np.nan_to_num(like_the_rest, nan=float(np.nanmean(said))), said)


def _chances(sheet: Sheet, visited: Bools, kind: Ints, listed_in_all: int | None) -> Floats:
    if "chance" in sheet.roles:
        if listed_in_all is not None:
            raise InputError(
                "Give each place's chance of selection, or the number listed in all; not both."
            )
        chances = sheet.numbers(sheet.roles["chance"], None)
        message = "A chance is above 0 and at most 1. Write one in four as 0.25."
        sheet.refuse(visited & ~((chances > 1e-6) & (chances <= 1)), message, sheet.roles["chance"])
        # Those that were selected and not reached are stood for by those that were.
        reached = np.bincount(kind, visited) / np.bincount(kind, chances > 0).clip(1)
        return np.where(visited, chances * reached[kind], 0.0)
    chances = (np.bincount(kind, visited) / np.bincount(kind))[kind]
    if listed_in_all is not None:
        check_whole(listed_in_all, "The number of hot spots listed in all", len(sheet), 10**7)
        chances *= len(sheet) / listed_in_all
    return np.asarray(chances)
