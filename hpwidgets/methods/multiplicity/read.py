"""`read_multiplicity`: the tables of a network survey to a checked sample."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from hpwidgets.core.arrays import Floats, Ints
from hpwidgets.core.errors import InputError, check_whole, listed, quoted
from hpwidgets.core.recipes import recorded
from hpwidgets.core.sheet import Named, Sheet, find_roles
from hpwidgets.core.table import Source, plain_words
from hpwidgets.methods.multiplicity.design import Design
from hpwidgets.methods.multiplicity.doubts import doubts
from hpwidgets.methods.multiplicity.frame import Frame
from hpwidgets.methods.multiplicity.reports import PEOPLE, Reports
from hpwidgets.methods.multiplicity.roles import ROLES, read_part, roles_of
from hpwidgets.methods.multiplicity.sample import MultiplicitySample

MAX_UNITS = 10_000_000
TABLES = {
    "units": ("unit", "stratum", "weight", "w"),
    "links": ("unit", "multiplicity", "person"),
    "frame": ("stratum", "size", "unit"),
    "all_links": ("unit", "person", "stratum"),
}
Given: TypeAlias = "Source | Sheet | None"


@recorded
def read_multiplicity(
    units: Given = None,
    links: Given = None,
    frame: Given = None,
    *,
    frame_size: float | Mapping[str, float] | None = None,
    frame_totals: Mapping[str, float] | None = None,
    sampled: int | None = None,
    all_links: Given = None,
    with_replacement: bool = False,
    columns: Named | None = None,
) -> MultiplicitySample:
    """Read and check a sample of selection units, and the people that they reported.

    `units` has a row for each sampled unit, also those that reported nobody; without it, say how
    many were `sampled`. `links` has a row for each report, with the person's multiplicity.
    `frame` has a row for each stratum or each unit of the whole frame; or type its `frame_size`
    and its `frame_totals` of covariates. `columns` names headers that are not recognised.

    >>> read_multiplicity(links="unit,multiplicity\\nA,1\\nA,2\\nB,2", sampled=5, frame_size=50)
    5 units of 50 made 3 reports; 3 made none.
    """
    named = _checked_names(columns)
    sources = {"units": units, "links": links, "frame": frame, "all_links": all_links}
    sheets = {
        title: read_part(source, title, TABLES[title], named)
        for title, source in sources.items()
        if source is not None
    }
    if (listing := sheets.get("frame")) and "unit" in listing.roles and not named.get("size"):
        sheets["frame"] = replace(
            listing, roles={r: c for r, c in listing.roles.items() if r != "size"}
        )
    headers = {plain_words(name) for sheet in sheets.values() for name in sheet.table.header}
    if absent := [name for name in named.values() if name and plain_words(name) not in headers]:
        raise InputError(f"No table has a column {listed(absent)}. Check its spelling.")
    if with_replacement not in (True, False):
        raise InputError("with_replacement is True or False.")
    totals = _by_name(frame_totals, 'the frame totals by name, as in {"caseload": 23814}')
    size = dict(frame_size) if isinstance(frame_size, pd.Series) else frame_size
    known = Frame(sheets.get("frame"), size, totals)
    unit_sheet, link_sheet = sheets.get("units"), sheets.get("links")
    if link_sheet is None and not (unit_sheet and "w" in unit_sheet.roles):
        raise InputError(
            'Give the table of reports, or a table of units with a column "w" that holds each '
            "unit's sum of 1 / multiplicity."
        )

    count, reporter = _units_and_reporters(unit_sheet, link_sheet, sampled)
    if link_sheet:
        _check_nothing_is_ignored(unit_sheet, link_sheet, named)
    design = _design(unit_sheet, count, known, with_replacement)
    if not with_replacement:  # Where each draw has an id of its own.
        known.check_lists(unit_sheet or link_sheet)
    reports = None if link_sheet is None else _reports(link_sheet, reporter, design)
    sample = MultiplicitySample(design, unit_sheet, reports, known, sheets.get("all_links"), ())
    _check_census(sample)
    return replace(sample, problems=tuple(doubts(sample)))


def read_multiple_frames(
    people: Source, sizes: Mapping[str, float], *, columns: Named | None = None
) -> MultiplicitySample:
    """Samples from overlapping lists: a row for each person, with their list and multiplicity.

    The multiplicity is the number of lists that they are on, and `sizes` each list's length.
    """
    sheet = read_part(people, "people", ("list", "multiplicity", "weight"), _checked_names(columns))
    sizes = _by_name(sizes, 'the length of each list by name, as in {"clinic": 400}')
    units = replace(sheet, roles={**sheet.roles, "stratum": sheet.column("list")})
    frame = Frame(None, sizes, {})
    design = _design(units, len(sheet), frame, with_replacement=False)
    stated = _multiplicities(sheet, len(sizes), "lists")
    reports = Reports(sheet, np.arange(len(sheet)), stated, np.full(len(sheet), -1))
    return MultiplicitySample(design, units, reports, frame, None, ())


def _by_name(values: object, what: str) -> dict[Any, Any]:
    if not (values is None or isinstance(values, Mapping | pd.Series)):
        raise InputError(f"Give {what}.")
    return {} if values is None else dict(values.items())


def _checked_names(columns: Named | None) -> Named:
    what = f"the headers of any of {listed(ROLES)}, as a dictionary"
    if not set(named := _by_name(columns, what)) <= set(ROLES):
        raise InputError(f"Give {what}.")
    return {role: "" if name is None else str(name) for role, name in named.items()}


def _check_nothing_is_ignored(units: Sheet | None, links: Sheet, named: Named) -> None:
    roles = [role for role in ("stratum", "weight") if not (units and role in units.roles)]
    # Beside a table of units, a weight among the reports is a person's body weight.
    for role, column in find_roles(links.table, roles_of(roles), named).items():
        if (role == "stratum" or units is None) and len(links.categories(column).names) > 1:
            raise InputError(
                f"{links.table.name} has a column {quoted(links.table.header[column])}. If it is "
                f"{ROLES[role].holds}, it belongs in a table of all sampled units. If not, choose "
                f"no {role} column.",
                python_hint=f'In Python, that is columns={{"{role}": ""}}.',
            )


def _check_census(sample: MultiplicitySample) -> None:
    """In a census, each person's shares add up to about 1."""
    if not sample.design.unsampled_share.any() and sample.w(PEOPLE).sum() < 0.7 * (
        sample.seen(PEOPLE) or 0
    ):
        raise InputError(
            "The frame has no more units than the sample, yet people are tied to many units "
            "outside it. The frame is every unit that could have been drawn. Correct it."
        )


