"""Sites' census figures, from a table of their own or from columns beside the estimates."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from hpwidgets.core.errors import InputError, listed, quoted
from hpwidgets.core.estimate_rows import names_in
from hpwidgets.core.numbers import PLAIN, Cell, NumberStyle, as_percent, as_text, readings
from hpwidgets.core.table import Source, Table, is_total, matching, plain_words, read_table
from hpwidgets.study.site import Site

EXPECTED = 'Name the columns "site" and "adults"; "population", "region" and "urban" are optional.'
_COLUMNS = {
    "adults": [
        r"(census |total )?(adults?|adultes|adultos|women|men|femmes|hommes|denominator|census)"
        r"( (population|pop|aged|\d+))*"
    ],
    "urban": [
        r"((share|percent|pct|proportion) )?(urban|urbaine?|urban[oa])"
        r"( (share|percent|pct|proportion|population|pop|adults))*"
    ],
    "region": ["region|regiao", "province|provincia|zone|state"],
    "population": ["(key |target )?(population|poblacion|populacao)|kp|group"],
    "name": [r"(site|area|district|city|town|ville|sitio|ciudad)( name)?|name|nom"],
}
_NATION = r"(the |whole )?(nation(al|wide)?|nacional|country|pays|pais)( total)?|total national"
_POPULATIONS = {
    "FSW": r"fsw|sw|(female )?sex workers?|ps|mts",
    "MSM": r"msm|hsh|men who have sex with men",
    "PWID": r"pwid|idu|udi|people who inject( drugs)?",
    "TGW": r"tgw?|transgender( women)?",
}


def population_named(text: str) -> str:
    return next(
        (key for key, words in _POPULATIONS.items() if re.fullmatch(words, plain_words(text))),
        text.strip(),
    )


def typed_census(cells: Mapping[str, Cell]) -> dict[str, Any]:
    """The fields of a `Site` that these cells fill. A figure that is no number stays as text."""
    readers = {
        "population": lambda cell: population_named(as_text(cell)),
        "region": lambda cell: as_text(cell).strip(),
        "adults": NumberStyle([], whole=True).read,
        "urban": PLAIN.read,
    }
    return {key: read(cells[key]) for key, read in readers.items() if key in cells}


def place_of(site: Site) -> str:
    """Its name in plain words, less the population that tells it from its neighbour in a table."""
    place, _, last = site.name.rpartition(",")
    return plain_words(place if place and population_named(last) == site.population else site.name)


def _sums(cells: Sequence[Cell]) -> bool:
    first = plain_words(as_text(next(filter(None, cells), "")))
    return is_total(cells) or re.fullmatch(_NATION, first) is not None


def is_sum(site: Site) -> bool:
    return _sums([place_of(site)])


def _columns(table: Table) -> dict[str, int]:
    found = {key: matching(table.header, patterns) for key, patterns in _COLUMNS.items()}
    found["population"] = [  # A column of numbers under that name is a head count.
        c for c in found["population"] if not any(readings(as_text(row[c])) for row in table.rows)
    ]
    return {key: columns[0] for key, columns in found.items() if columns}


def _rival_denominators(table: Table) -> list[str]:
    """The headers that could each be the adults, if there are several."""
    found = [table.header[c] for c in matching(table.header, _COLUMNS["adults"])]
    return found if len(found) > 1 else []


def census_rows(table: Table) -> list[dict[str, Any]]:
    """For each row, the fields of a `Site` that it fills."""
    columns = _columns(table)
    rows = [{key: row[c] for key, c in columns.items() if row[c] != ""} for row in table.rows]
    for key in columns.keys() & {"region", "population"}:
        for row, name in zip(rows, names_in(table, columns[key]), strict=True):
            row.update({key: name} if name else {})
    own = (row for row, cells in zip(rows, table.rows, strict=True) if not _sums(cells))
    shares = [s for row in own if not isinstance(s := PLAIN.read(row.get("urban", "")), str)]
    if 1 < max(shares, default=0) <= 100 or "%" in table.header[columns.get("urban", 0)]:
        rows = [
            row | {"urban": as_percent(row["urban"])} if "urban" in row else row for row in rows
        ]
    rows = [typed_census(row) for row in rows]
    if rivals := _rival_denominators(table):
        return [row | {"adults": " or ".join(rivals)} for row in rows]
    return rows


def _areas(source: Source) -> list[Site]:
    def header_score(cells: Sequence[str]) -> int:
        found = {key for key, patterns in _COLUMNS.items() if matching(cells, patterns)}
        return len(found) * ("adults" in found)

    table = read_table(source, header_score=header_score, expected=EXPECTED, title="census")
    columns = _columns(table)
    if (named := columns.get("name", columns.get("region"))) is None:
        raise InputError(f"{table.name}: no column names the sites. {EXPECTED}")
    if rivals := _rival_denominators(table):
        raise InputError(
            f"{table.name}: {listed(rivals)} could each be the denominator. Keep one, named "
            '"adults", with a row for each population.'
        )
    style = NumberStyle((cell for row in table.rows for cell in row), hint=table.decimal_hint)
    others = {name: c for c, name in enumerate(table.header) if name and c not in columns.values()}
    areas = {}
    for n, (fields, cells) in enumerate(zip(census_rows(table), table.rows, strict=True)):
        numbers = {header: style.read(cells[c]) for header, c in others.items()}
        covariates = {key: cell for key, cell in numbers.items() if not isinstance(cell, str)}
        area = Site(as_text(cells[named]).strip(), **fields, covariates=covariates)
        if not (_sums(cells) or is_sum(area)):
            areas[n] = area
    keys = {n: (place_of(area), area.population) for n, area in areas.items()}
    counts = Counter(keys.values())
    if wrong := [n for n, key in keys.items() if not key[0] or counts[key] > 1]:
        raise InputError(
            [table.problem(wrong, "Each row needs a name of its own. Correct them.", named, 20)]
        )
    return list(areas.values())


def with_figures_of(site: Site, other: Site) -> Site:
    """With whatever census figures the other has."""
    given = {
        key: cell
        for key in ("population", "region", "adults", "urban")
        if (cell := getattr(other, key)) != ""
    }
    return replace(site, **given, covariates=site.covariates | other.covariates)


def with_census(sites: Sequence[Site], source: Source) -> tuple[Site, ...]:
    """Sites of the same name get these figures, and the others are added as areas without data.

    Every other column of numbers becomes a covariate.
    """
    areas, found = _areas(source), [site for site in sites if site != Site()]
    by_place: dict[str, list[int]] = defaultdict(list)
    for index, site in enumerate(found):
        by_place[place_of(site)].append(index)
    spelling = {plain_words(s.population): s.population for s in reversed((*found, *areas))}
    areas = [replace(area, population=spelling[plain_words(area.population)]) for area in areas]
    several = len(spelling.keys() - {""}) > 1
    for area in areas:
        there = {index: found[index].population for index in by_place[place_of(area)]}
        named = (area.population, *there.values())
        if several and not all(named):
            raise InputError(
                f"There are several populations, each with its own adults. Say which is meant at "
                f'{quoted(area.name)}, in the study and in a census column named "population".'
            )
        same = [index for index, name in there.items() if not several or name == area.population]
        for index in same:
            found[index] = with_figures_of(found[index], area)
        if not same:
            found.append(replace(area, name=area.name + f", {area.population}" * several))
    return tuple(found)
