"""Rows of estimates as entered, mistakes and all, and the `Estimate`s that they make."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import nan
from typing import Any

from hpwidgets.core.errors import Fix, InputError, Problem, printable, quoted
from hpwidgets.core.estimate import MAX_ESTIMATES, Estimate, Origin
from hpwidgets.core.estimate_columns import find_columns
from hpwidgets.core.estimate_headers import says_percent
from hpwidgets.core.intervals import LEAVE_OUT, MISSING_ESTIMATE
from hpwidgets.core.numbers import (
    PLAIN,
    Cell,
    Mark,
    NumberStyle,
    as_percent,
    as_text,
    is_blank,
    split_estimate,
    split_range,
    why_unread,
)
from hpwidgets.core.table import Table, plain_words

FIGURES = ("estimate", "lower", "upper", "se", "prior_median")
_SUMMARY = re.compile(
    r"((grand |sub ?)?total|sum|consensus|overall|pooled|combined|final|prior|mean|median|average"
    r"|moyenne|mediane|consenso|promedio|mediana|media)"
    r"( (of|the|all|estimates?|methods|size|value|result|figure|pse|des|de|estimations?))*"
)
_NO = {"no", "n", "false", "0", "non", "nao"}


@dataclass(frozen=True)
class EstimateRow:
    """The fields of an `Estimate`. A figure that could not be read as a number is still text."""

    name: str = ""
    estimate: Cell = ""
    lower: Cell = ""
    upper: Cell = ""
    confidence: Cell = 100.0
    rationale: str = ""
    se: Cell = ""
    half: str = ""
    shared_survey: str = ""
    prior_median: Cell = ""
    loadings: tuple[float, ...] = ()
    analysis: str = ""


@dataclass(frozen=True)
class SitedRow:
    row: EstimateRow
    site: str
    origin: Origin


@dataclass(frozen=True)
class EstimateTable:
    rows: tuple[SitedRow, ...]
    in_percent: bool


def check_count(count: int, name: str) -> None:
    if count > MAX_ESTIMATES:
        raise InputError(
            f"{name} has {count:,} rows, and the limit is {MAX_ESTIMATES:,}. "
            "A table of estimates has one row for each study, not for each person."
        )


def read_rows(
    typed: Sequence[Mapping[str, Cell]],
    *,
    decimal: Mark | None = None,
    hint: Mark | None = None,
    whole: bool = False,
) -> list[EstimateRow]:
    """Read the numbers in rows of cells by field, in the one style that the rows share."""
    records = [_parted(cells) for cells in typed]
    figures = (record.get(key, "") for record in records for key in FIGURES)
    style = NumberStyle(figures, decimal=decimal, hint=hint, whole=whole)
    rows = []
    for record in records:
        score = record.pop("confidence", 100.0)
        loadings: Any = record.pop("loadings", ())
        fields: dict[str, Any] = {
            key: style.read(cell) if key in FIGURES else as_text(cell)
            for key, cell in record.items()
        }
        rows.append(EstimateRow(**fields, confidence=_score(score), loadings=tuple(loadings)))
    return rows


def _score(cell: Cell) -> Cell:
    score = PLAIN.read(as_text(cell).strip().removesuffix("%"))
    return cell if isinstance(score, str) and score else score


def _parted(cells: Mapping[str, Cell]) -> dict[str, Cell]:
    """Give the limits cells of their own, if they came in one or beside the estimate."""
    record = dict(cells)
    interval = record.pop("interval", "")
    limits: Sequence[str] | None = None
    if is_blank(record.get("upper", "")):
        if is_blank(interval):
            interval = record.get("lower", "")
        parts = split_estimate(as_text(record.get("estimate", "")))
        if parts and is_blank(interval):
            record["estimate"], *limits = parts
        elif not is_blank(interval):
            limits = split_range(as_text(interval)) if "interval" in cells else _dashed(interval)
            record["lower"] = interval
    if limits:
        percent = as_text(record.get("estimate", "")).endswith("%")
        record["lower"], record["upper"] = map(as_percent, limits) if percent else limits
    return record


def _dashed(cell: Cell) -> tuple[str, str] | None:
    """A range typed where a lower limit belongs; there, "2,5" is a number."""
    return split_range(cell) if isinstance(cell, str) and re.search(r"\d\D*[-–t]", cell) else None


def estimate_table(
    table: Table,
    named: Mapping[str, str | None],
    *,
    decimal: Mark | None = None,
) -> EstimateTable:
    """The rows of a table whose header names the columns, each with its site."""
    check_count(len(table.rows), table.name)
    columns, site_columns = find_columns(table, named)
    headers = {key: table.header[position] for key, position in columns.items()}
    for limit in ("lower", "upper"):
        headers.setdefault(limit, headers.get("interval", ""))
    headers = {key: header for key, header in headers.items() if header}

    typed = [{key: cells[position] for key, position in columns.items()} for cells in table.rows]
    if all(is_blank(record.get("confidence", "")) for record in typed):
        typed = [record | {"confidence": 100.0} for record in typed]
    if any(says_percent(headers.get(key, "")) for key in ("estimate", "lower", "upper")):
        typed = [_as_percents(record) for record in typed]
    elif says_percent(headers.get("se", "")) and not any("%" in str(r["estimate"]) for r in typed):
        raise InputError(
            f"{table.name}, column {quoted(headers['se'])}: give standard errors in the same "
            "units as the estimates, not as a percentage of them."
        )
    in_percent = any("%" in as_text(record["estimate"]) for record in typed)
    for record in typed:  # Text copied from a web page brings no-break spaces.
        record["name"] = printable(as_text(record.get("name", "")))
    years = _filled_down(as_text(record.pop("year", "")) for record in typed)
    rows = read_rows(typed, decimal=decimal, hint=table.decimal_hint)
    sited = (
        SitedRow(row, site, Origin(table.name, line, headers))
        for (row, site), line in zip(
            _by_round(rows, _sites(table, site_columns), years), table.lines, strict=True
        )
    )
    return EstimateTable(tuple(sited), in_percent)


def _as_percents(record: dict[str, Cell]) -> dict[str, Cell]:
    parted = _parted(record)
    return {key: as_percent(cell) if key in FIGURES else cell for key, cell in parted.items()}


def _filled_down(cells: Iterable[str]) -> list[str]:
    """A blank repeats the cell above, as under merged cells."""
    above = ""
    return [above := cell or above for cell in cells]


def names_in(table: Table, position: int) -> list[str]:
    """Filled down, and each spelt as it was first."""
    spelling: dict[str, str] = {}
    names = _filled_down(as_text(cells[position]) for cells in table.rows)
    return [spelling.setdefault(plain_words(name), name) for name in names]


def _sites(table: Table, positions: Iterable[int]) -> list[str]:
    columns = [names_in(table, position) for position in positions]
    varying = [names for names in columns if len(set(names)) > 1] or columns
    if not varying:
        return [""] * len(table.rows)
    combined = [", ".join(filter(None, names)) for names in zip(*varying, strict=True)]
    return next((names for names in varying if len(set(names)) == len(set(combined))), combined)


def _by_round(
    rows: Sequence[EstimateRow], sites: Sequence[str], years: Sequence[str]
) -> Iterable[tuple[EstimateRow, str]]:
    """If two years have several estimates each, years are kept apart; else they join the name."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for site, year in zip(sites, years, strict=True):
        counts[site][year] += 1
    rounds = {site for site, count in counts.items() if sum(n > 1 for n in count.values()) > 1}
    for row, site, year in zip(rows, sites, years, strict=True):
        if len(counts[site]) == 1 or not year:
            yield row, site
        elif site in rounds:
            yield row, f"{site} {year}".strip()
        else:
            yield replace(row, name=f"{row.name} ({year})".strip()), site


