"""A survey as arrays in interview order, and one of its variables as an outcome."""

import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from hpwidgets.core.arrays import Bools, Floats, Ints
from hpwidgets.core.errors import InputError, check_choice, listed, quoted
from hpwidgets.core.numbers import PLAIN
from hpwidgets.core.rounding import counted
from hpwidgets.core.unknown import far_codes
from hpwidgets.methods.rds.survey import Survey, level_name

if TYPE_CHECKING:
    import pandas as pd

MAX_LEVELS = 30
_SLIP_DAYS = 30
MOST_CODES = 10
"""A column of up to this many whole numbers is taken to hold codes, not amounts."""
CLASSES = 3
MISSING_DEGREE = {"largest": "the largest in the survey", "median": "the median of their group"}
_ORDERS = {
    "rows": "The survey has no dates, so its rows are taken to be in interview order.",
    "waves": "The survey has no dates, and its rows are not in interview order, so the waves "
    "stand in for time. Add the interview dates if you have them.",
}
Level = int | float | str


@dataclass(frozen=True, eq=False, repr=False)
class Outcome:
    """`values` has a column for each level, or one of amounts; a row that is not `known` is 0.

    `classes` are the levels, or thirds of the amounts; -1 where the outcome is unknown.
    """

    name: str
    levels: tuple[Level, ...]
    values: Floats
    classes: Ints
    is_mean: bool = False

    @cached_property
    def known(self) -> Bools:
        return self.classes >= 0

    @cached_property
    def class_count(self) -> int:
        return int(self.classes.max()) + 1

    def column(self, level: object) -> int:
        names = [level_name(own).casefold() for own in self.levels]
        wanted = level_name(level).casefold()
        if wanted not in names:
            raise InputError(
                f"Nobody has {quoted(level)} in {quoted(self.name)}, which holds "
                f"{listed(self.levels)}. Choose one of those."
            )
        return names.index(wanted)


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """Everyone in the network, recruiters before their recruits. `kept` are those asked about.

    `rows` are their rows in the file. `recruiter` and `root` are positions in this order.
    """

    survey: Survey
    rows: Ints
    recruiter: Ints
    root: Ints
    wave: Ints
    degree: Floats
    kept: Bools
    order_caution: str
    cautions: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def recruits(self) -> Ints:
        return np.bincount(self.recruiter + 1, minlength=len(self) + 1)[1:]

    @property
    def label(self) -> str:
        """Tells surveys apart by their trees, however their files are named or sorted."""
        shape = np.sort(self.wave * len(self) + self.recruits).astype("<i8").tobytes()
        return self.survey.named(f"RDS {zlib.crc32(shape) >> 8:06X}")

    def series(self, name: str, values: Floats) -> "pd.Series[float]":
        """By id, in the file's order."""
        by_row = np.empty(len(self.survey.links.ids))
        by_row[self.rows] = values
        return self.survey.series(name, by_row.tolist())

    def with_degrees(
        self, missing: str, *, raised: bool = False, groups: Ints | None = None
    ) -> Self:
        """With a size for those who gave none; if `raised`, none is below the known contacts."""
        check_choice(missing, MISSING_DEGREE, "rule for a missing network size")
        degree, absent = self.degree.copy(), ~(self.degree > 0)
        if absent.all():
            raise InputError(
                f"{self.survey.table.name} has no network sizes, and people are weighted by them. "
                "Choose the column that says how many members each person knows.",
                python_hint='In Python, name it with read_rds(..., degree="the header").',
            )
        cautions = []
        if absent.any():
            degree[absent] = (np.max if missing == "largest" else np.median)(degree[~absent])
            if missing == "median" and groups is not None:
                for group in np.intersect1d(groups[absent], groups[~absent]):
                    given = self.degree[~absent & (groups == group)]
                    degree[absent & (groups == group)] = np.median(given)
            rule = "the median" if groups is None and missing == "median" else ""
            cautions.append(
                f"{counted(int(absent.sum()), 'network size')} of 0 or none became "
                f"{rule or MISSING_DEGREE[missing]}."
            )
        contacts = self.recruits + (self.recruiter >= 0)
        if raised and (low := int((degree < contacts).sum())):
            degree = np.maximum(degree, contacts)
            cautions.append(
                f"{counted(low, 'network size')} rose to the person's recruiter and recruits."
            )
        return replace(self, degree=degree, cautions=(*self.cautions, *cautions))

    def outcome(self, variable: str, *, mean: bool | None = None) -> Outcome:
        survey = self.survey
        name = survey.table.header[survey.table.position(variable)]
        column = survey.values(variable)
        answers = [column[row] for row in self.rows.tolist()]
        distinct = {answer for answer in answers if answer is not None}
        if not distinct:
            raise InputError(f"{quoted(name)} is empty for everyone. Choose another variable.")
        numbers = {answer for answer in distinct if not isinstance(answer, str)}
        if mean is None:
            codes = len(distinct) <= MOST_CODES and all(n.is_integer() for n in numbers)
            mean = bool(numbers) and not codes
        if not numbers and (mean or len(distinct) > MOST_CODES):
            self._check_amounts(name, answers, expected=mean)
        if mean:
            amounts = np.array(answers, dtype=float)
            answered = ~np.isnan(amounts)
            if (coded := self.rows[answered][far_codes(amounts[answered])]).size:
                message = (
                    'This looks like a code for "unknown", which would distort the mean. Clear it.'
                )
                raise InputError([survey.in_rows(coded.tolist(), message, name)])
            return amounts_outcome(name, amounts)
        answered = len(answers) - answers.count(None)
        if len(distinct) > MAX_LEVELS or (not numbers and len(distinct) > max(3, answered / 2)):
            raise InputError(
                f"{quoted(name)} has {len(distinct):,} different answers, which is too many to be "
                f"categories (at most {MAX_LEVELS}, and not one for each person). Group them."
            )
        levels = sorted(distinct, key=lambda a: a.casefold() if isinstance(a, str) else a)
        position: dict[object, int] = {level: n for n, level in enumerate(levels)}
        classes = np.array([position.get(answer, -1) for answer in answers])
        names = (int(n) if not isinstance(n, str) and n.is_integer() else n for n in levels)
        return Outcome(
            name, tuple(names), (classes[:, None] == np.arange(len(levels))) * 1.0, classes
        )

    def _check_amounts(
        self, name: str, answers: list[float | str | None], *, expected: bool
    ) -> None:
        """Refuse a column of numbers among which some words were typed."""
        is_word = {a: isinstance(PLAIN.read(a), str) for a in set(answers) if a is not None}
        words = [
            row for row, a in zip(self.rows.tolist(), answers, strict=True) if is_word.get(a or "")
        ]
        if words and (expected or sum(is_word.values()) < len(is_word) / 2):
            message = "This is not a number, so the column has no mean. Correct it, or clear it."
            raise InputError(
                [self.survey.table.problem(words, message, self.survey.table.position(name), 20)]
            )