def _units_and_reporters(
    units: Sheet | None, links: Sheet | None, sampled: int | None
) -> tuple[int, Ints]:
    """How many units were sampled, and the position among them of each report's."""
    if units is not None and sampled not in (None, len(units)):
        raise InputError(
            f"{units.table.name} lists {len(units):,} units, and {quoted(sampled)} are said to be "
            "sampled. List every sampled unit, also those that reported nobody."
        )
    if links is None:
        assert units is not None
        if "unit" in units.roles:
            _check_unit_ids(units)
        return len(units), np.empty(0, dtype=np.intp)
    reporters = links.identities(column := links.column("unit"))
    links.refuse(reporters < 0, "It is empty. Enter the unit on each of its rows.", column)
    if units is None:
        if sampled is None:
            raise InputError(
                "Units that reported nobody count too. Give the table of sampled units, or say "
                "how many were sampled.",
                python_hint="In Python, that is units= or sampled=.",
            )
        check_whole(
            sampled, "The number of units sampled", int(reporters.max(initial=0)) + 1, MAX_UNITS
        )
        return sampled, reporters
    _check_unit_ids(units)
    position = links.matched(column, units, units.roles["unit"])
    message = f"This unit is not in {units.table.name}. Correct the id, or add the unit there."
    links.refuse(position < 0, message, column)
    return len(units), position


