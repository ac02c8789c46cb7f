"""`read_rds`: a survey file to a linked and checked `Survey`."""

from collections.abc import Sequence

from hpwidgets.core.errors import InputError, Problem, listed
from hpwidgets.core.numbers import ANSWERS, PLAIN, as_text
from hpwidgets.core.recipes import recorded
from hpwidgets.core.rounding import counted
from hpwidgets.core.table import Source, Table, count_named, grids_of, plain_words, table_in
from hpwidgets.methods.rds import checks
from hpwidgets.methods.rds.columns import (
    EXPECTED,
    Columns,
    Named,
    find_columns,
    names_in,
    survey_header_score,
)
from hpwidgets.methods.rds.links import Links, link
from hpwidgets.methods.rds.rdsat import is_rdsat, rdsat_table
from hpwidgets.methods.rds.survey import Survey


@recorded
def read_rds(
    source: Source,
    *,
    id: str | None = None,
    coupon: str | None = None,
    issued: Sequence[str] | None = None,
    recruiter: str | None = None,
    degree: str | None = None,
    date: str | None = None,
    site: str | None = None,
    coupons_given: str | None = None,
    day_first: bool | None = None,
    sheet: str | None = None,
) -> Survey:
    """Read a survey from any table or an RDSAT file, link it, and check it.

    Links come from `coupon` (the one a person came with) and `issued` (those they were given),
    or from `id` and `recruiter`. A column that is not named is recognised from its header; ""
    says that there is none. Naming `site` keeps links within each site. `coupons_given` says
    who got coupons, where there are no `issued` columns.

    If any link is in doubt, it raises `InputError`. Other faults go in `survey.problems`.

    >>> read_rds("id,recruiter_id,network_size\\n1,,12\\n2,1,5\\n3,2,8")
    3 people from 1 seed; the deepest wave is 2.
    """
    named: Named = {
        **{"id": id, "coupon": coupon, "issued": issued, "recruiter": recruiter, "degree": degree},
        **{"date": date, "site": site, "coupons_given": coupons_given},
    }
    return survey_in(*survey_table(source, named, sheet), day_first)


def survey_table(
    source: Source, named: Named, sheet: str | None = None, *, any_header: bool = False
) -> tuple[Table, Named, list[Problem]]:
    """The table, the columns known so far, and any problems with the file as a whole."""
    name, grids = grids_of(source)
    if grids and is_rdsat(name, grids[0]):
        table, coupons, problems = rdsat_table(name, grids[0])
        header = table.header
        fixed = {
            "id": header[0],
            "degree": header[1],
            "coupon": header[2],
            "issued": header[3 : 3 + coupons],
        }
        return table, fixed | {role: n for role, n in named.items() if n is not None}, problems
    wanted = [name for names in names_in(named).values() for name in names]

    def header_score(cells: Sequence[str]) -> int:
        known = survey_header_score(cells) + count_named(cells, wanted)
        # A row with no number in it can head a table. A person's row must never be shown as one.
        wordy = any_header and all(isinstance(PLAIN.read(cell), str) for cell in cells)
        return 2 * known or int(wordy and sum(map(bool, cells)) > 1)

    return table_in(name, grids, sheet, header_score, EXPECTED).without_totals(), named, []


def survey_in(
    table: Table, named: Named, file_problems: Sequence[Problem], day_first: bool | None = None
) -> Survey:
    columns = find_columns(table, named)
    site = columns.one("site")
    sites = ["" if site is None else as_text(row[site]) for row in table.rows]
    links = link(table, columns, sites, sites_named=bool(named.get("site")))
    problems, notes = [*file_problems, *links.problems], list(links.notes)
    sizes = days = None
    if (degree := columns.one("degree")) is None:
        notes.append("No column of network sizes was found. The recruitment models need none.")
    else:
        sizes, found = checks.network_sizes(table, degree, links)
        problems += found
    if (date := columns.one("date")) is not None:
        days, found = checks.interview_dates(table, date, links, day_first)
        problems += found
    if len(names := {plain_words(name): name for name in sites if name}) > 1:
        plain = [plain_words(name) for name in sites]
        crossings = sum(r >= 0 and plain[r] != plain[row] for row, r in enumerate(links.recruiter))
        advice = (
            f"Since {counted(crossings, 'link crosses', 'links cross')} between them, they are "
            "analysed as one network."
            if crossings
            else "Nobody recruited across them, so analyse one site at a time."
        )
        notes.append(f"The file holds {len(names)} sites: {listed(names.values())}. {advice}")
    given = _coupons_given(table, columns, links)
    rows = range(len(table.rows))
    limit = _coupon_limit(table, columns, links)
    return Survey(
        table, columns, links, sizes, days, given, limit, tuple(problems), tuple(notes), rows
    )


def _coupon_limit(table: Table, columns: Columns, links: Links) -> int | None:
    if links.issued or (column := columns.one("coupons_given")) is None:
        return max(links.issued or [0]) or None
    counts = [PLAIN.read(row[column]) for row in table.rows]
    most = max((count for count in counts if not isinstance(count, str)), default=0)
    return int(most) if most > 1 else None  # A 1 may only mean "yes".


def _coupons_given(table: Table, columns: Columns, links: Links) -> list[bool] | None:
    column = columns.one("coupons_given")
    if column is None:
        return None if links.issued is None else [count > 0 for count in links.issued]
    answers = [
        ANSWERS.get(plain_words(n)) if isinstance(n := PLAIN.read(row[column]), str) else n > 0
        for row in table.rows
    ]
    # In a column that holds no 0, a blank is how "none" is written.
    if False not in answers:
        answers = [
            False if row[column] == "" else a for row, a in zip(table.rows, answers, strict=True)
        ]
    recruiters = set(links.recruiter)
    answers = [True if row in recruiters else answer for row, answer in enumerate(answers)]
    if unread := [row for row, answer in enumerate(answers) if answer is None]:
        message = "Enter how many coupons this person was given, or yes or no."
        raise InputError([table.problem(unread, message, column)])
    return [bool(answer) for answer in answers]