def amounts_outcome(name: str, amounts: Floats) -> Outcome:
    known = np.sort(amounts[~np.isnan(amounts)])
    cuts = np.unique(known)
    if len(cuts) > CLASSES:
        cuts = np.unique(known[-(-np.arange(1, CLASSES + 1) * len(known) // CLASSES) - 1])
    classes = np.where(np.isnan(amounts), -1, np.searchsorted(cuts, amounts))
    return Outcome(name, ("mean",), np.nan_to_num(amounts)[:, None], classes, is_mean=True)


def checked_survey(survey: object) -> Survey:
    if not isinstance(survey, Survey):
        raise InputError("Give a survey. Read a file or a DataFrame with read_rds first.")
    return survey


def sample_of(survey: Survey) -> Sample:
    """Network sizes are as reported, until `with_degrees` has mended them."""
    links = checked_survey(survey).links
    recruiter, wave = np.array(links.recruiter), np.array(links.waves)
    everyone = np.arange(len(wave))
    kept = np.zeros(len(wave), dtype=bool)
    kept[survey.rows] = True
    times, caution = _times(survey, recruiter, wave)
    root = np.where(recruiter < 0, everyone, recruiter)
    # Nobody comes before their recruiter. Each pass looks twice as far up the tree.
    time = (times[1].astype(np.int64) << 32) + times[0]
    for _ in range(int(wave.max()).bit_length()):
        time, root = np.maximum(time, time[root]), root[root]
    rows = np.lexsort((wave, time))
    rows = rows[_in_network(survey, kept)[rows]]
    position = np.full(len(wave) + 1, -1)
    position[rows] = np.arange(len(rows))
    degree = np.array(survey.sizes or np.full(len(wave), np.nan))
    return Sample(
        survey,
        rows,
        position[recruiter[rows]],
        position[root[rows]],
        wave[rows],
        degree[rows],
        kept[rows],
        caution,
    )


def _times(survey: Survey, recruiter: Ints, wave: Ints) -> tuple[Ints, str]:
    """For each row, what breaks ties and then its time; and what is doubtful about them."""
    rows = np.arange(len(wave))
    days = np.array([day.toordinal() if day else 0 for day in survey.days or []] or 0 * wave)
    if len(np.unique(days[days > 0])) > 1:
        # One mistyped year must not carry a whole tree to the end.
        latest = np.zeros(len(days) + 1, dtype=int)
        np.maximum.at(latest, recruiter, days)
        days[(latest[:-1] > 0) & (days > latest[:-1] + _SLIP_DAYS)] = 0
        doubtful = int(((days == 0) | ((recruiter >= 0) & (days < days[recruiter]))).sum())
        caution = (
            f"For {counted(doubtful, 'person', 'people')} the date is missing or out of order, and "
            "became their recruiter's. The order matters here, so correct the dates."
        )
        return np.array([rows, days.clip(days[days > 0].min())]), caution * bool(doubtful)
    if (recruiter > rows).mean() < 0.05:
        return np.array([rows, 0 * rows]), _ORDERS["rows"]
    # The rows may be sorted by anything, so they must not break ties.
    return np.array([[zlib.crc32(code.encode()) for code in survey.links.ids], wave]), _ORDERS[
        "waves"
    ]


def _in_network(survey: Survey, kept: Bools) -> Bools:
    """A subgroup is weighted within its whole network, but another site is another network."""
    if not survey.separate_sites:
        return np.ones_like(kept)
    column = survey.columns["site"][0]
    sites = np.array([level_name(value) for value in survey.values(column)])
    if len(names := np.unique(sites[kept])) > 1:
        raise InputError(
            f"{survey.table.name} holds {len(names)} sites that did not recruit each other: "
            f"{listed(names)}. Weights cannot be compared between them, so take one at a time.",
            python_hint=f"In Python, use survey.where({quoted(column)}, {quoted(names[0])}). If "
            'they are one population, read the file with site="".',
        )
    return np.asarray(sites == names[0])
