"""What participants enter, and how a round of it becomes scores and a prior."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hpwidgets.core.errors import InputError, printable
from hpwidgets.core.numbers import PLAIN, as_percent
from hpwidgets.core.rounding import counted, rounded
from hpwidgets.core.scales import scale_named
from hpwidgets.methods.triangulation.prior import Prior
from hpwidgets.study.checklists import checklist
from hpwidgets.study.scoring import Round, Votes
from hpwidgets.study.site import Site
from hpwidgets.study.triangulation import PriorRow, Triangulation

LONGEST_TEXT = 300
Entry = Mapping[str, str]
"""A participant's form as typed: score_0, reason_0, check_0_0 and so on, median and q75."""


def read_score(text: str) -> float | None:
    score = PLAIN.read(text.strip().removesuffix("%"))
    return None if isinstance(score, str) or not 0 <= score <= 100 else score


@dataclass(frozen=True)
class Question:
    """An estimate to score, without its figure. `row` is its place in the site's table."""

    row: int
    name: str
    note: str
    checks: tuple[str, ...]


@dataclass(frozen=True)
class Ballot:
    site: Site

    @cached_property
    def questions(self) -> list[Question]:
        """A row that has been left out is not put to the panel."""
        functions = {analysis.key: analysis.function for analysis in self.site.analyses}
        return [
            Question(
                n,
                row.name or f"Estimate {n + 1}",
                row.rationale,
                checklist(row.name, functions.get(row.analysis, "")),
            )
            for n, row in enumerate(self.site.triangulation.estimates)
            if row.estimate != "" and row.confidence != 0
        ]

    def kept(self, form: Entry) -> dict[str, str]:
        """Only this ballot's fields, cut to length."""
        keys = ["median", "q75"]
        for question in self.questions:
            keys += [f"score_{question.row}", f"reason_{question.row}"]
            keys += [f"check_{question.row}_{n}" for n in range(len(question.checks))]
        return {key: text for key in keys if (text := printable(form.get(key, "")[:LONGEST_TEXT]))}

    @property
    def unit(self) -> str:
        return {"log": "people", "logit": "%"}.get(self.site.triangulation.scale, "")

    def _score(self, entry: Entry, row: int) -> float | None:
        return read_score(entry.get(f"score_{row}", ""))

    def _prior(self, entry: Entry) -> Prior:
        scale = self.site.triangulation.scale
        typed = {key: entry.get(key, "") for key in ("median", "q75")}
        if scale == "logit":
            typed = {key: as_percent(text) for key, text in typed.items()}
        prior = PriorRow.read(typed, whole=scale == "log").prior(scale)
        if scale == "log" and ("%" in "".join(typed.values()) or (prior.median or 1) < 1):
            raise InputError("Give your best guess as a number of people, and not as a share.")
        return prior

    def faults(self, entry: Entry) -> list[str]:
        found = [
            f"{question.name}: a score is a number from 0 to 100."
            for question in self.questions
            if f"score_{question.row}" in entry and self._score(entry, question.row) is None
        ]
        try:
            self._prior(entry)
        except InputError as error:
            found += [
                str(problem).replace("median", "best guess").replace(" or a plausible range", "")
                for problem in error.problems
            ]
        return found

    def is_complete(self, entry: Entry) -> bool:
        return all(self._score(entry, question.row) is not None for question in self.questions)

    def round_of(self, entries: Sequence[Entry]) -> Round:
        """Whatever is blank or wrong in an entry is passed over."""
        votes, priors = [], []
        for question in self.questions:
            row = question.row
            scored = [
                (score, entry)
                for entry in entries
                if (score := self._score(entry, row)) is not None
            ]
            checks = tuple(
                (text, sum(f"check_{row}_{n}" in entry for _, entry in scored))
                for n, text in enumerate(question.checks)
            )
            reasons = sorted(filter(None, (entry.get(f"reason_{row}", "") for entry in entries)))
            votes.append(
                Votes(
                    question.name,
                    tuple(sorted(score for score, _ in scored)),
                    tuple(reasons),
                    checks,
                )
            )
        for entry in entries:
            try:
                prior = self._prior(entry)
            except InputError:
                continue
            priors += (
                [(prior.median, prior.q75)]
                if prior.median is not None and prior.q75 is not None
                else []
            )
        return Round(len(entries), tuple(votes), tuple(sorted(priors)))

    def agreed(self, last: Round) -> Triangulation:
        """Each score is the panel's median. The prior adds their disagreement to their doubt.

        Both are taken robustly, so that one slip of a zero does not decide it. Bounds stay.
        """
        work, rows = self.site.triangulation, list(self.site.triangulation.estimates)
        if unscored := [votes.name for votes in last.votes if not votes.scores]:
            raise InputError(f"Nobody scored {', '.join(unscored)}. Run another round.")
        for question, votes in zip(self.questions, last.votes, strict=True):
            given = counted(len(votes.scores), "score")
            reason = f"{question.note} (Median of the panel's {given}.)".strip()
            rows[question.row] = replace(
                rows[question.row], confidence=float(np.median(votes.scores)), rationale=reason
            )
        prior = work.prior
        if last.priors:
            scale = scale_named(work.scale)
            medians, uppers = scale.forward(np.array(last.priors).T)
            centre = np.median(medians)
            spread = np.hypot(np.median(uppers - medians), np.median(np.abs(medians - centre)))
            median, q75 = (
                rounded(float(scale.inverse(value)), 4) for value in (centre, centre + spread)
            )
            reason = f"Pooled from the panel's {counted(len(last.priors), 'prior')}."
            prior = PriorRow(median, q75, lower=prior.lower, upper=prior.upper, rationale=reason)
        return replace(work, estimates=tuple(rows), prior=prior)
