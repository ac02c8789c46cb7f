"""How a panel scored a site's estimates, and everything that was changed afterwards."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import zip_longest
from typing import Self

from hpwidgets.core.estimate_rows import EstimateRow
from hpwidgets.core.numbers import as_text
from hpwidgets.methods.triangulation.prior import PRIOR_LABELS
from hpwidgets.study.triangulation import ESTIMATE_LABELS, SETTING_LABELS, Triangulation

ONE_EDIT = timedelta(seconds=20)
"""Changes to one cell within this time, as a slider makes, are recorded as one."""


@dataclass(frozen=True)
class Votes:
    """On one estimate, sorted so that nobody's can be followed.

    `checks` are each question's yeses.
    """

    name: str
    scores: tuple[float, ...]
    reasons: tuple[str, ...] = ()
    checks: tuple[tuple[str, int], ...] = ()


@dataclass(frozen=True)
class Round:
    """`priors` are each participant's median and 75th percentile."""

    participants: int
    votes: tuple[Votes, ...]
    priors: tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Change:
    time: str
    what: str
    before: str
    after: str
    reason: str = ""


@dataclass(frozen=True)
class Scoring:
    """`locked` is the work as the panel left it, before anyone saw its consensus."""

    rounds: tuple[Round, ...]
    locked: Triangulation
    locked_at: str
    changes: tuple[Change, ...] = ()

    def noting(self, before: Triangulation, after: Triangulation, reason: str = "") -> Self:
        changes, time = list(self.changes), now()
        for what, old, new in differences(before, after):
            last = changes[-1] if changes else None
            # The steps of a slider are one change, but a trial that is taken back stays on record.
            dragged = last and (last.what, last.reason, reason) == (what, "", "")
            if last and dragged and last.time >= now(less=ONE_EDIT) and last.before != new:
                old = changes.pop().before
            changes.append(Change(time, what, old, new, reason))
        return replace(self, changes=tuple(changes))


def now(less: timedelta = timedelta()) -> str:
    return (datetime.now(UTC) - less).strftime("%Y-%m-%d %H:%M:%S UTC")


def _cells(work: Triangulation) -> dict[str, str]:
    cells = {"Quantity": str(work.scale)}
    cells |= {f"The {label}": as_text(getattr(work, key)) for key, label in SETTING_LABELS.items()}
    return cells | {
        f"The prior's {label}": as_text(getattr(work.prior, key))
        for key, label in PRIOR_LABELS.items()
    }


def _pairs(
    before: Triangulation, after: Triangulation
) -> Iterator[tuple[EstimateRow | None, EstimateRow | None]]:
    """By place if there are as many, and else by name."""
    if len(before.estimates) == len(after.estimates):
        yield from zip(before.estimates, after.estimates, strict=True)
        return
    for name in dict.fromkeys(row.name for row in (*before.estimates, *after.estimates)):
        yield from zip_longest(
            *([row for row in work.estimates if row.name == name] for work in (before, after))
        )


def differences(before: Triangulation, after: Triangulation) -> Iterator[tuple[str, str, str]]:
    """What differs, with its old and new text."""
    for old, new in _pairs(before, after):
        if old is None or new is None:
            shown = [
                "" if row is None else f"{as_text(row.estimate)}, score {as_text(row.confidence)}"
                for row in (old, new)
            ]
            yield f"The row {(old or new or EstimateRow()).name}", shown[0], shown[1]
            continue
        for key, label in ESTIMATE_LABELS.items():
            if getattr(old, key) != getattr(new, key):
                what = label if key == "name" else f"{label} of {new.name}"
                yield what, as_text(getattr(old, key)), as_text(getattr(new, key))
    was = _cells(before)
    yield from (
        (what, was[what], text) for what, text in _cells(after).items() if text != was[what]
    )
