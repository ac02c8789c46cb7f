"""However a file is damaged, the end is a result or an InputError."""

import json
import random
from contextlib import suppress
from pathlib import Path

import pytest

import hpwidgets as hp
from hpwidgets.core.table import Upload
from hpwidgets.study import records

CELLS = ["", "0", "-1", "1e400", "2.5", "1,5", "many", "50%", "10-5", "=1+1", "<b>", "Total"]
HOUSEHOLDS, KNOWN = (hp.data_path(f"district_{n}_simulated.csv") for n in ("households", "known"))
UNITS, LINKS = (hp.data_path(f"clinic_{n}_simulated.csv") for n in ("units", "links"))
READERS = {
    "five_populations.csv": lambda file: hp.Study.from_table(file).table,
    "town_survey_simulated.csv": hp.read_rds,
    "town_lists_simulated.csv": hp.read_captures,
    "town_hot_spots_simulated.csv": hp.read_hot_spots,
    KNOWN.name: lambda file: hp.read_scale_up(HOUSEHOLDS, file, 200_000),
    HOUSEHOLDS.name: lambda file: hp.read_scale_up(file, KNOWN, 200_000),
    UNITS.name: lambda file: hp.read_multiplicity(file, LINKS, frame_size=400),
    LINKS.name: lambda file: hp.read_multiplicity(UNITS, file, frame_size=400),
}


def damaged(text, rng):
    rows = [line.split(",") for line in text.splitlines()[: rng.choice([2, 3, 150])]]
    for _ in range(rng.randint(1, 3)):
        column, row = rng.randrange(len(rows[0])), rng.choice(rows)
        match rng.randrange(5):
            case 0 if len(rows[0]) > 1:
                rows = [cells[:column] + cells[column + 1 :] for cells in rows]
            case 1:
                rows = [cells[column : column + 1] or [""] for cells in rows]
            case 2:
                cell = rng.choice(CELLS)
                rows[1:] = [[*cells[:column], cell, *cells[column + 1 :]] for cells in rows[1:]]
            case 3:
                rows.append(list(row))
            case _:
                row[column : column + 1] = [rng.choice(CELLS)]
    return "\n".join(map(",".join, rows))


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_table(name):
    text, rng, refused = hp.data_path(name).read_text(encoding="utf-8"), random.Random(1), 0
    READERS[name](Upload(name, text.encode()))
    for _ in range(80):
        try:
            READERS[name](Upload(name, damaged(text, rng).encode()))
        except hp.InputError:
            refused += 1
    assert refused > 5


def places(value):
    """Each container and key, but only the first of a list of numbers."""
    keys = value if isinstance(value, dict) else range(min(len(value), 2))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def test_a_damaged_study_file():
    stored = json.loads((Path(__file__).parents[1] / "study/formats/v3.hpstudy").read_bytes())
    rng, opened = random.Random(1), 0
    for holder, key in rng.sample(list(places(stored)), 120):
        whole, holder[key] = holder[key], rng.choice([0, -1, 1e308, "", "<b>", None, [], {}])
        with suppress(hp.InputError):
            study = hp.Study.from_json(json.dumps(stored))
            site, opened = study.sites[0], opened + 1
            records.analysis_blocks(site)
            for nation in study.nations:
                records.nation_blocks(nation, study.sites)
            if site.scoring:
                records.scoring_blocks(site, site.scoring)
        holder[key] = whole
    assert 10 < opened < 110