def _check_unit_ids(units: Sheet) -> None:
    ids = units.identities(column := units.column("unit"))
    units.refuse(ids < 0, "It is empty. Enter an id, or remove a row that is no unit.", column)
    message = (
        "These ids are repeated. List each sampled unit once, or give each draw of a unit that "
        "was drawn twice an id of its own."
    )
    units.refuse(np.bincount(ids)[ids] > 1, message, column)


def _design(units: Sheet | None, count: int, frame: Frame, with_replacement: bool) -> Design:
    if not count:
        raise InputError("The table of units has no rows. List every sampled unit.")
    strata = None
    if units and "stratum" in units.roles:
        strata = units.filled_categories(units.roles["stratum"])
    stratum = strata.codes if strata else np.zeros(count, dtype=np.intp)
    names, drawn = strata.names if strata else ("all",), np.bincount(stratum)
    sizes = frame.sizes(strata.names if strata else None)
    if (
        sizes is not None
        and (over := (drawn > sizes) & (not with_replacement) | (sizes == 0)).any()
    ):
        first = int(over.argmax())
        where = f" in the stratum {quoted(names[first])}" * (len(names) > 1)
        message = (
            f"{drawn[first]:,} units were sampled{where}, out of only {sizes[first]:,.0f}. The "
            "frame size counts every unit that could have been drawn. Correct it."
        )
        if units and strata:
            units.refuse(stratum == first, message, units.roles["stratum"])
        raise InputError(message)
    if units and "weight" in units.roles:
        weight = units.numbers(column := units.roles["weight"])
        message = "A weight is how many units this one stands for, so it is 1 or more."
        units.refuse(weight < 1, message, column)
        if sizes is not None:
            mean = (np.bincount(stratum, weight) / drawn)[stratum]
            even = (np.bincount(stratum, np.abs(weight - mean)) < 1e-6)[stratum]
            message = (
                "These weights are not the frame size over the number sampled. Correct one of "
                "them, or choose no weight column."
            )
            units.refuse(
                even & (np.abs(mean * (drawn / sizes)[stratum] - 1) > 0.05), message, column
            )
    elif sizes is None:
        raise InputError(
            "The size of the frame is needed: how many units the sample was drawn from. Type it, "
            'add a frame table, or give the units a column "weight".',
            python_hint="In Python, that is frame_size= or frame=.",
        )
    else:
        weight = (sizes / drawn)[stratum]
    return Design(stratum, weight, names, sizes, with_replacement)


def _multiplicities(sheet: Sheet, most: float, what: str) -> Floats:
    stated = sheet.answers(
        column := sheet.column("multiplicity"),
        f"Enter how many {what} this person is tied to, or remove a row that is no person.",
    )
    if problems := [
        *sheet.problems(stated < 1, "It is below 1. Count the one that reported them too.", column),
        *sheet.problems(
            stated > most, f"It is more than the {most:,.0f} {what} there are. Correct it.", column
        ),
    ]:
        raise InputError(problems)
    return stated


def _reports(links: Sheet, unit: Ints, design: Design) -> Reports:
    most = np.inf if design.frame_sizes is None else design.frame_sizes.sum()
    stated = _multiplicities(links, most, "units")
    if "person" not in links.roles:
        return Reports(links, unit, stated, np.full(len(links), -1))
    person = links.identities(column := links.roles["person"])
    named = person >= 0
    pairs = person * len(design) + unit
    if (np.diff(np.sort(pairs[named])) == 0).any():
        message = "One unit reports the same person twice. Remove the repeat."
        links.refuse(named & pd.Index(pairs).duplicated(keep=False), message, column)
    if not design.with_replacement:
        message = (
            "More sampled units report this person than their multiplicity allows. Raise it or, "
            "if units number their people separately, choose no person column."
        )
        times = np.bincount(person + 1)[person + 1]
        links.refuse(
            named & (times > _greatest(person, stated)), message, links.roles["multiplicity"]
        )
    return Reports(links, unit, stated, person)


def _greatest(person: Ints, values: Floats) -> Floats:
    """For each report, the greatest value among its person's."""
    greatest = np.full(person.max(initial=0) + 2, -np.inf)
    np.maximum.at(greatest, person, values)
    return greatest[person]
