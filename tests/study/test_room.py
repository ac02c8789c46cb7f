import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import hpwidgets as hp
from hpwidgets.study.room import Room


@pytest.fixture
def room(tmp_path, six):
    opened = Room(tmp_path / "room.sqlite")
    opened.load(hp.Study.of(six[:2]))
    opened.open_round()
    return opened


def enter(room, who, first, second=50, **more):
    form = {"score_0": str(first), "score_1": str(second)} | more
    return room.enter(who, str(room.round[0]), form)


def test_the_panels_medians_and_prior_make_the_consensus(room):
    for who, score, median in (("a", 20, 500), ("b", 70, 1000), ("c", 90, 2000)):
        enter(room, who, score, median=f"{median:,}", q75=str(2 * median))
    assert room.revealed() == ()
    with pytest.raises(hp.InputError):
        room.lock()
    room.reveal()
    room.lock()
    work = Room(room.path).site.triangulation
    assert [row.confidence for row in work.estimates] == [70, 50]
    assert (work.prior.median, work.prior.q75) == pytest.approx(
        (1000, 1000 * 2 ** np.sqrt(2)), 1e-3
    )


def test_a_wrong_or_late_entry_is_told_so_and_does_not_count(room):
    assert "from 0 to 100" in enter(room, "a", 700)[0]
    assert room.entry("a")["score_0"] == "700"
    first = str(room.round[0])
    room.reveal()
    with pytest.raises(hp.InputError, match="Nobody scored"):
        room.lock()
    room.open_round()
    with pytest.raises(hp.InputError, match="has closed"):
        room.enter("a", first, {"score_0": "70"})


def test_the_report_shows_every_round_and_later_change(room):
    enter(room, "a", 20, reason_0="<b>Duplicates</b>")
    room.reveal()
    room.open_round()
    enter(room, "a", 40)
    room.reveal()
    room.lock()
    with pytest.raises(hp.InputError, match="reason"):
        room.change(0, "90", " ")
    room.change(0, "90", "The ministry asked.")
    report = room.scored_study().report_file(".html").decode()
    for words in ("Round 1", "Round 2", "&lt;b&gt;Duplicates", "The ministry asked."):
        assert words in report


def test_a_change_that_is_taken_back_stays_on_record(room):
    enter(room, "a", 60)
    room.reveal()
    room.lock()
    for score in ("10%", "60"):
        room.change(0, score, "A trial")
    assert [change.after for change in room.site.scoring.changes] == ["10", "60"]


def test_unlocked_rounds_are_never_lost_to_another_file(room):
    enter(room, "a", 60)
    room.reveal()
    with pytest.raises(hp.InputError, match="still scoring"):
        room.load(room.study)
    room.discard()
    room.load(room.study)
    room.open_round()
    assert (room.round[1], room.entry("a")) == (1, {})


def test_a_prior_is_in_the_unit_that_the_form_shows(room, tmp_path):
    assert "number of people" in enter(room, "a", 60, median="20%", q75="30%")[0]
    other = Room(tmp_path / "other.sqlite")
    other.load(hp.Study.from_table(hp.data_path("prevalence_estimates.csv")))
    other.open_round()
    assert enter(other, "a", 60, median="0,5", q75="8%") == []
    other.reveal()
    assert other.revealed()[0].priors == ((0.005, 0.08),)


def test_a_room_of_format_1_goes_on_from_its_second_round(tmp_path):
    stored = (Path(__file__).parent / "formats" / "room1.sql").read_text(encoding="utf-8")
    with closing(sqlite3.connect(tmp_path / "old.sqlite")) as database:
        database.executescript(stored)
    room = Room(tmp_path / "old.sqlite")
    assert room.entry("b")["score_0"] == "80"
    room.reveal()
    assert len(room.revealed()) == 2
    room.lock()
    assert [row.confidence for row in room.site.triangulation.estimates] == [
        80,
        50,
    ]  # Of 60, 80, 90.
