"""`read_scale_up`: a survey's answers to "how many do you know?", and the groups of known size."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np

from hpwidgets.core.arrays import Bools, Floats
from hpwidgets.core.errors import InputError, check_between, listed, quoted
from hpwidgets.core.estimate import paragraphs
from hpwidgets.core.recipes import Made, recorded
from hpwidgets.core.rounding import counted
from hpwidgets.core.sheet import Role, Sheet, read_sheet
from hpwidgets.core.table import Source, plain_words
from hpwidgets.core.unknown import CODES
from hpwidgets.methods.scaleup.design import ROLES, Design

MAX_GROUPS = 200
KNOWN_ROLES = {
    "size": Role(
        "each group's size",
        [r"(known |population |group )?(size|total)|n|taille|tamano|tamanho|effectif"],
        whole=True,
    ),
    "group": Role(
        "each group's column in the survey",
        [r"(known )?(group|groupe|grupo|pop\w*)( name)?|name|nom|column|variable"],
    ),
}


@dataclass(frozen=True, eq=False, repr=False)
class Answers:
    """A table of counts of people known, with its rules for codes and for very large answers."""

    sheet: Sheet
    missing_codes: Sequence[float] | None = None
    top_code: float | None = None

    def as_given(self, name: str) -> Floats:
        """NaN where there is no answer."""
        sheet, column = self.sheet, self.sheet.table.position(name)
        if column in sheet.roles.values():
            raise InputError(
                f"{quoted(name)} is part of the survey's design. Choose a count of people known."
            )
        counts = sheet.numbers(column, None, whole=True)
        if self.missing_codes is None:
            message = (
                'This may be a code for "unknown", or a count. Say which codes mean unknown, '
                "or that none do (in Python, missing_codes=[99] or [])."
            )
            sheet.refuse(np.isin(counts, CODES), message, column)
        counts = np.where(np.isin(counts, self.missing_codes or []), np.nan, counts)
        sheet.refuse(
            counts < 0, "A count cannot be below 0. Correct it, or name it as a code.", column
        )
        return counts

    def counts(self, names: Iterable[str]) -> Floats:
        """A row for each name."""
        return np.minimum([self.as_given(name) for name in names], self.top_code or np.inf)

    def changed(self, names: Iterable[str]) -> list[str]:
        over = sum(int((self.as_given(name) > (self.top_code or np.inf)).sum()) for name in names)
        return [f"{counted(over, 'answer')} above {self.top_code:g} became that."] if over else []


@dataclass(frozen=True, eq=False, repr=False)
class ScaleUpSurvey(Made):
    """`known` has a row of answers for each of the `groups`, whose `sizes` are out of `total`."""

    answers: Answers
    design: Design
    groups: tuple[str, ...]
    sizes: Floats
    known: Floats
    total: float
    relations: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.answers.sheet)

    @property
    def others(self) -> list[str]:
        """The columns that could count a hidden group."""
        sheet, used = self.answers.sheet, {*self.groups, *self.relations}

        def holds_counts(name: str) -> bool:
            numbers, unread = sheet.readable(sheet.table.position(name))
            return bool(
                unread.mean() < 0.2 and (numbers == 0).mean() > 0.05 and not (numbers % 1 > 0).any()
            )

        return [name for name in sheet.others if name not in used and holds_counts(name)]

    @cached_property
    def _answered(self) -> tuple[Floats, Floats]:
        return np.nan_to_num(self.known), ~np.isnan(self.known) * self.sizes[:, None]

    def degrees_from(self, groups: Floats | Bools) -> Floats:
        """For each choice of groups, everyone's network size from those that they answered."""
        reported, sizes = (groups @ part for part in self._answered)
        return np.asarray(self.total * reported / np.where(sizes > 0, sizes, np.nan))

    @cached_property
    def degrees(self) -> Floats:
        """The sum over `relations` if there are any, and else from the known groups."""
        if self.relations:
            return np.asarray(self.answers.counts(self.relations).sum(0))
        return self.degrees_from(np.ones(len(self.groups)))

    @property
    def mean_degree(self) -> float:
        used = ~np.isnan(self.degrees)
        return float(np.average(self.degrees[used], weights=self.design.weights[used]))

    @property
    def summary(self) -> str:
        design, roles = self.design, self.answers.sheet.roles
        parts = [
            "weighted" if "weight" in roles else "not weighted",
            f"in {len(design.stratum):,} clusters" if "cluster" in roles else "not clustered",
            *[f"in {len(design.sizes):,} strata"] * ("stratum" in roles),
        ]
        source = (
            counted(len(self.relations), "relation")
            if self.relations
            else counted(len(self.groups), "known group")
        )
        return (
            f"{len(self):,} respondents: {', '.join(parts)}. By {source}, they know "
            f"{self.mean_degree:,.0f} people on average."
        )

    def __repr__(self) -> str:
        return self.summary

    def _repr_html_(self) -> str:
        return paragraphs(self.summary)


