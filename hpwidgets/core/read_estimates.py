"""A table of estimates to a list of `Estimate`."""

import warnings
from collections.abc import Mapping, Sequence

from hpwidgets.core.errors import InputError, InputWarning, Problem, describe, listed, quoted
from hpwidgets.core.estimate import Estimate
from hpwidgets.core.estimate_headers import EXPECTED, estimates_header_score
from hpwidgets.core.estimate_rows import FIGURES, EstimateRow, estimate_table, to_estimates
from hpwidgets.core.intervals import PYTHON_REMEDIES, contradiction, problem_with
from hpwidgets.core.numbers import Mark, readings
from hpwidgets.core.scales import LOG, LOGIT, NONE
from hpwidgets.core.table import Source, count_named, plain_words, read_table


def read_estimates(
    source: Source,
    *,
    site: str | None = None,
    sheet: str | None = None,
    columns: Mapping[str, str | None] | None = None,
    decimal: Mark | None = None,
) -> list[Estimate]:
    """Read estimates from CSV, TSV, xlsx, Stata or SPSS, a DataFrame, or pasted text.

    Columns are recognised from their headers. `columns` names the others, for example
    `{"estimate": "N hat"}`; `{"site": None}` ignores one. `site` keeps one site's rows.
    `decimal` says which mark is the decimal one, where a table does not show it.

    A row that contradicts itself raises `InputError`. A row whose interval cannot be used as it
    stands is returned unchanged, with an `InputWarning`; `triangulate` asks for a remedy.

    >>> read_estimates("method;estimate;interval\\nService;5 800;4927-6673")[0].upper
    6673.0
    """
    if decimal not in (None, ".", ","):
        raise InputError(f'decimal= is {quoted(decimal)}. Use "." or ",".')
    if not isinstance(columns or {}, Mapping):
        raise InputError('columns= takes a dictionary, such as {"estimate": "N hat"}.')
    named = dict(columns or {})

    def header_score(cells: Sequence[str]) -> int:
        return estimates_header_score(cells) + count_named(cells, named.values())

    table = read_table(source, sheet=sheet, header_score=header_score, expected=EXPECTED)
    found = estimate_table(table, named, decimal=decimal)
    rows = [r for r in found.rows if site is None or plain_words(r.site) == plain_words(str(site))]
    if not rows:
        sites = listed(dict.fromkeys(row.site for row in found.rows if row.site)) or "no sites"
        raise InputError(f"{table.name} has no site {quoted(site)}. It has {sites}.")

    estimates, refused = to_estimates(rows)
    unread = {problem.index for problem in refused}
    positive = not any(estimate.estimate <= 0 for estimate in estimates)
    likely_scale = NONE if not positive else LOGIT if found.in_percent else LOG
    flagged: list[Problem] = []
    for index, estimate in enumerate(estimates):
        if index not in unread and (problem := problem_with(estimate, index, likely_scale)):
            (refused if contradiction(estimate) else flagged).append(problem)
    if refused:
        ambiguous = any(readings(cell) for r in rows for cell in _unread_figures(r.row))
        raise InputError(
            sorted(refused + flagged, key=lambda problem: problem.index or 0),
            python_hint='In Python, decimal="." or "," names the decimal mark.' * ambiguous,
        )
    if flagged:
        warnings.warn(describe(tuple(flagged), PYTHON_REMEDIES), InputWarning, stacklevel=2)
    return estimates


def _unread_figures(row: EstimateRow) -> list[str]:
    return [cell for key in FIGURES if isinstance(cell := getattr(row, key), str)]