def to_estimates(sited: Sequence[SitedRow]) -> tuple[list[Estimate], list[Problem]]:
    """An `Estimate` for every row, and the problems with cells that could not be taken."""
    scores = [entry.row.confidence for entry in sited if not isinstance(entry.row.confidence, str)]
    as_fractions = max(scores, default=0) <= 1 and any(0 < score < 1 for score in scores)
    estimates, problems = [], []
    for index, entry in enumerate(sited):
        row = entry.row
        numbers: dict[str, Any] = {
            key: nan if isinstance(cell := getattr(row, key), str) else cell
            for key in (*FIGURES, "confidence")
        }
        half: Any = row.half.lower() if row.half.lower() in ("upper", "lower") else None
        estimates.append(
            Estimate(
                row.name or f"Estimate {index + 1}",
                **numbers,
                rationale=row.rationale,
                half=half,
                shared_survey="" if _is_no(row.shared_survey) else row.shared_survey,
                site=entry.site,
                loadings=row.loadings,
                origin=entry.origin,
            )
        )
        problems += [
            Problem(message, entry.origin.place(row.name, key), index, key, fixes)
            for key, message, fixes in _cell_faults(row, as_fractions)
        ]
    return estimates, problems


def _is_no(text: str) -> bool:
    return is_blank(text) or plain_words(text) in _NO


def _cell_faults(
    row: EstimateRow, as_fractions: bool
) -> Iterable[tuple[str, str, tuple[Fix, ...]]]:
    score = row.confidence
    if score == 0:
        return
    if row.estimate == "":
        yield "estimate", MISSING_ESTIMATE, (LEAVE_OUT,)
    elif isinstance(score, str):
        found = f"{quoted(score)} is not a score" if score else "The score is missing"
        yield "confidence", f"{found}. Enter one from 0 (not used) to 100 (fully trusted).", ()
    elif as_fractions:
        meant = round(100 * score, 10)
        message = (
            f"Scores run from 0 to 100, and none here is above 1. Write {score:g} as {meant:g}."
        )
        yield "confidence", message, (Fix(f"It means {meant:g}", {"confidence": meant}),)
    if _SUMMARY.fullmatch(plain_words(row.name)):
        message = (
            "This looks like a summary of the other rows. Leave it out (score 0) or rename it."
        )
        yield "name", message, (LEAVE_OUT,)
    for key in FIGURES:
        if isinstance(cell := getattr(row, key), str) and cell:
            yield key, *why_unread(cell, key)