def checked_survey(survey: object) -> ScaleUpSurvey:
    if not isinstance(survey, ScaleUpSurvey):
        raise InputError("Give a survey. Read it with read_scale_up first.")
    return survey


def known_sizes(known: "Source | Sheet | Mapping[str, float]", total: float) -> dict[str, float]:
    if isinstance(known, Mapping):
        for name, size in known.items():
            check_between(size, f"The size of {quoted(name)}", 1, total - 1)
        return {str(name): float(size) for name, size in known.items()}
    sheet = read_sheet(known, "known", KNOWN_ROLES, {})
    column = sheet.column("size")
    named = sheet.roles.get("group", int(column == 0))
    if named >= len(sheet.table.header):
        raise InputError(
            f'{sheet.table.name} has only sizes. Add a column "group" that names each.'
        )
    sizes = sheet.numbers(column, "Enter the group's size, or remove the row.")
    names = sheet.filled_categories(named)
    sheet.refuse(
        (sizes < 1) | (sizes >= total),
        f"A size is a number of people, below the total of {total:,.0f}. Correct one.",
        column,
    )
    sheet.refuse(
        np.bincount(names.codes)[names.codes] > 1,
        "This group is listed twice. Keep one row.",
        named,
    )
    return {names.names[code]: size for code, size in zip(names.codes, sizes.tolist(), strict=True)}


@recorded
def read_scale_up(
    source: "Source | Sheet",
    known: "Source | Sheet | Mapping[str, float] | None",
    total: float,
    *,
    weight: str | None = None,
    cluster: str | None = None,
    stratum: str | None = None,
    relations: Sequence[str] = (),
    top_code: float | None = None,
    missing_codes: Sequence[float] | None = None,
) -> ScaleUpSurvey:
    """Read a survey with a row for each respondent, and a column for each group that they count.

    `known` gives the sizes of some groups by their columns, as a table or a dictionary. `total` is
    the population that those known belong to. With `relations`, a network's size is the sum of
    those columns instead. Answers above a `top_code` become that. Numbers such as 99 are refused
    until `missing_codes` lists those that mean unknown, or is empty.
    """
    check_between(total, "The total population", 100, 1e10)
    if top_code is not None:
        check_between(top_code, "The top code", 1, 1e6)
    if missing_codes is not None:
        missing_codes = np.atleast_1d(missing_codes).tolist()
        if not all(isinstance(code, Real) for code in missing_codes or ()):
            raise InputError("Give the codes for unknown as numbers, such as 98 and 99.")
    given = {"weight": weight, "cluster": cluster, "stratum": stratum}
    sheet = read_sheet(
        source, "survey", ROLES, {r: h for r, h in given.items() if h is not None}, strict=True
    )
    sizes = {} if known is None else known_sizes(known, total)
    if not (len(sizes) or len(relations)) or len(sizes) > MAX_GROUPS:
        raise InputError(
            f"Give the sizes of 1 to {MAX_GROUPS} known groups, or the columns of relations."
        )
    headers = {plain_words(name): name for name in sheet.table.header}
    if absent := [name for name in sizes if plain_words(name) not in headers]:
        raise InputError(
            f"{sheet.table.name} has no column for the known groups {listed(absent)}. Spell each "
            "as its column is headed, or remove it from the known groups."
        )
    groups = tuple(headers[plain_words(name)] for name in sizes)
    answers = Answers(sheet, missing_codes, top_code)
    counts = answers.counts(groups).reshape(len(groups), len(sheet))
    survey = ScaleUpSurvey(
        answers,
        Design.of(sheet),
        groups,
        np.array(list(sizes.values())),
        counts,
        total,
        tuple(sheet.table.header[sheet.table.position(name)] for name in np.atleast_1d(relations)),
    )
    if not np.nansum(survey.degrees * survey.design.weights) > 0:
        raise InputError(
            f"In {sheet.table.name}, nobody knows anyone of the known groups. Check those columns."
        )
    return survey
