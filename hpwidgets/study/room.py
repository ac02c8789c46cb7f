"""A workshop's state, kept in SQLite so that a restart loses nothing."""

import json
import secrets
import sqlite3
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal

from hpwidgets.core.errors import InputError, check_whole, listed, printable
from hpwidgets.study.autosave import file_stem
from hpwidgets.study.ballots import LONGEST_TEXT, Ballot, Entry, read_score
from hpwidgets.study.scoring import Round, Scoring, now
from hpwidgets.study.site import Site
from hpwidgets.study.study import SUFFIX, Study

MAX_PARTICIPANTS, MAX_QUESTIONS = 500, 30
Stage = Literal["waiting", "open", "revealed", "locked"]
_SCHEMA = """
CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS rounds (
    id INTEGER PRIMARY KEY, study TEXT NOT NULL, site INTEGER NOT NULL, is_open INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS entries (
    round INTEGER NOT NULL, participant TEXT NOT NULL, entry TEXT NOT NULL,
    PRIMARY KEY (round, participant));
PRAGMA user_version = 1;
"""


class Room:
    """One study, of which one site is before the panel. Each change is committed as it is made."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            path.touch(0o600)
            self._database = sqlite3.connect(path)
            self._database.executescript(_SCHEMA)
        except (OSError, sqlite3.Error) as error:
            raise InputError(
                f"{path} cannot be used for the room ({error}). Name another with --room."
            ) from None
        self.study = Study.from_json(self.setting("study", Study().to_json()), path.name)

    def setting(self, name: str, first: str) -> str:
        """Its value, which is `first` if it has had none."""
        found = self._database.execute(
            "SELECT value FROM settings WHERE name = ?", [name]
        ).fetchone()
        if found is None:
            self.put(**{name: first})
        return str(found[0]) if found else first

    def put(self, **values: str) -> None:
        with self._database:
            self._database.executemany("REPLACE INTO settings VALUES (?, ?)", values.items())

    def secret(self, name: str) -> str:
        return self.setting(name, secrets.token_hex(24))

    @property
    def index(self) -> int:
        return int(self.setting("site", "0"))

    @property
    def site(self) -> Site:
        return self.study.sites[self.index]

    @property
    def ballot(self) -> Ballot:
        return Ballot(self.site)

    @property
    def _place(self) -> tuple[str, int]:
        return self.secret("loading"), self.index

    def _rounds(self) -> list[tuple[int, int]]:
        return self._database.execute(
            "SELECT id, is_open FROM rounds WHERE study = ? AND site = ? ORDER BY id", self._place
        ).fetchall()

    @property
    def round(self) -> tuple[int, int]:
        """The last round's id, and its number at this site; 0 if there has been none."""
        rounds = self._rounds()
        return (rounds[-1][0] if rounds else 0), len(rounds)

    @property
    def stage(self) -> Stage:
        rounds = self._rounds()
        return (
            "locked"
            if self.site.scoring
            else "waiting"
            if not rounds
            else "open"
            if rounds[-1][1]
            else "revealed"
        )

    @property
    def version(self) -> str:
        """It changes whenever a page should."""
        return f"{self.setting('saves', '0')} {self.index} {self.round[0]} {self.stage}"

    def _require(self, *stages: Stage) -> None:
        if self.stage not in stages:
            raise InputError(
                "That cannot be done at this stage. The page now shows where the room is."
            )

    def _keep(self, study: Study, **settings: str) -> None:
        self.put(
            study=study.to_json(indent=None),
            saves=str(int(self.setting("saves", "0")) + 1),
            **settings,
        )
        self.study = study

    def load(self, study: Study) -> None:
        """A study that was scored here is first saved beside the room's file."""
        begun = self._database.execute("SELECT site FROM rounds WHERE study = ?", self._place[:1])
        sites = (self.study.sites[index] for (index,) in begun)
        if unfinished := {site.name or "this site" for site in sites if not site.scoring}:
            raise InputError(
                f"The panel is still scoring {listed(sorted(unfinished))}. Lock or discard those "
                "rounds before you load another file. To go on, start without the file."
            )
        if not (ready := [n for n, site in enumerate(study.sites) if Ballot(site).questions]):
            raise InputError("That has no estimates to score.")
        if any(site.scoring for site in self.study.sites):
            self.study.save(
                self.path.with_name(
                    f"{file_stem(self.study.title, 'scored')}-{self.secret('loading')[:6]}{SUFFIX}"
                )
            )
        self._keep(study, site=str(ready[0]), loading=secrets.token_hex(24))

    def choose(self, index: int) -> None:
        self._require("waiting", "revealed", "locked")
        check_whole(index, "The site", 0, len(self.study.sites) - 1)
        self.put(site=str(index))

    def open_round(self) -> None:
        """Everyone starts from what they entered last time."""
        self._require("waiting", "revealed")
        self.site.triangulation.consensus()  # A fault in the table must not wait for the lock.
        if len(self.ballot.questions) > MAX_QUESTIONS:
            raise InputError(f"A panel can score at most {MAX_QUESTIONS} estimates at a site.")
        last, place = self.round[0], self._place
        with self._database:
            new = self._database.execute(
                "INSERT INTO rounds (study, site, is_open) VALUES (?, ?, 1)", place
            ).lastrowid
            self._database.execute(
                "INSERT INTO entries SELECT ?, participant, entry FROM entries WHERE round = ?",
                [new, last],
            )

    def entry(self, participant: str) -> Entry:
        return self._entries(self.round[0]).get(participant, {})

    def _entries(self, round_id: int) -> dict[str, Entry]:
        rows = self._database.execute(
            "SELECT participant, entry FROM entries WHERE round = ?", [round_id]
        )
        return {participant: json.loads(entry) for participant, entry in rows}

    def enter(self, participant: str, round_id: str, form: Mapping[str, str]) -> list[str]:
        """It is kept as typed. Returns what is wrong with it."""
        if self.stage != "open" or round_id != str(self.round[0]):
            raise InputError("This round has closed, so that was not saved.")
        entries, entry = self._entries(self.round[0]), self.ballot.kept(form)
        if participant not in entries and len(entries) >= MAX_PARTICIPANTS:
            raise InputError(f"The room is full: it takes {MAX_PARTICIPANTS} participants.")
        with self._database:
            self._database.execute(
                "REPLACE INTO entries VALUES (?, ?, ?)",
                [self.round[0], participant, json.dumps(entry)],
            )
        return self.ballot.faults(entry)

    @property
    def turnout(self) -> tuple[int, int]:
        """How many have begun, and how many have scored everything."""
        entries = [entry for entry in self._entries(self.round[0]).values() if entry]
        ballot = self.ballot
        return len(entries), sum(map(ballot.is_complete, entries))

    def reveal(self) -> None:
        self._require("open")
        round_id = self.round[0]
        with self._database:
            self._database.execute("UPDATE rounds SET is_open = 0 WHERE id = ?", [round_id])

    def revealed(self) -> tuple[Round, ...]:
        """The closed rounds. Nothing of an open one is given out."""
        closed = (round_id for round_id, is_open in self._rounds() if not is_open)
        return tuple(
            self.ballot.round_of([e for e in self._entries(round_id).values() if e])
            for round_id in closed
        )

    def discard(self) -> None:
        """The rounds stay in the file, but no longer belong to the study."""
        self._require("revealed")
        with self._database:
            self._database.execute(
                "UPDATE rounds SET study = '' WHERE study = ? AND site = ?", self._place
            )

    def lock(self) -> None:
        self._require("revealed")
        rounds = self.revealed()
        work = self.ballot.agreed(rounds[-1])
        work.consensus()
        self._keep(
            self.study.with_site(
                self.index,
                replace(self.site, triangulation=work, scoring=Scoring(rounds, work, now())),
            )
        )

    def change(self, row: int, score: str, reason: str) -> None:
        """A score after locking. The report lists it, with its reason."""
        self._require("locked")
        work, reason = self.site.triangulation, printable(reason[:LONGEST_TEXT])
        check_whole(row, "The estimate", 0, len(work.estimates) - 1)
        if not reason:
            raise InputError("Give the reason for the change. It goes in the report.")
        if (confidence := read_score(score)) is None:
            raise InputError("A score is a number from 0 to 100.")
        rows = list(work.estimates)
        rows[row] = replace(rows[row], confidence=confidence)
        (work := replace(work, estimates=tuple(rows))).consensus()
        self._keep(self.study.with_site(self.index, self.site.with_work(work, reason)))

    def scored_study(self) -> Study:
        """Only the locked sites, so that no report shows a consensus early."""
        self._require("locked")
        return replace(
            self.study, sites=tuple(site for site in self.study.sites if site.scoring), nations=()
        )
